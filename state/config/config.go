// Package config reads settings from the user's file, the repository's file, command files and flags.
package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// RepoFile is the repository's own configuration, relative to the checkout.
const RepoFile = ".autosure/config.toml"

const maxFileSize = 1 << 20

// Config is everything that can be set in a configuration file.
type Config struct {
	Mode      Mode      `toml:"mode" help:"\"lite\" answers messages and resumes failed turns, but runs no loop"`
	Run       Options   `toml:"run"`
	Recovery  Recovery  `toml:"recovery"`
	Notify    Notify    `toml:"notify"`
	Workspace Workspace `toml:"workspace"`
	Learning

	// Ignored names the trust settings that the repository's file tried to set.
	Ignored []string `toml:"-"`
}

// Recovery says how failed turns are resumed.
type Recovery struct {
	Enabled          bool     `toml:"enabled" help:"when false, a failed or rate-limited turn fails its round at once; what needs a person still blocks the run"`
	Cooldown         Duration `toml:"cooldown" help:"the wait before a failed turn is resumed, times 1 + 0.5 × the failures in a row"`
	MinCooldown      Duration `toml:"min_cooldown" help:"the shortest such wait"`
	MaxCooldown      Duration `toml:"max_cooldown" help:"the longest such wait"`
	CompressionWait  Duration `toml:"compression_wait" help:"the wait after the agent's context has overflowed"`
	MaxResumes       int      `toml:"max_resumes" help:"how often a failed turn is resumed in one round"`
	CircuitThreshold int      `toml:"circuit_threshold" help:"how many failed turns in a row open the circuit, so that no turn starts for a time"`
	CircuitOpen      Duration `toml:"circuit_open" help:"that time; it doubles with each opening, up to 30 minutes"`
	HalfOpenProbes   int      `toml:"half_open_probes" help:"how many turns may then fail before the circuit opens again"`
	MaxOpens         int      `toml:"max_opens" help:"how often it may open with no good turn between, before the run fails"`
	DedupeTTL        Duration `toml:"dedupe_ttl" help:"the same failure, ids and times aside, is notified once in this time"`
	MaxLimitWait     Duration `toml:"max_limit_wait" help:"a rate limit that lasts longer, or is reported to, fails the run"`
	ResumeNonAction  bool     `toml:"resume_non_action" help:"resume a turn that only looked around and announced work"`
}

// Notify says where notifications go.
type Notify struct {
	Command  string `toml:"command" trust:"true" help:"a shell command that gets each notification on stdin"`
	Webhook  string `toml:"webhook" trust:"true" help:"an address that each notification is posted to"`
	Language string `toml:"language" help:"\"en\" or \"zh\", for notifications, reports, replies and the web page (default: that of the goal; on the page, the browser's)"`
}

// Workspace says where agents work, and how many at once.
type Workspace struct {
	Dir       string `toml:"dir" trust:"true" help:"the folder that holds the workspaces (default: in autosure's private folder)"`
	MaxAgents int    `toml:"max_agents" help:"the most agents at once, over all runs of one process; further runs queue"`
}

// Default gives the settings that hold when no file changes them.
func Default() Config {
	return Config{
		Mode: Full,
		Run: Options{
			Parallel:     1,
			RoundTimeout: Duration(time.Hour),
			StallTimeout: Duration(10 * time.Minute),
			CheckTimeout: Duration(30 * time.Minute),
		},
		Recovery: Recovery{
			Enabled: true, MaxResumes: 2,
			Cooldown:         Duration(15 * time.Second),
			MinCooldown:      Duration(5 * time.Second),
			MaxCooldown:      Duration(2 * time.Minute),
			CompressionWait:  Duration(time.Minute),
			CircuitOpen:      Duration(2 * time.Minute),
			DedupeTTL:        Duration(2 * time.Minute),
			MaxLimitWait:     Duration(24 * time.Hour),
			CircuitThreshold: 3, HalfOpenProbes: 1, MaxOpens: 5,
		},
		Workspace: Workspace{MaxAgents: 8},
		Learning:  defaultLearning(),
	}
}

// UserFile is the path of the user's own configuration.
func UserFile() string {
	return filepath.Join(XDG("XDG_CONFIG_HOME", ".config"), "autosure", "config.toml")
}

// XDG gives the base folder that variable names, or else its usual place below the home folder.
func XDG(variable, usual string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(os.Getenv("HOME"), usual)
}

// Load reads the user's configuration, then that of the checkout at root. Either may be absent.
func Load(root string) (Config, error) {
	cfg, trusted := Default(), Default()
	// The user's file is read into two values, so that the second shares no slice with the first.
	if err := cfg.read(UserFile(), UserFile()); err != nil {
		return cfg, err
	}
	if err := trusted.read(UserFile(), UserFile()); err != nil {
		return cfg, err
	}
	if err := cfg.read(RepoFile, filepath.Join(root, RepoFile)); err != nil {
		return cfg, err
	}
	cfg.Ignored = restoreTrust(reflect.ValueOf(&cfg).Elem(), reflect.ValueOf(trusted), "")
	if slices.Contains(cfg.Ignored, "run.agent") {
		cfg.Run.AgentCmd = trusted.Run.AgentCmd // it had yielded to the agent that does not count
	}
	if err := cfg.validate(); err != nil {
		return cfg, fault.Usage("{1}. It is set in {2} or in {3}", err, RepoFile, UserFile())
	}
	return cfg, nil
}

// Notice tells which settings of the repository's file did not count. It is nil when all did.
func (c Config) Notice() *fact.Fact {
	if len(c.Ignored) == 0 {
		return nil
	}
	return fact.Of("Ignored {1} in {2}: a repository cannot grant itself trust. Use a flag, or set it in {3}.",
		strings.Join(c.Ignored, ", "), RepoFile, UserFile())
}

func (c *Config) read(source, path string) error {
	data, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	below := c.Run
	c.Run = Options{}
	if err := DecodeTOML(source, data, c); err != nil {
		return err
	}
	c.Run = below.With(GivenKeys(c.Run, runKeys(data)))
	c.Mode, c.Notify.Language = Mode(text.Fold(string(c.Mode))), text.Fold(c.Notify.Language)
	return nil
}

// runKeys lists the keys under [run] in a configuration file that is known to decode.
func runKeys(data []byte) (keys []string) {
	var file struct{ Run map[string]any } //nolint:forbidigo // only the keys are read
	_ = toml.Unmarshal([]byte(text.Decode(data)), &file)
	for key := range file.Run {
		keys = append(keys, strings.ToLower(key))
	}
	return keys
}

// ReadFile reads a file that a person edits. It refuses one that is over 1 MiB or is no regular file.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fault.Usage("{1} must be a regular file of at most 1 MiB; replace or remove it", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.AsUsage(err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

// restoreTrust sets every trust setting in got back to its value in trusted, and names those that differed.
func restoreTrust(got, trusted reflect.Value, prefix string) (changed []string) {
	for i := range got.NumField() {
		field := got.Type().Field(i)
		switch {
		case needsTrust(field, got.Field(i)):
			if digest(got.Field(i)) != digest(trusted.Field(i)) {
				changed = append(changed, prefix+keyOf(field))
			}
			got.Field(i).Set(trusted.Field(i))
		case field.Anonymous:
			changed = append(changed, restoreTrust(got.Field(i), trusted.Field(i), prefix)...)
		case field.Type.Kind() == reflect.Struct:
			changed = append(changed, restoreTrust(got.Field(i), trusted.Field(i), prefix+keyOf(field)+".")...)
		}
	}
	return changed
}

// needsTrust reports whether a setting, with this value, widens what a run may do.
func needsTrust(field reflect.StructField, value reflect.Value) bool {
	tag := field.Tag.Get("trust")
	return tag == "true" || tag != "" && strings.HasPrefix(text.Fold(strings.TrimSpace(value.String())), tag)
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return key
}

// ExpandHome replaces a leading ~, which a shell would have done for a flag but nobody does for a file.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
