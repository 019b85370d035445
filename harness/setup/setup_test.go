package setup

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/templates"
)

func TestTheConfigurationHoldsTheDetectedTests(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const npm = "\uFEFF" + `{"scripts": {"test": "vitest"}}`
	for _, c := range []struct {
		want  string
		files testrepo.Files
	}{
		{"", testrepo.Files{"README.md": "pytest"}},
		{"make test", testrepo.Files{"go.mod": "", "Makefile": "all:\r\ntest: all\r\n"}},
		{"go test ./...", testrepo.Files{"go.mod": "", "Makefile": "test := 1\ntests:\n"}},
		{"just test", testrepo.Files{"Cargo.toml": "", "justfile": "test *args:\n"}},
		{"cargo test", testrepo.Files{"Cargo.toml": "", "justfile": "test name:\n"}},
		{"npm test", testrepo.Files{"package.json": npm}},
		{"pnpm test", testrepo.Files{"package.json": npm, "pnpm-lock.yaml": ""}},
		{"", testrepo.Files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}},
		{"uv run pytest", testrepo.Files{"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}},
		{"python3 -m pytest", testrepo.Files{"tests/test_a.py": "def test_a(): pass"}},
		{"python3 -m pytest", testrepo.Files{"test/a_test.py": ""}},
		{".venv/bin/python -m pytest", testrepo.Files{"test/a_test.py": "", ".venv/pyvenv.cfg": ""}},
		{"venv/bin/python manage.py test", testrepo.Files{"manage.py": "import django", "venv/pyvenv.cfg": ""}},
		{"python3 -m pytest", testrepo.Files{"tests/unit/test_a.py": ""}},
		{"make test", testrepo.Files{"Makefile": ".PHONY: all\ncheck test: all\n"}},
		{"python3 -m unittest", testrepo.Files{"test_a.py": "class A(unittest.TestCase): pass"}},
		{"./gradlew test", testrepo.Files{"gradlew": "", "build.gradle.kts": ""}},
		{"bash test.sh", testrepo.Files{"test.sh": "#!/usr/bin/env bash\n"}},
	} {
		root := t.TempDir()
		testrepo.Write(t, root, c.files)
		files, err := Plan(root, Options{Mode: config.Lite, Verify: DetectTests(root)})
		if err == nil {
			err = Write(root, files)
		}
		if err != nil {
			t.Fatal(err)
		}
		if cfg, err := config.Load(root); err != nil || cfg.Run.Verify != c.want || cfg.Mode != config.Lite {
			t.Errorf("%v: got %q in %s mode (%v), want %q", c.files, cfg.Run.Verify, cfg.Mode, err, c.want)
		}
	}
}

// The doctor tells an old skill from an edited one by its version alone.
func TestTheSkillChangesOnlyWithItsVersion(t *testing.T) {
	skill, err := templates.Setup(skillTemplate, Options{})
	got := fmt.Sprintf("%d %.4x", versionOf(skill), sha256.Sum256([]byte(skill)))
	if err != nil || got != "1 53346f5a" {
		t.Errorf("version and sum are %q (%v): raise the version in SKILL.md, and put both here", got, err)
	}
	root := t.TempDir()
	testrepo.Write(t, root,
		testrepo.Files{claudeSkill + "/SKILL.md": "\uFEFF" + strings.ReplaceAll(skill, "\n", "\r\n")})
	installed, current, err := Skills(root)
	if err != nil || len(installed) != 1 || installed[0] != (Skill{Folder: claudeSkill, Version: current}) {
		t.Errorf("a copy with CRLF line ends: %+v, %v", installed, err)
	}
}
