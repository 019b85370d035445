package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"github.com/autosure/autosure/state/fspath"
)

func geminiHome() string { return filepath.Join(homePath("GEMINI_CLI_HOME"), ".gemini") }

func geminiTrustFile() string {
	return cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(geminiHome(), "trustedFolders.json"))
}

func geminiSystemSettings() string {
	file := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		file = "/Library/Application Support/GeminiCli/settings.json"
	}
	return cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), file)
}

func geminiProduct() product {
	names := []string{"settings.json", "policies", "hooks"}
	return product{
		name: "gemini", npmPackage: "@google/gemini-cli", oldest: "0.51.0", adapt: newGemini,
		settings: settings{
			project: append(under(".gemini", names...), ".geminiignore"),
			user:    under(geminiHome(), append(names, "trustedFolders.json")...),

			userInstructions: under(geminiHome(), "GEMINI.md"),
		},
		instructions: append(under(".gemini", "GEMINI.md", "agents", "commands", "skills"), "GEMINI.md"),
	}
}

// geminiSettings is the part of a settings.json that autosure reads.
type geminiSettings struct {
	PolicyPaths []string
	Security    struct {
		DisableYoloMode bool
		FolderTrust     struct{ Enabled *bool }
	}
	Tools    struct{ Exclude []string }
	Admin    struct{ SecureModeEnabled bool }
	Advanced struct{ IgnoreLocalEnv bool }
}

// geminiOwner is how Gemini CLI is set up for the checkout.
type geminiOwner struct {
	checkout string
	trusted  bool
	// excluded is tools.exclude of all the settings files, which add up.
	excluded []string
	geminiSettings
}

func readGeminiOwner(o Options) geminiOwner {
	user, project := filepath.Join(geminiHome(), "settings.json"), filepath.Join(o.Checkout, ".gemini/settings.json")
	asks := readJSON[geminiSettings](user, geminiSystemSettings()).Security.FolderTrust.Enabled
	trusted := o.Checkout == "" || asks != nil && !*asks || geminiTrusts(o.Checkout)
	if said := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); said == "true" || said == "false" {
		trusted = said == "true"
	}
	var excluded []string
	for _, file := range []string{user, project, geminiSystemSettings()} {
		excluded = append(excluded, readJSON[geminiSettings](file).Tools.Exclude...)
	}
	return geminiOwner{
		checkout: o.Checkout, excluded: excluded, trusted: trusted || o.gives("--skip-trust"),
		geminiSettings: readJSON[geminiSettings](user, project, geminiSystemSettings()),
	}
}

// geminiTrusts applies the longest of the user's rules that covers a folder.
func geminiTrusts(folder string) bool {
	longest, trusted := -1, false
	for path, level := range readJSON[map[string]string](geminiTrustFile()) {
		covered := path
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		if len(path) > longest && fspath.Inside(fspath.Real(folder), fspath.Real(covered)) {
			longest, trusted = len(path), level == "TRUST_FOLDER" || level == "TRUST_PARENT"
		}
	}
	return trusted
}

// policies gives the user's own. Gemini CLI no longer looks for them once any --policy is given.
func (o geminiOwner) policies() []string {
	if len(o.PolicyPaths) == 0 {
		return under(geminiHome(), "policies")
	}
	var paths []string
	for _, path := range o.PolicyPaths {
		paths = append(paths, fromCheckout(o.checkout, path))
	}
	return paths
}

// excludedCommands gives a policy that denies what tools.exclude names as in run_shell_command(rm). Gemini CLI
// no longer reads that form. It asks its owner about such a command, and would run it once the shell is allowed.
func (o geminiOwner) excludedCommands() string {
	var policy strings.Builder
	for _, entry := range o.excluded {
		tool, command, narrowed := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		if narrowed && (tool == "run_shell_command" || tool == "ShellTool") {
			policy.WriteString("[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'deny'\npriority = 400\n" +
				"commandPrefix = " + tomlString(command) + "\n")
		}
	}
	return policy.String()
}

// dotenv gives Gemini CLI's own variables from the .env file that it would find from the checkout. The
// project's other secrets stay out of the turn, and the environment outranks the file.
func (o geminiOwner) dotenv() map[string]string {
	names := []string{".gemini/.env", ".env"}
	if o.Advanced.IgnoreLocalEnv {
		names = names[:1]
	}
	found := map[string]string{}
	for dir := o.checkout; o.trusted && dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		files := under(dir, names...)
		first := slices.IndexFunc(files, func(path string) bool { return readText(path) != "" })
		if first < 0 {
			continue
		}
		// Line by line, because the parser stops at a line that it cannot read, and Gemini CLI does not.
		for line := range strings.Lines(readText(files[first])) {
			for name, value := range gotenv.Parse(strings.NewReader(line)) {
				_, set := os.LookupEnv(name)
				if !set && (strings.HasPrefix(name, "GEMINI_") || strings.HasPrefix(name, "GOOGLE_")) {
					found[name] = value
				}
			}
		}
		break
	}
	return found
}
