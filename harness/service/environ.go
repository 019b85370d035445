package service

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

var (
	// agentVariable matches what tells an agent which service to use, and how to reach and trust it.
	agentVariable = text.LazyRegexp(`^(ANTHROPIC|CLAUDE|CODEX|OPENAI|AZURE|GEMINI|GOOGLE|CLOUDSDK|CLOUD_ML|VERTEX|` +
		`AWS|OPENCODE|OPENCLAW)_|(?i:^(https?|all|no)_proxy$)|^(SSL_CERT_|GIT_SSL_|NODE_EXTRA_CA_|NODE_USE_)|` +
		`_CA_BUNDLE$|_BASE_URL$|_API_KEY$|_TOKEN$`)
	// plainSetting matches the names that stand for a switch, a place or a choice. Any other may hold a secret.
	plainSetting = text.LazyRegexp(`(?i)_(USE|SKIP|DISABLE)_|REGION|_(PROFILE|PROJECT|PROJECT_ID|LOCATION|RESOURCE|` +
		`MODEL|VERSION|URL|ENDPOINT|PROXY|HOME|DIR|FILE|PATH|CONFIG|CERT|CERTS|CERTIFICATE|BUNDLE|CAINFO|CAPATH)$|` +
		`^AWS_ENDPOINT_URL_|^GOOGLE_APPLICATION_CREDENTIALS$`)
)

// agentEnvironment splits this environment's variables for agents into those that a service's file may
// hold, and the names of the rest.
func agentEnvironment() (plain []Variable, withheld []string) {
	environ := process.Environ()
	slices.Sort(environ)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		// An address holds a secret before an @ or after a ?, and so may a document given in place of a path.
		harmless := !strings.ContainsAny(value, "?{\n") && !hasLogin(value) && redact.Text(value) == value
		switch {
		case value == "" || !agentVariable().MatchString(name):
		case plainSetting().MatchString(name) && harmless:
			plain = append(plain, Variable{name, value})
		default:
			withheld = append(withheld, name)
		}
	}
	return plain, withheld
}

// hasLogin tells user:password@host and //token@host from a model such as name@20260101.
func hasLogin(value string) bool {
	before, _, found := strings.Cut(value, "@")
	return found && strings.Contains(before, ":")
}

// LeftOut names this environment's variables for agents that a service will not have.
func LeftOut() []string {
	given, _ := config.ReadFile(KeyFile()) // no file gives none
	_, withheld := agentEnvironment()
	return slices.DeleteFunc(withheld, func(name string) bool { return strings.Contains(string(given), name+"=") })
}
