package batch_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/autosure/autosure/harness/batch"
	"github.com/autosure/autosure/state/fault"
)

const plan = "# Parser [v2]\n\n- [x] same\n- [ ] same\n  with detail\n  * [ ] 嵌套 `code`\n\n```\n- [ ] fenced\n```\n\n" +
	"<!--\n- [ ] hidden\n-->\n\n1. [ ] last\n- [ ]\n- [link](x)\n\ntext - [ ] inline\n\n    - [ ] indented code\n"

func names(items []batch.Item) (all []string) {
	for _, item := range items {
		all = append(all, item.Name)
	}
	return all
}

func savings() map[string]func(string) []byte {
	wide := func(order unicode.Endianness) func(string) []byte {
		return func(s string) []byte {
			data, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(s))
			return data
		}
	}
	return map[string]func(string) []byte{
		"plain":    func(s string) []byte { return []byte(s) },
		"windows":  func(s string) []byte { return []byte("\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")) },
		"latin-1":  func(s string) []byte { return []byte("caf\xe9\n\n" + s) },
		"utf-16le": wide(unicode.LittleEndian), "utf-16be": wide(unicode.BigEndian),
	}
}

func TestAPlanIsReadAsMarkdownAndTickedInPlace(t *testing.T) {
	for saved, save := range savings() {
		items, err := batch.Plan(save(plan))
		if err != nil || !slices.Equal(names(items), []string{"same (2)", "嵌套 `code`", "last"}) {
			t.Fatalf("%s: got %q, %v", saved, names(items), err)
		}
		if task := items[0].Task; !strings.Contains(task, "with detail") || !strings.Contains(task, "Parser") || strings.Contains(task, "fenced") {
			t.Errorf("%s: task %q", saved, task)
		}
		for i, box := range []string{"[ ] same", "[ ] 嵌套", "[ ] last"} {
			want := save(strings.Replace(plan, box, "[x]"+box[3:], 1))
			got, ok := batch.Tick(save(plan), items[i].Name)
			if again, _ := batch.Tick(got, items[i].Name); !ok || !bytes.Equal(got, want) || !bytes.Equal(again, want) {
				t.Errorf("%s: ticking %s gave %q", saved, box, got)
			}
		}
	}
	if _, ok := batch.Tick([]byte(plan), "fenced"); ok {
		t.Error("ticked a box in a code fence")
	}
	if _, err := batch.Plan([]byte("```\n- [ ] a\n```")); !fault.IsUsage(err) {
		t.Errorf("a plan with no task: %v", err)
	}
}

func FuzzTick(f *testing.F) {
	for _, save := range savings() {
		f.Add(save(plan))
	}
	f.Fuzz(func(t *testing.T, plan []byte) {
		items, _ := batch.Plan(plan)
		if len(items) == 0 {
			return
		}
		ticked, ok := batch.Tick(plan, items[0].Name)
		left, _ := batch.Plan(ticked)
		if !ok || len(ticked) != len(plan) || !slices.Equal(names(left), names(items[1:])) {
			t.Errorf("%q became %q", plan, ticked)
		}
	})
}

func TestEachMatchesGlobsAndSkipsWhatIsNotTheUsers(t *testing.T) {
	root := t.TempDir()
	t.Setenv("HOME", "/home/me")
	for link, target := range map[string]string{"sys.py": "/etc/autosure-none", "theirs.py": "/home/other/x", "mine.py": "/home/me/x", "hop.py": "sys.py"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	files := []string{"theirs.py", "sys.py", "mine.py", "hop.py", "src/[id].py", "src/a.go"}
	got, err := batch.Each(root, files, []string{"./*.py", "src/[id].py", root + "/**/*.py"})
	want := []batch.Item{
		{Name: "hop.py", Skip: batch.SystemFolder}, {Name: "mine.py"}, {Name: "src/[id].py"},
		{Name: "sys.py", Skip: batch.SystemFolder}, {Name: "theirs.py", Skip: batch.OtherHome},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, glob := range []string{"*.rs", "[", "../*", "/etc/*"} {
		if _, err := batch.Each(root, files, []string{glob}); !fault.IsUsage(err) {
			t.Errorf("%s: %v", glob, err)
		}
	}
}
