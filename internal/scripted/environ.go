package scripted

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

// setup is what points one CLI at the server and keeps it quiet. In both fields $URL is the server.
type setup struct {
	env   string
	files testrepo.Files
}

func setups() map[string]setup {
	return map[string]setup{
		"claude": {env: `ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=$URL CLAUDE_CODE_MAX_RETRIES=0
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1
			DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1`},
		"codex": {env: "SCRIPTED_API_KEY=dummy", files: testrepo.Files{".codex/config.toml": `
			model = "gpt-5.5"
			model_provider = "scripted"
			check_for_update_on_startup = false
			analytics.enabled = false
			feedback.enabled = false
			features = {plugins = false, apps = false, daemon_updates = false}
			[model_providers.scripted]
			name = "scripted"
			base_url = "$URL/v1"
			wire_api = "responses"
			env_key = "SCRIPTED_API_KEY"
			request_max_retries = 0
			stream_max_retries = 0`}},
		"openclaw": {env: "OPENCLAW_NO_AUTO_UPDATE=1 OPENCLAW_DISABLE_BONJOUR=1",
			files: testrepo.Files{".openclaw/openclaw.json": `{
			"update": {"checkOnStart": false}, "telemetry": {"enabled": false}, "discovery": {"mdns": {"mode": "off"}},
			"gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "dummy"}},
			"models": {"catalogRefresh": {"enabled": false}, "providers": {"scripted": {
				"baseUrl": "$URL", "apiKey": "dummy", "api": "anthropic-messages",
				"models": [{"id": "model", "name": "model", "contextWindow": 200000, "maxTokens": 8192,
					"cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}}]}}},
			"agents": {"defaults": {"model": {"primary": "scripted/model"}, "skipBootstrap": true,
				"heartbeat": {"every": "0m"}}},
			"tools": {"allow": ["read", "write", "edit", "exec", "process"]}}`}},
		"opencode": {env: `ANTHROPIC_API_KEY=dummy OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1
			OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 npm_config_offline=true`,
			files: testrepo.Files{".config/opencode/opencode.json": `{
			"autoupdate": false, "share": "disabled", "model": "anthropic/claude-sonnet-4-5",
			"enabled_providers": ["anthropic"],
			"provider": {"anthropic": {"options": {"baseURL": "$URL/v1"}}}}`}},
		"gemini": {env: "GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=$URL GEMINI_MODEL=gemini-2.5-pro",
			files: testrepo.Files{".gemini/settings.json": `{
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
			"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
			"security": {"auth": {"selectedType": "gemini-api-key"}}}`}},
	}
}

// scratchParent is outside the temporary folders, which the fence and some CLIs treat apart from a home.
var scratchParent, _ = os.UserCacheDir()

// Environ gives a whole environment in which the named CLI talks to this server, from a scratch
// home with a dummy key. It takes the CLI from $TOOLS/bin alone, so that a test never starts the
// developer's own copy, and fails the test if it is not there.
func (s *Server) Environ(t testing.TB, cli string) []string {
	t.Helper()
	program := filepath.Join(os.Getenv("TOOLS"), "bin", cli)
	if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
		t.Fatalf("%s is not in $TOOLS/bin: set TOOLS to an absolute path and run its install script in .ci", cli)
	}
	// The path is short because the CLIs put sockets below it.
	_ = os.MkdirAll(scratchParent, 0o755) // MkdirTemp reports it
	root, err := os.MkdirTemp(scratchParent, "cli")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(root) })
	home, bin := filepath.Join(root, "home"), filepath.Join(root, "bin")
	testrepo.Write(t, root, testrepo.Files{"home/.cache/.keep": "", "tmp/.keep": "", "bin/.keep": ""})
	for _, name := range []string{program, "node", "git", "go"} {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(bin, filepath.Base(name))); err != nil {
				t.Fatal(err)
			}
		}
	}
	chosen := setups()[cli]
	for name, content := range chosen.files {
		testrepo.Write(t, home, testrepo.Files{name: strings.ReplaceAll(content, "$URL", s.URL)})
	}
	// As a proxy the server refuses everything, so whatever else a CLI tries to reach stays on this machine.
	common := " LANG=C.UTF-8 DO_NOT_TRACK=1 GIT_CONFIG_NOSYSTEM=1 GOTOOLCHAIN=local HTTPS_PROXY=$URL " +
		"NO_PROXY=127.0.0.1,localhost"
	return append(strings.Fields(strings.ReplaceAll(chosen.env+common, "$URL", s.URL)),
		"HOME="+home, "TMPDIR="+filepath.Join(root, "tmp"), "PATH="+bin+":/usr/bin:/bin")
}

// Enter makes env the whole environment of the test's own process, until the test ends.
func Enter(t testing.TB, env []string) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TOOLS" {
			t.Setenv(name, "") // arranges for the old value to come back
			os.Unsetenv(name)
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}
