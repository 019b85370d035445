package main

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "bring the generated parts of docs/reference.md up to date")

const (
	referencePage = "../../docs/reference.md"
	howToUpdate   = "go test ./cmd/autosure -run TestReference -update"
	// undescribed stands in each cell of a new name, until someone describes it on the page.
	undescribed = "DESCRIBE THIS"
)

var generatedPart = regexp.MustCompile(`(?s)(<!-- generated: (.*?) -->\n)(.*?)<!-- end -->`)

// A generator gives one part of the reference, from the code and from what that part says now.
type generator func(current string) string

func TestReference(t *testing.T) {
	data, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	source := readSource(t)
	parts := referenceParts(source)
	page := generatedPart.ReplaceAllStringFunc(string(data), func(part string) string {
		match := generatedPart.FindStringSubmatch(part)
		start, name, current := match[1], match[2], match[3]
		generate, ok := parts[name]
		if !ok {
			t.Fatalf("referenceParts has no part %q, or the page has it twice", name)
		}
		delete(parts, name)
		fresh := generate(current)
		if fresh != current && !*update {
			t.Errorf("the part %q of docs/reference.md is stale; run: %s", name, howToUpdate)
		}
		return start + fresh + "<!-- end -->"
	})
	if *update {
		if err := os.WriteFile(referencePage, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name := range parts {
		t.Errorf("docs/reference.md lacks the part %q", name)
	}
	for line := range strings.Lines(page) {
		if strings.Contains(line, undescribed) {
			t.Errorf("fill in this row of docs/reference.md: %s", line)
		}
	}
	// Reasons are declared in several blocks, and a new block is in no table yet.
	for _, reason := range source.ofType("state.Reason") {
		if !strings.Contains(page, "| `"+reason+"` |") {
			t.Errorf("docs/reference.md lacks the reason %s; add its block to referenceParts", reason)
		}
	}
}

// table writes a Markdown table.
func table(header []string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := line(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, row := range rows {
		text += strings.ReplaceAll(line(row), "|  |", "| |")
	}
	return text
}

// described makes a table whose rows and first columns come from the code. The other columns are written on the
// page, and each row keeps them as long as its first cell stays the same.
func described(rows [][]string, header ...string) generator {
	return func(current string) string {
		written := map[string][]string{}
		for line := range strings.Lines(current) {
			cells := strings.Split(strings.Trim(line, "| \n"), " |")
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			written[cells[0]] = cells
		}
		var whole [][]string
		for _, row := range rows {
			for column := len(row); column < len(header); column++ {
				cell := undescribed
				if cells := written[row[0]]; column < len(cells) {
					cell = cells[column]
				}
				row = append(row, cell)
			}
			whole = append(whole, row)
		}
		return table(header, whole)
	}
}

// fixed makes a part that comes from the code alone.
func fixed(text string) generator { return func(string) string { return text } }

func code(text string) string { return "`" + text + "`" }

func codeList(words []string) string { return code(strings.Join(words, "`, `")) }

// names gives one row for each name.
func names(prefix string, all []string) (rows [][]string) {
	for _, name := range all {
		rows = append(rows, []string{code(prefix + name)})
	}
	return rows
}

func TestADescribedTableFollowsTheCodeAndKeepsItsWords(t *testing.T) {
	current := "| Name | Means |\n|---|---|\n| `gone` | Old |\n| `stays` | Its words |\n"
	want := "| Name | Means |\n|---|---|\n| `new` | " + undescribed + " |\n| `stays` | Its words |\n"
	if got := described(names("", []string{"new", "stays"}), "Name", "Means")(current); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
