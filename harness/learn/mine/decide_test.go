package mine

import (
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	_ "github.com/autosure/autosure/internal/seeded"
)

func decide(t testing.TB, log *history.Log, opts Options) []Decision {
	t.Helper()
	decisions, err := Decide(log, opts)
	if err != nil {
		t.Fatal(err)
	}
	return decisions
}

// repeated gives a conversation for each value, with the value in place of %v.
func repeated(values string, lines ...string) [][]string {
	var conversations [][]string
	for _, v := range strings.Fields(values) {
		conversations = append(conversations,
			strings.Split(strings.ReplaceAll(strings.Join(lines, "\x00"), "%v", v), "\x00"))
	}
	return conversations
}

const months = "2026-01 2026-02 2026-03"

func report(values string, more ...string) [][]string {
	return repeated(
		values,
		append([]string{"> Make the sales report for %v", "ls", "python3 export.py --month %v > out/%v.csv",
			"cat out/%v.csv", "sh render.sh out/%v.csv 'Sales in %v'"}, more...)...)
}

func TestSpec(t *testing.T) {
	conversations := report(months)
	conversations[0] = slices.Insert(conversations[0], 3, "sh render.sh out/2026-01.csv 'Sales in 2026-01' #fails",
		"make fonts")
	log := logOf(conversations...)
	got := decide(t, log, Options{})
	if len(got) != 1 || got[0].Kind != NewSkill || got[0].Name != "export-render" || len(got[0].Evidence) != 3 {
		t.Fatalf("got %+v", got)
	}
	spec := got[0].Spec
	if want := []string{
		`python3 export.py --month "${month}" > "out/${month}.csv"`,
		`sh render.sh "out/${month}.csv" "Sales in ${month}"`,
	}; !slices.Equal(
		spec.Steps, want,
	) {
		t.Errorf("steps %q", spec.Steps)
	}
	if !slices.Equal(spec.Tools, []string{"python3", "sh"}) || spec.Outputs[0] != "out/${month}.csv" ||
		!strings.Contains(
			spec.Trigger, "sales, report",
		) || !strings.Contains(spec.FailureModes[0], "`sh render.sh` has failed before") {
		t.Errorf("spec %+v", spec)
	}
	newest := spec.Cases[0]
	if len(spec.Cases) != 3 || !maps.Equal(newest.Inputs, map[string]string{"month": "2026-03"}) ||
		newest.Commands[1] != (Command{Text: "sh render.sh out/2026-03.csv 'Sales in 2026-03'",
			Output: "output of sh render.sh out/2026-03.csv 'Sales in 2026-03'"}) {
		t.Errorf("cases %+v", spec.Cases)
	}
	if again := decide(t, log, Options{}); !reflect.DeepEqual(got, again) {
		t.Errorf("a second time gave %+v", again)
	}
}

func TestScratchFilesFollowTMPDIR(t *testing.T) {
	got := decide(
		t,
		logOf(
			repeated(months, "python3 export.py --month %v > /tmp/%v.csv",
				"sh render.sh /tmp/%v.csv /tmp/page out/tmp/x")...),
		Options{},
	)
	if want := `sh render.sh "${TMPDIR:-/tmp}/${month}.csv" "${TMPDIR:-/tmp}/page" out/tmp/x`; got[0].Spec == nil ||
		got[0].Spec.Steps[1] != want {
		t.Errorf("got %+v", got)
	}
}

func TestSteps(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"one call": {[]string{"cd web && npm run icons -- %v && npm run pack 2>&1 | tail -5"},
			`cd web && npm run icons -- "${month}"|cd web && npm run pack`},
		"subcommands": {[]string{"./tool build %v", "./tool pack %v"},
			`./tool build "${month}"|./tool pack "${month}"`},
		"prepared": {[]string{". venv/bin/activate; gen %v", "make docs"},
			`. venv/bin/activate && gen "${month}"|make docs`},
		"pipeline": {[]string{"grep ERROR logs/%v.log | sort > e.txt", "uniq -c e.txt"},
			`grep ERROR "logs/${month}.log" | sort > e.txt|uniq -c e.txt`},
		"same tool": {[]string{"cp a/%v.txt b/", "cp c/%v.txt d/", "make index"},
			`cp "a/${month}.txt" b/|cp "c/${month}.txt" d/|make index`},
	} {
		got := decide(t, logOf(repeated(months, c.lines...)...), Options{})
		if got[0].Spec == nil || strings.Join(got[0].Spec.Steps, "|") != c.want {
			t.Errorf("%s: %+v, %+v", name, got, got[0].Spec)
		}
	}
}

func TestDecisions(t *testing.T) {
	known := decide(t, logOf(report(months)...), Options{})[0]
	forged := Options{Skills: []Skill{{Name: "sales", Fingerprint: known.Fingerprint, Steps: known.Spec.Steps}}}
	written := Options{
		Skills: []Skill{{Name: "sales", Text: "1. Run `python export.py --month M`.\n2. Run `./render.sh FILE`."}},
	}
	rejected := Options{Rejected: []Rejection{{known.Fingerprint, known.Evidence}}}
	for name, c := range map[string]struct {
		conversations [][]string
		opts          Options
		kind          Kind
		says          string
	}{
		"once":             {report("2026-01"), Options{}, None, "one-off"},
		"twice":            {report("2026-01 2026-02"), Options{}, None, "thin"},
		"one conversation": {[][]string{slices.Concat(report(months)...)}, Options{}, None, "thin"},
		"never succeeded":  {report(months, "make verify M=%v #fails"), Options{}, None, "succeeded in 0"},
		"sudo":             {report(months, "sudo cp out/%v.csv /srv/www"), Options{}, None, "risky"},
		"deletes input":    {report(months, "rm -rf %v"), Options{}, None, "risky"},
		"needs a secret":   {report(months, "TOKEN=[REDACTED] ./send %v"), Options{}, None, "secret"},
		"network": {report(months, "curl -T out/%v.csv https://example.com"), Options{}, None,
			"cannot be checked"},
		"routine":        {repeated(months, "git add %v", "git commit -m %v"), Options{}, None, "routine"},
		"forged before":  {report(months), forged, ReuseSkill, "sales"},
		"written before": {report(months), written, ReuseSkill, "sales"},
		"grew": {append(report(months), report(months, "make chart M=%v")...), forged, UpgradeSkill,
			"sales"},
		"outgrew written": {report(months, "make chart"), written, UpgradeSkill, "sales"},
		"shares a step": {repeated(months, "python3 export.py --month %v > out/%v.csv", "./audit %v"), forged, NewSkill,
			"no skill"},
		"rejected":     {report(months), rejected, None, "rejected"},
		"new evidence": {report(months + " 2026-04"), rejected, NewSkill, "4 separate"},
		"asked": {[][]string{slices.Concat(report(months)...)},
			Options{Ask: "make a skill for the sales report"}, NewSkill, "sales-report"},
		"asked, once":     {report("2026-01"), Options{Ask: "sales report"}, None, "done once"},
		"asked, one step": {repeated(months, "> 生成周报", "./weekly %v"), Options{Ask: "把生成周报做成技能"}, NewSkill, "weekly"},
		"asked, commands": {report(months, "make chart"), Options{Ask: "sh render.sh && make chart"}, NewSkill,
			"render-chart"},
		"asked, unknown": {report(months), Options{Ask: "translate the manual"}, None, "cannot be checked"},
	} {
		got := decide(t, logOf(c.conversations...), c.opts)
		if len(got) != 1 || got[0].Kind != c.kind || !strings.Contains(got[0].Name+" "+got[0].Reason, c.says) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLookingAroundIsNoWorkflow(t *testing.T) {
	if got := decide(t,
		logOf(repeated(months, "ls -la", "git status && git log | head", "cat %v.md", "grep -r %v .")...),
		Options{}); len(
		got,
	) != 0 {
		t.Errorf("got %+v", got)
	}
}

// Whatever the recorded arguments hold, a real shell must rebuild exactly them from the steps and inputs.
func TestStepsReproduceEveryRun(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"a", "b1", "/", ".", "-", " ", `"`, "'", "$x", "`", `\`, "é", "中", "*", "=", ";",
	})
	word := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		before, after := word.Draw(t, "before"), word.Draw(t, "after")
		var runs [][]shell.Step
		var want []string
		for _, v := range rapid.SliceOfN(word, 3, 3).Draw(t, "values") {
			step := shell.Parse("printf '<%s>'", "")[0]
			for _, arg := range []string{v, before + v + after} {
				step.Words = append(step.Words, shell.Word{Role: shell.Argument, Text: arg, Literal: true})
			}
			runs, want = append(runs, []shell.Step{step}), append(want, "<"+v+"><"+before+v+after+">")
		}
		template, r := generalise(runs), rapid.IntRange(0, 2).Draw(t, "run")
		cmd := exec.Command("sh", "-c", template.steps[0].String())
		for _, in := range template.inputs {
			cmd.Env = append(cmd.Env, in.Name+"="+in.values[r])
		}
		if got, err := cmd.Output(); string(got) != want[r] {
			t.Fatalf("%s gave %q (%v), want %q", template.steps[0], got, err, want[r])
		}
	})
}

func FuzzDecide(f *testing.F) {
	f.Add("cd a && X=1 ./t b %v | tee -a %v.log || true", "for f in *; do cat <<E >$f\n%v\nE\ndone", "t")
	f.Fuzz(func(t *testing.T, first, second, ask string) {
		for _, d := range decide(t, logOf(repeated("a 1.2 -x", first, second)...), Options{Ask: ask}) {
			if d.Reason == "" || d.Name != slug(d.Name) && len(d.Name) < maxName || d.Name == "" || len(d.Name) > 64 {
				t.Errorf("got %+v", d)
			}
		}
	})
}
