package model

import (
	"strings"
	"testing"
)

func TestADocumentIsRedactedBeforeItIsCutOrMarked(t *testing.T) {
	token := "ghp" + "_" + strings.Repeat("aB3dE5gH7jK9", 3)
	for secret, section := range map[string]Section{
		"marmalade":  Document("d", "| Site | Password |\n|---|---|\n| shop | marmalade |\n"),
		"gooseberry": Document("d", "| Field | Value |\n|---|---|\n| password | gooseberry |\n"),
		"aB3dE5":     Document("d", strings.Repeat("x ", maxDocument/2-8)+token),
		"aB3dE":      Named("n", map[string]string{"s": strings.Repeat("x ", 140) + token}),
	} {
		prompt, err := Question{Name: "rules", Sections: []Section{section}}.prompt()
		if err != nil || strings.Contains(prompt, secret) {
			t.Errorf("%s is sent (%v)", secret, err)
		}
	}
}
