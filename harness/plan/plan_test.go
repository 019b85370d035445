package plan_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// samples gives, by name, a plan of each kind and how it is to be read.
func samples(t testing.TB) map[string][2]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	all := map[string][2]string{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		all[name] = [2]string{string(archive.Files[0].Data), string(archive.Files[1].Data)}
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
		"plain":   func(s string) []byte { return []byte(s) },
		"windows": func(s string) []byte { return []byte("\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")) },
		"coloured": func(s string) []byte {
			if strings.HasPrefix(s, "{") {
				return []byte(s)
			}
			return []byte("\x1b[32m" + strings.ReplaceAll(s, "\n", "\x1b[0m\n\x1b[32m"))
		},
		"latin-1":  func(s string) []byte { return []byte(strings.ReplaceAll(s, "é", "\xe9")) },
		"utf-16le": wide(unicode.LittleEndian), "utf-16be": wide(unicode.BigEndian),
	}
}

func read(t testing.TB, source string) *plan.Plan {
	t.Helper()
	p, err := plan.Read([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func upTo(n int) (indexes []int) {
	for i := range n {
		indexes = append(indexes, i)
	}
	return indexes
}

// describe lists the tasks, each with the lines that change when it is ticked after those before it.
func describe(p *plan.Plan) string {
	lines := []string{p.Unit}
	for i, task := range p.Tasks {
		if task.Done {
			lines = append(lines, fmt.Sprintf("done, wave %d: %s", task.Wave, task.Name))
			continue
		}
		line := fmt.Sprintf("open, wave %d: %s", task.Wave, task.Name)
		if len(task.Needs) > 0 {
			line += fmt.Sprint("; needs ", task.Needs)
		}
		before := strings.Split(text.Decode(p.Tick(upTo(i)...)), "\n")
		var changed []int
		for n, after := range strings.Split(text.Decode(p.Tick(upTo(i+1)...)), "\n") {
			if after != before[n] {
				changed = append(changed, n+1)
			}
		}
		lines = append(lines, fmt.Sprint(line, "; ticks lines ", changed))
	}
	return strings.Join(append(lines, p.DescribeLeft()...), "\n") + "\n"
}

func TestEachKindIsReadAndTickedHoweverItIsSaved(t *testing.T) {
	for name, sample := range samples(t) {
		plain := read(t, sample[0])
		all := upTo(len(plain.Tasks))
		for saved, save := range savings() {
			p := read(t, string(save(sample[0])))
			if got := describe(p); got != sample[1] {
				t.Fatalf("%s, saved as %s:\n%s\nwant:\n%s", name, saved, got, sample[1])
			}
			if got := p.Tick(all...); !bytes.Equal(got, save(string(plain.Tick(all...)))) {
				t.Errorf("%s, saved as %s, was ticked as %q", name, saved, got)
			}
		}
	}
}

func TestCriteriaAreNotTakenForTheSteps(t *testing.T) {
	const criteria = "## Success criteria\n### Phase 1\n- [ ] It is fast\n"
	_, err := plan.Read([]byte("## Step 1: Parse\nRead the file.\n" + criteria))
	if err == nil || !strings.Contains(err.Error(), "give each step a box") {
		t.Errorf("steps in prose gave %v", err)
	}
	for source, want := range map[string]string{
		"## [ ] Step 1: Parse\n" + criteria:            "open, wave 0: Step 1: Parse; ticks lines [1]\nNot run",
		"## Task 1: Parse\n" + criteria:                "open, wave 0: Task 1: Parse; ticks lines []\nNot run",
		criteria:                                       "open, wave 0: It is fast",
		"## Step 1\n### Criteria\n- [ ] It parses\n":   "open, wave 0: It parses",
		"## Step 1\n- [ ] Parse\n## Step 2\nPrint it.": "whether it is done:\n  line 3: Step 2",
	} {
		if got := describe(read(t, source)); !strings.Contains(got, want) {
			t.Errorf("%q was read as:\n%s", source, got)
		}
	}
}

func TestAnUntickOpensTheTaskAndItsParents(t *testing.T) {
	for before, after := range map[string]string{
		"- [x] 1. All\r\n  - [X] a\r\n  - [x] b\r\n":      "- [ ] 1. All\r\n  - [ ] a\r\n  - [x] b\r\n",
		"## Task 1\n- [x] a\n- [✔] b\n## Task 2\n- [x] c": "## Task 1\n- [ ] a\n- [ ] b\n## Task 2\n- [x] c",
		`{"stories": [{"title": "a", "passes": true}]}`:   `{"stories": [{"title": "a", "passes": false}]}`,
	} {
		if got := string(read(t, before).Untick(0)); got != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestATickChangesOnlyItsBox(t *testing.T) {
	for before, after := range map[string]string{
		"a [ ] b\r\n- [ ] c [ ]  \r\n":            "a [ ] b\r\n- [x] c [ ]  \r\n",
		"\xff\n- [\u00a0] c":                      "\xff\n- [x] c",
		"\x1b[32m- \x1b[1m[ ]\x1b[0m c":           "\x1b[32m- \x1b[1m[x]\x1b[0m c",
		"- [ ] 3. c\n\n- [ ] 3. c\n  - [ ] 3.1 d": "- [x] 3. c\n\n- [x] 3. c\n  - [x] 3.1 d",
		"- [] c":                           "- [x] c",
		`[{"a":false,  "passes":false }] `: `[{"a":false,  "passes":true }] `,
	} {
		if got := string(read(t, before).Tick(0)); got != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestATaskComesWithItsText(t *testing.T) {
	p := read(t, "# Shop\nUse no library.\n## Cart\nPrices are cents.\n- [ ] 1. Store\n  - in SQLite\n"+
		"  - [ ] 1.1 Add\n    - one row each\n\n    ```\n    add(x)\n    ```\n\nA closing word.\n")
	task := p.Tasks[0]
	if want := "1.1 Add\n    - one row each\n\n    ```\n    add(x)\n    ```"; task.Text != want {
		t.Errorf("text %q", task.Text)
	}
	got := task.Surroundings()
	if !slices.Equal(got, []string{"## Cart\nPrices are cents.", "1. Store\n  - in SQLite"}) {
		t.Errorf("surroundings %q", got)
	}
	parents := p.Completes(0, nil)
	if !strings.Contains(p.Intro, "no library") || !slices.Equal(parents, []string{"1. Store"}) {
		t.Errorf("intro %q, completes %q", p.Intro, parents)
	}
	story := read(t, samples(t)["prd"][0]).Tasks[1].Text
	if !strings.Contains(story, "acceptanceCriteria: \n- It lists the items\n- Tests pass") {
		t.Errorf("story %q", story)
	}
}

func TestACircleOfNeedsIsBroken(t *testing.T) {
	p := read(t, "- [ ] T001 a, depends on T002\n- [ ] T002 b, depends on T001 and T002\n")
	if len(p.Tasks) != 2 || len(p.Tasks[0].Needs) != 0 || !slices.Equal(p.Tasks[1].Needs, []int{0}) {
		t.Errorf("got %s", describe(p))
	}
}

func TestReadBoxesTakesEveryBoxAlone(t *testing.T) {
	p, err := plan.ReadBoxes([]byte("### Task 1: a\n- [ ] one\n  - [ ] two\n- [-] three\n- [ ]* four\n"))
	want := "box\nopen, wave 0: one; ticks lines [2]\nopen, wave 1: two; ticks lines [3]\n" +
		"open, wave 2: * four; ticks lines [5]\n"
	if err != nil || describe(p) != want {
		t.Errorf("got %s, %v", describe(p), err)
	}
}

func TestWhatIsNoPlanIsRefusedWithTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"Just words.":                        "has no checkbox",
		"```\n- [ ] a\n":                     "line 2: - [ ] a",
		"{\"userStories\": [\n{\"a\": 1,}]}": "line 2 of the plan is not valid JSON",
		`{"name": "x"}`:                      "has no story",
		strings.Repeat("- [ ] a\n", 5001):    "over 5000 tasks",
		strings.Repeat("a", plan.MaxSize+1):  "over 1 MiB",
	} {
		if _, err := plan.Read([]byte(source)); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", source, err)
		}
	}
}

// FuzzTick checks that a tick closes its own task, and leaves the others and their order as they were.
func FuzzTick(f *testing.F) {
	for _, sample := range samples(f) {
		for _, save := range savings() {
			f.Add(save(sample[0]), uint8(1))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, pick uint8) {
		p, err := plan.Read(data)
		if err != nil {
			return
		}
		if !bytes.Equal(p.Tick(), data) {
			t.Fatal("ticking nothing changed the file")
		}
		picked := int(pick) % len(p.Tasks)
		ticked := p.Tick(picked)
		after, err := plan.Read(ticked)
		if err != nil || len(after.Tasks) != len(p.Tasks) {
			t.Fatalf("%q became %q: %v", data, ticked, err)
		}
		for i, task := range after.Tasks {
			done := p.Tasks[i].Done || i == picked && !bytes.Equal(ticked, data)
			if task.Name != p.Tasks[i].Name || task.Done != done || slices.Max(append(task.Needs, -1)) >= i {
				t.Fatalf("task %d of %q is now %+v", i, data, task)
			}
		}
	})
}
