package mine

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/shell"
)

// template is a workflow's steps with what varied turned into inputs.
type template struct {
	steps  []shell.Step
	inputs []parameter
	// writes are the redirection targets, with inputs as ${name}.
	writes []string
}

type parameter struct {
	Input
	values []string // one for each run
}

// piece is fixed text, or else the input of that index.
type piece struct {
	text  string
	input int
}

// column is one word of one step, as each run had it.
type column struct {
	step, word     int
	values         []string
	prefix, suffix string
}

// generalise finds the fewest inputs that explain how the runs differ. The shortest varying parts
// come first, so that "out/2024-01.csv" is explained by the "2024-01" of another step.
func generalise(runs [][]shell.Step) template {
	t := template{steps: slices.Clone(runs[0])}
	var columns []column
	for s, step := range runs[0] {
		t.steps[s].Words = slices.Clone(step.Words)
		for w := range step.Words {
			c := column{step: s, word: w}
			for _, r := range runs {
				c.values = append(c.values, r[s].Words[w].Text)
			}
			if slices.ContainsFunc(c.values, func(v string) bool { return v != c.values[0] }) {
				c.trim()
				columns = append(columns, c)
			} else if step.Words[w].Role == shell.Target {
				t.writes = append(t.writes, c.values[0])
			}
		}
	}
	slices.SortStableFunc(columns,
		func(a, b column) int { return len(strings.Join(a.cores(), "")) - len(strings.Join(b.cores(), "")) })
	for _, c := range columns {
		pieces := t.explain(c.values)
		if pieces == nil {
			pieces = []piece{{c.prefix, -1}, {"", len(t.inputs)}, {c.suffix, -1}}
			t.addInput(c, runs[0][c.step])
		}
		word := &t.steps[c.step].Words[c.word]
		word.Literal, word.Text = false, `"`+t.render(pieces, escape)+`"`
		if word.Role == shell.Target {
			t.writes = append(t.writes, t.render(pieces, strings.Clone))
		}
	}
	return t
}

// trim finds what all values start and end with. It keeps only folders, option names, extensions
// and whole words: that three names all began with "fix-" says little about the fourth.
func (c *column) trim() {
	first := atoms(c.values[0])
	front, back := len(first), len(first)
	for _, v := range c.values {
		parts, n := atoms(v), 0
		for n < min(front, len(parts)-1) && parts[n] == first[n] {
			n++
		}
		front = n
	}
	for _, v := range c.values {
		parts, n := atoms(v), 0
		for n < min(back, len(parts)-1-front) && parts[len(parts)-1-n] == first[len(first)-1-n] {
			n++
		}
		back = n
	}
	c.prefix, c.suffix = strings.Join(first[:front], ""), strings.Join(first[len(first)-back:], "")
	if !strings.ContainsAny(c.prefix+c.suffix, "/=. ") {
		c.prefix, c.suffix = "", ""
	}
}

func (c column) cores() []string {
	cores := make([]string, len(c.values))
	for i, v := range c.values {
		cores[i] = v[len(c.prefix) : len(v)-len(c.suffix)]
	}
	return cores
}

// explain gives pieces that spell every value from the inputs so far, or nil. In one run an input's
// value may also occur by accident, so several runs get a try.
func (t *template) explain(values []string) []piece {
	for from := range min(len(values), 8) {
		pieces := t.split(values[from], from)
		fits := true
		for r, want := range values {
			var got strings.Builder
			for _, p := range pieces {
				got.WriteString(p.text)
				if p.input >= 0 {
					got.WriteString(t.inputs[p.input].values[r])
				}
			}
			fits = fits && got.String() == want
		}
		if fits {
			return pieces
		}
	}
	return nil
}

// split takes a word apart at the values that the inputs have in one run, longest first.
func (t *template) split(word string, run int) []piece {
	var pieces []piece
	for word != "" {
		p, size := piece{word[:1], -1}, 0
		for i, in := range t.inputs {
			v := in.values[run]
			if len(v) > size && strings.HasPrefix(word, v) {
				p, size = piece{"", i}, len(v)
			}
		}
		pieces, word = append(pieces, p), word[max(1, size):]
	}
	return pieces
}

func (t *template) render(pieces []piece, quote func(string) string) string {
	var out strings.Builder
	for _, p := range pieces {
		out.WriteString(quote(p.text))
		if p.input >= 0 {
			out.WriteString("${" + t.inputs[p.input].Name + "}")
		}
	}
	return out.String()
}

// escape makes text safe between double quotes.
func escape(text string) string {
	for _, special := range []string{`\`, `"`, "$", "`"} {
		text = strings.ReplaceAll(text, special, `\`+special)
	}
	return text
}

func (t *template) addInput(c column, step shell.Step) {
	base := inputName(c, step)
	name := base
	for n := 2; slices.ContainsFunc(t.inputs, func(p parameter) bool { return p.Name == name }); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	where := "`" + strings.Join(headOf(step), " ") + "`"
	description := "The " + strings.ReplaceAll(base, "_", " ") + " given to " + where
	if c.prefix+c.suffix != "" {
		description += ", as in " + c.prefix + "<" + name + ">" + c.suffix
	}
	t.inputs = append(t.inputs, parameter{Input{name, description}, c.cores()})
}

// inputName takes a name from the option that the value belongs to, or else from how the values look.
func inputName(c column, step shell.Step) string {
	option, _, assigned := strings.Cut(c.prefix, "=")
	before := step.Words[max(0, c.word-1)]
	if !assigned {
		option = ""
		if isOption(before) && strings.HasPrefix(before.Text, "--") && !strings.Contains(before.Text, "=") {
			option = before.Text
		}
	}
	name := strings.ReplaceAll(slug(option), "-", "_")
	if len(name) > 1 && !isDigit(name[0]) && name != "path" {
		return name
	}
	return cmp.Or(kindOf(c.cores()), "name")
}

func kindOf(values []string) string {
	all := func(pattern string) bool {
		return !slices.ContainsFunc(values, func(v string) bool {
			ok, _ := path.Match(pattern, path.Base(v))
			return !ok
		})
	}
	const year = "[12][0-9][0-9][0-9]-[01][0-9]"
	switch {
	case all(year + "-[0-3][0-9]"):
		return "date"
	case all(year):
		return "month"
	case all("[0-9]*.*[0-9]"), all("v[0-9]*"):
		return "version"
	case strings.Trim(strings.Join(values, ""), "0123456789") == "":
		return "number"
	case all("* *"):
		return "text"
	case all("*.*"):
		return "file"
	}
	return ""
}
