package mine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/learn/history"
)

// world is the shape of a generated history.
type world struct {
	name          string
	conversations int
	planted       int
	maxRuns       int // of one planted workflow; the least is three
	noise         int // commands around the workflows in a conversation, at most
	between       int // commands between two steps, at most
	habits        int // how many of the everyday commands are in use
	// commonStep is the chance that a planted workflow includes an everyday command.
	commonStep float64
	// heldOut worlds have other kinds of step, and seeds that no threshold was chosen on.
	heldOut bool
}

func everyday() []string {
	return []string{
		"go test ./...",
		"npm test",
		"go build ./...",
		"git add -A",
		"npm run lint",
		"pytest tests/test_%w.py -q",
		"make check",
		"go vet ./...",
		`git commit -m "change %w"`,
		"mkdir -p tmp/%w",
		"cargo check",
		"python3 scratch/%w.py",
		"gofmt -w %w.go",
		"touch %w.txt",
		"npx tsc --noEmit",
		"ruff check src",
		"cp %w.json backup/",
		"sed -i s/%w/%w/ main.go",
		"node %w.js",
		"chmod +x %w.sh",
	}
}

type generator struct {
	*rand.Rand
	world
	blocks [][][]string // by conversation: stretches of commands that stay together
}

func (g *generator) word() string {
	var w strings.Builder
	for range 3 {
		w.WriteString(pick(g, "b d f g k l m n p r s t v z") + pick(g, "a e i o u"))
	}
	return w.String()
}

func pick(g *generator, choices string) string {
	list := strings.Fields(choices)
	return list[g.IntN(len(list))]
}

func (g *generator) fill(command string) string {
	for strings.Contains(command, "%w") {
		command = strings.Replace(command, "%w", g.word(), 1)
	}
	return command
}

func (g *generator) noise(most int) []string {
	var commands []string
	for range g.IntN(most + 1) {
		looks := []string{"ls", "git status", "cat %w.md", "rg %w", "git diff", "sed -n 1,40p %w.go"}
		command := everyday()[min(g.IntN(g.habits), g.IntN(g.habits))]
		if g.IntN(3) == 0 {
			command = looks[g.IntN(len(looks))]
		}
		if g.IntN(10) == 0 {
			command += " #fails"
		}
		commands = append(commands, g.fill(command))
	}
	return commands
}

// workflow makes up steps in which %v stands for the value that differs between runs.
func (g *generator) workflow() []string {
	forms := []string{
		"python3 scripts/%w.py --input data/%v.csv",
		"./bin/%w %v",
		"make %w",
		"sh tools/%w.sh %v > out/%v.txt",
		"npm run %w",
		"node %w.js --name=%v",
		"%w build %v --strict",
		"go run ./cmd/%w -o dist/%v",
		"bash %w.sh",
	}
	if g.heldOut {
		forms = []string{
			"uv run tools/%w.py %v",
			"cd %w && cargo run --bin %w -- %v",
			"ruby %w.rb -o build/%v.json",
			"just %w %v",
			"pnpm run %w",
			"awk -f %w.awk logs/%v.log | sort > %w.txt",
			"LANG=C ./%w.sh --tag %v",
			"python3 -m %w.cli check %v",
			"tar czf dist/%w-%v.tgz %w",
			"rake %w:%w",
		}
	}
	steps := make([]string, 2+g.IntN(4))
	for i := range steps {
		steps[i] = g.fill(forms[g.IntN(len(forms))])
	}
	if g.Float64() < g.commonStep {
		steps = slices.Insert(steps, g.IntN(len(steps)+1), everyday()[g.IntN(min(g.habits, 5))])
	}
	return steps
}

func (g *generator) plant(steps []string, conversations []int) {
	for _, c := range conversations {
		value := []string{g.word(), fmt.Sprintf("2026-%02d", 1+g.IntN(12)),
			fmt.Sprintf("1.%d.%d", g.IntN(9), g.IntN(9))}[len(steps)%3]
		var block []string
		for _, step := range steps {
			step = strings.ReplaceAll(step, "%v", value)
			if g.IntN(12) == 0 {
				block = append(block, step+" #fails")
			}
			block = append(append(block, step), g.noise(g.between)...)
		}
		g.blocks[c] = append(g.blocks[c], block)
	}
}

// generate gives a history and the workflows that should be found in it. It also holds three that
// should not: one seen twice, one repeated within a conversation, and one that always fails.
func generate(w world, seed uint64) (*history.Log, [][]string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7)), world: w, blocks: make([][][]string, w.conversations)}
	var planted [][]string
	for range w.planted {
		planted = append(planted, g.workflow())
		g.plant(planted[len(planted)-1], g.Perm(w.conversations)[:3+g.IntN(w.maxRuns-2)])
	}
	if w.conversations > 6 {
		g.plant(g.workflow(), g.Perm(w.conversations)[:2])
		g.plant(g.workflow(), slices.Repeat([]int{g.IntN(w.conversations)}, 4))
		g.plant(append(g.workflow(), g.fill("make %w #fails")), g.Perm(w.conversations)[:4])
	}
	var conversations [][]string
	for _, blocks := range g.blocks {
		blocks = append(blocks, g.noise(w.noise/2), g.noise(w.noise/2))
		g.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		conversations = append(conversations, slices.Concat(blocks...))
	}
	return logOf(conversations...), planted
}

// logOf makes a log of commands. "> " starts the person's message, and " #fails" ends a command that failed.
func logOf(conversations ...[]string) *history.Log {
	log := &history.Log{}
	for c, lines := range conversations {
		for i, line := range lines {
			r := history.Record{
				ID:           fmt.Sprintf("c%d-%d", c, i),
				Conversation: fmt.Sprintf("c%04d", c),
				Kind:         history.Ran,
				Text:         line,
				When:         time.Unix(int64(c*1000+i), 0),
				Body:         "output of " + line,
			}
			if text, ok := strings.CutSuffix(line, " #fails"); ok {
				r.Text, r.Exit = text, 2
			}
			if text, ok := strings.CutPrefix(line, "> "); ok {
				r.Kind, r.Text = history.Said, text
			}
			log.Records = append(log.Records, r)
		}
	}
	return log
}

// isExactly reports whether a spec has the planted steps, no others, and the one input in the right places.
func isExactly(spec *Spec, planted []string) bool {
	steps := strings.ReplaceAll(strings.Join(spec.Steps, "\n"), `"`, "")
	for _, in := range spec.Inputs[:min(1, len(spec.Inputs))] {
		steps = strings.ReplaceAll(steps, "${"+in.Name+"}", "%v")
	}
	return steps == strings.Join(planted, "\n")
}

// measure plants about that many workflows, and counts those found exactly and all that were proposed.
func measure(t testing.TB, w world, workflows int) (right, proposed, wanted float64) {
	for seed := range uint64(workflows / w.planted) {
		if w.heldOut {
			seed += 20000
		}
		log, planted := generate(w, seed)
		wanted += float64(len(planted))
		for _, d := range decide(t, log, Options{}) {
			if d.Kind != NewSkill {
				continue
			}
			proposed++
			if i := slices.IndexFunc(planted, func(p []string) bool { return isExactly(d.Spec, p) }); i >= 0 {
				right, planted = right+1, slices.Delete(planted, i, i+1)
			}
		}
	}
	return right, proposed, wanted
}

func worlds() []world {
	return []world{
		{name: "tiny", conversations: 4, planted: 1, maxRuns: 4, noise: 4, between: 1, habits: 8, commonStep: 0.2},
		{name: "week", conversations: 30, planted: 5, maxRuns: 7, noise: 16, between: 2, habits: 20, commonStep: 0.3},
		{name: "busy", conversations: 120, planted: 10, maxRuns: 12, noise: 40, between: 4, habits: 12,
			commonStep: 0.3},
		{name: "three", conversations: 3, planted: 1, maxRuns: 3, noise: 6, between: 2,
			habits: 20, commonStep: 0.1, heldOut: true},
		{name: "few", conversations: 12, planted: 4, maxRuns: 5, noise: 10, between: 3,
			habits: 15, commonStep: 0.25, heldOut: true},
		{name: "fortnight", conversations: 60, planted: 6, maxRuns: 9, noise: 30, between: 3,
			habits: 20, commonStep: 0.2, heldOut: true},
		{name: "sparse", conversations: 20, planted: 3, maxRuns: 4, noise: 8, between: 2,
			habits: 10, commonStep: 0.2, heldOut: true},
		{name: "many", conversations: 250, planted: 20, maxRuns: 20, noise: 24, between: 3,
			habits: 18, commonStep: 0.25, heldOut: true},
	}
}

func TestPlantedWorkflowsAreFoundAmongNoise(t *testing.T) {
	var right, proposed, wanted float64
	for _, w := range worlds() {
		r, p, n := measure(t, w, 40)
		right, proposed, wanted = right+r, proposed+p, wanted+n
	}
	if right/proposed < 0.9 || right/wanted < 0.9 {
		t.Errorf("precision %.3f, recall %.3f", right/proposed, right/wanted)
	}
}
