package protect

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	makeVariable  = text.LazyRegexp(`^(?:export\s+)?([\w.]+)\s*[:?]*=\s*(.*)$`)
	makeRule      = text.LazyRegexp(`^([^\s:=#][^:=#]*)::?([^;#]*)(?:;(.*))?`)
	makeReference = text.LazyRegexp(`\$\$|\$\([^()]*\)|\$\{[^{}]*\}`)
)

// makefile is the plain part of a Makefile or justfile: rules, their commands and simple variables.
type makefile struct {
	variables       map[string]string
	needs, commands map[string][]string
	defaultTarget   string
	read            []string // the files so far, since one may include itself
}

// recipes protects a task runner's definitions, and follows the targets that the command names.
func (t *tracer) recipes(program string, args []string, at place) {
	dir, args := option(args, "-C --directory --dir")
	at = place{dir: locate(at.dir, dir)}
	names := recipesOf(program)
	if file, rest := option(args, "-f --file --makefile --justfile --taskfile"); file != "" {
		names, args = []string{file}, rest
	}
	used := slices.IndexFunc(names, func(name string) bool { return t.rules.read(locate(at.dir, name)) != "" })
	if used < 0 {
		return // writing one may be the job
	}
	for _, name := range names {
		// A new file of another name could take its place.
		if _, exists := t.guard(locate(at.dir, name), Recipe); !exists {
			t.rules.roles[locate(at.dir, name)] = Recipe
		}
	}
	if !among(program, "make gmake just") {
		return
	}
	m := &makefile{variables: map[string]string{"MAKE": "make", "CURDIR": "."}, needs: map[string][]string{},
		commands: map[string][]string{}}
	t.include(m, locate(at.dir, names[used]), at)
	targets := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return m.needs[arg] == nil })
	if len(targets) == 0 {
		targets = []string{m.defaultTarget}
	}
	for len(targets) > 0 {
		target := targets[0]
		targets = targets[1:]
		if t.first(names[used]+":"+target, at) {
			targets = append(targets, m.needs[target]...)
			for _, command := range m.commands[target] {
				t.shell(strings.TrimLeft(m.expand(command), "@-+ \t"), at)
			}
		}
	}
}

func (t *tracer) include(m *makefile, file string, at place) {
	m.read = append(m.read, file)
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(text.Decode([]byte(t.rules.read(file))), "\\\n", " ")) {
		line = strings.TrimRight(line, " \t\n")
		keyword, rest, _ := strings.Cut(line, " ")
		if strings.IndexAny(line, " \t") == 0 {
			for _, target := range targets {
				m.commands[target] = append(m.commands[target], line)
			}
		} else if among(keyword, "include -include sinclude") {
			t.includeAll(m, strings.Fields(m.expand(rest)), at)
		} else if match := makeVariable().FindStringSubmatch(line); match != nil {
			m.variables[match[1]] = m.expand(match[2])
		} else if match := makeRule().FindStringSubmatch(m.expand(line)); match != nil {
			targets = strings.Fields(match[1])
			m.addRule(targets, strings.Fields(match[2]), match[3])
		}
	}
}

func (t *tracer) includeAll(m *makefile, patterns []string, at place) {
	for _, pattern := range patterns {
		for file := range t.rules.files {
			if matches, _ := path.Match(locate(at.dir, pattern), file); matches && !slices.Contains(m.read, file) {
				t.guard(file, Recipe)
				t.include(m, file, at)
			}
		}
	}
}

func (m *makefile) addRule(targets, needs []string, command string) {
	for _, target := range targets {
		if m.defaultTarget == "" && !strings.HasPrefix(target, ".") {
			m.defaultTarget = target
		}
		m.needs[target] = append(append(m.needs[target], needs...), target)
		m.commands[target] = append(m.commands[target], command)
	}
}

// expand replaces the variables that are known. The others become one that the shell does not know either.
func (m *makefile) expand(line string) string {
	return text.Head(makeReference().ReplaceAllStringFunc(line, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		if value, ok := m.variables[reference[2:len(reference)-1]]; ok {
			return value
		}
		return "${UNKNOWN}"
	}), 1<<16)
}
