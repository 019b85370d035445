package service

import (
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
)

func TestSettingsAreCarriedOverAndSecretsNamed(t *testing.T) {
	carried := strings.Fields(`CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1 AWS_PROFILE=work CLOUD_ML_REGION=global
		ANTHROPIC_VERTEX_PROJECT_ID=shop ANTHROPIC_MODEL=model@20260101 GOOGLE_APPLICATION_CREDENTIALS=/keys/shop.json
		https_proxy=http://proxy.test:3128 NO_PROXY=localhost,.test NODE_EXTRA_CA_CERTS=/etc/ca.pem
		SSL_CERT_FILE=/etc/ca.pem REQUESTS_CA_BUNDLE=/etc/ca.pem CLAUDE_CONFIG_DIR=/c CODEX_HOME=/x
		OPENCLAW_STATE_DIR=/o GEMINI_CLI_HOME=/g LANG=C.UTF-8`)
	named := strings.Fields(`ANTHROPIC_API_KEY=a ANTHROPIC_BASE_URL=https://gateway.test/?key=a
		ANTHROPIC_CUSTOM_HEADERS=a AWS_ACCESS_KEY_ID=a AWS_BEARER_TOKEN_BEDROCK=a AWS_SECRET_ACCESS_KEY=a
		GITHUB_TOKEN=a HTTP_PROXY=me:a@proxy.test:3128`)
	unrelated := []string{"HOME=" + t.TempDir(), "EDITOR=vi", "CLAUDE_CODE_SESSION_ID=1"}
	scripted.Enter(t, slices.Concat(carried, named, unrelated))
	launch, err := Here("/project")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, variable := range launch.Environment[1:] {
		got = append(got, variable.Name+"="+variable.Value)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(carried))) {
		t.Errorf("carried over %v", got)
	}
	for i, entry := range named {
		named[i], _, _ = strings.Cut(entry, "=")
	}
	if !slices.Equal(LeftOut(), named) {
		t.Errorf("named %v", LeftOut())
	}
}
