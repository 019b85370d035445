package registry

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/autosure/autosure/internal/seeded"
)

func TestAddStatement(t *testing.T) {
	for before, want := range map[string]string{
		"":                                   "## Learned\n\n- Use tabs.\n",
		"# Rules":                            "# Rules\n\n## Learned\n\n- Use tabs.\n",
		"\uFEFF# Rules\r\n":                  "\uFEFF# Rules\r\n\r\n## Learned\r\n\r\n- Use tabs.\r\n",
		"## Learned\n\n- One.\n\n## Other\n": "## Learned\n\n- One.\n- Use tabs.\n\n## Other\n",
		"* **use ＴＡＢＳ**\n":                   "* **use ＴＡＢＳ**\n",
		"Never use tabs.\n":                  "Never use tabs.\n\n## Learned\n\n- Use tabs.\n",
	} {
		if got := addStatement(before, "Use\ntabs."); got != want {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestRemovingStatementsInAnyOrderRestoresTheDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
		before := ""
		lines := rapid.SampledFrom([]string{"", "# Title", "text", "- item", "## Learned" + eol + eol + "- old"})
		for _, line := range rapid.SliceOf(lines).Draw(t, "lines") {
			before += line + eol
		}
		statements, document := []string{"One.", "二。", "Three."}, before
		for _, statement := range append(statements, statements...) {
			document = addStatement(document, statement)
		}
		for _, statement := range rapid.Permutation(statements).Draw(t, "order") {
			if strings.Count(document, statement) != 1 {
				t.Fatalf("%q is not once in %q", statement, document)
			}
			document = removeStatement(document, statement)
		}
		if document != before {
			t.Fatalf("%q became %q", before, document)
		}
	})
}
