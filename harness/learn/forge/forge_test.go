package forge

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/registry"
)

func TestParseFilesAsModelsWriteThem(t *testing.T) {
	want := registry.Package{
		registry.Manifest: []byte("# Skill\n```sh\nrun\n```\n"),
		registry.Executor: []byte("#!/bin/sh\n=== not a file ===\n"),
	}
	for _, reply := range []string{
		formatFiles(want),
		"Here it is:\r\n```\r\n" + strings.ReplaceAll(formatFiles(want), "\n", "\r\n") + "\r\n```\r\nEnjoy.",
		"=== SKILL.md ===\n````markdown\n# Skill\n```sh\nrun\n```\n````\n\n=== scripts/run.sh " +
			"===\n```sh\n#!/bin/sh\n=== " +
			"not a file ===\n```",
	} {
		if got := parseFiles(reply); got.Hash() != want.Hash() {
			t.Errorf("%q gave %q", reply, got)
		}
	}
}

func FuzzParseFiles(f *testing.F) {
	f.Add("=== a.md ===\n```\n```\n=== END ===")
	f.Fuzz(func(t *testing.T, reply string) {
		for name, content := range parseFiles(reply) {
			if !strings.Contains(name, ".") || !strings.HasSuffix(string(content), "\n") {
				t.Errorf("%q: %q", name, content)
			}
		}
	})
}
