//go:build outside

package web

import (
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/internal/testrepo"
)

// worker keeps two rounds, of which one adds a binary file, and strays from its scope in a third.
const worker = `case $AUTOSURE_ROUND in
1) printf 'one %0200d\n' 0 > src/one; echo "The parser is in src." > "$AUTOSURE_NOTES"; echo "Add the first part";;
2) head -c 100 /dev/zero > src/two; echo "Add the second part";;
3) echo changed >> README; echo "Explain it";;
*) grep -o "rename it" > src/feedback; echo "Did as you said";;
esac`

func amend(verb, round string) step {
	return click(`[data-command=` + verb + `][data-round="` + round + `"]`)
}

func TestOutsideTheMorningReview(t *testing.T) {
	s := newSession(t, testrepo.Files{"README": "hello\n", "src/zero": "zero\n"})
	s.autosure(0, "run", "parts", "--rounds", "3", "--verify", "test -f README", "--scope", "src/**",
		"--agent-cmd", worker, "--review", "all", "--reviewer-cmd", `echo "Nothing stands out."; echo "AUTOSURE: pass"`)
	s.open(s.serve())
	const diff = "article > diff-view"
	s.do(shows(".outcome", "3 rounds"), shows(".attention", "src/two"), shows(diff, "src/one"), shows(diff, "src/two"),
		shows(`#kept [data-key="1"]`, "none of them shows this change"), shows("#kept", "Nothing stands out."),
		shows("#rejected", "Explain it"), shows(".agent-notes", "The parser is in src."))
	s.picture("review")

	s.do(chromedp.EmulateViewport(390, 800), holds(`[document.documentElement, document.querySelector(".diff-lines")]
		.every(e => e.scrollWidth <= e.clientWidth)`),
		holds(`document.querySelector(".diff-window .added").offsetHeight > 40`), chromedp.EmulateViewport(1280, 2000))

	idle := lacks(".now", "")
	s.do(amend("drop", "2"), shows(`#dropped [data-key="2"]`, "Dropped in round 4"), idle,
		lacks(".attention", "src/two"), shows(diff, "src/one"), lacks(diff, "src/two"))
	s.do(amend("accept", "3"), shows("#kept", "Accept round 3"), idle, shows(diff, "README"),
		shows("#rejected", "Accepted as round 5"), lacks("#rejected button", ""))
	s.do(typeIn(".feedback textarea", "Please rename it"), click(".feedback button"),
		shows(".conversation", "Did as you said"), idle, shows(diff, "+rename it"))

	// The page shows another branch than the one that is checked out by the time of the click.
	s.git("switch", "-q", "-c", "other")
	s.do(holds(`Object.assign(document.querySelector("[data-command=apply]").dataset, {branch: "main"}),
		document.querySelector("[data-command=apply]").click(), true`),
		shows("#sent", "another branch than you saw"), click("[data-dismiss]"))
	s.git("switch", "-q", "main")

	testrepo.Commit(t, s.dir, testrepo.Files{"NEWS": "moved on\n"})
	s.do(chromedp.Reload(), click("[data-command=rebase]"), shows(".conversation", "Rebase onto"), idle,
		lacks(".moved", ""), click("[data-command=pr]"), shows("#sent [data-tone=failed]", "remote"),
		click("[data-dismiss]"), shows("[data-command=apply]", "Apply to main"), click("[data-command=apply]"),
		shows(".applied", "main"), shows("#sent [data-tone=succeeded]", "apply parts"))
	s.picture("applied")
	if files := s.git("ls-files"); files != "NEWS\nREADME\nsrc/feedback\nsrc/one\nsrc/zero" {
		t.Errorf("main has:\n%s", files)
	}
	if data, _ := os.ReadFile(filepath.Join(s.dir, "README")); !strings.Contains(string(data), "changed") {
		t.Errorf("the accepted round is not in the checkout: %q", data)
	}
}

func TestOutsideTheReviewOpensAPullRequest(t *testing.T) {
	s := newSession(t, nil)
	root := t.TempDir()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	host := fakehost.New("GitHub", &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	})
	t.Cleanup(host.Close)
	s.git("clone", "-q", "--bare", ".", filepath.Join(root, fakehost.Path+".git"))
	s.git("remote", "add", "origin", host.Remote())
	s.env = []string{"GH_HOST=" + host.URL, "GH_ENTERPRISE_TOKEN=" + fakehost.Token}
	s.finish("work")
	s.open(s.serve())
	s.do(click("[data-command=pr]"), shows("#sent [data-tone=succeeded]", "pr work"))
	s.picture("pull-request")
	if pulls := host.Pulls(); len(pulls) != 1 || pulls[0].Head != "autosure/run/work" {
		t.Errorf("the host has %+v", pulls)
	}
}

func TestOutsideTheReviewShowsTasksAndNumbers(t *testing.T) {
	s := newSession(t, testrepo.Files{"PLAN.md": "- [ ] Write the lexer\n- [ ] Write the parser\n", "ms": "100\n"})
	s.autosure(0, "run", "plan", "--plan", "PLAN.md", "--agent-cmd", `echo x > "part$AUTOSURE_ROUND"`)
	s.autosure(0, "run", "fast", "--rounds", "1", "--agent-cmd", "echo 50 > ms", "--minimize", "--metric-name", "ms",
		"--metric", `n=$(cat ms); echo "ms: $n"; echo "mb: $((1000 - n))"`, "--guard", "mb<=+10%", "--unprotect", "ms")
	s.open(s.serve())
	s.do(shows(".numbers", "mb<=+10%"), shows(".numbers", "900 → 950"), shows("#kept", "ms 100 → 50"))
	s.picture("numbers")
	s.do(click(`#side [href="#run=plan"]`), shows(".tasks", "2 of 2 done"), shows(".tasks", "Write the parser"))
	s.picture("tasks")
	s.do(chromedp.Navigate(s.report("fast")), shows(".numbers", "mb<=+10%"),
		chromedp.Navigate(s.report("plan")), shows(".tasks", "2 of 2 done"), shows("#kept", "nothing was verified"))
	s.picture("report")
}

func TestOutsideAVeryLargeDiffCanBeReadToItsEnd(t *testing.T) {
	s := newSession(t, nil)
	s.autosure(0, "run", "large", "--rounds", "1", "--agent-cmd",
		`for n in $(seq 100 399); do seq -f "line %g of file $n, long enough to wrap on a phone" 1000 > "f$n"; done`)
	s.open(s.serve())
	s.do(shows(".diff-bar", "+300000"), holds(`document.querySelectorAll(".diff-window > div").length < 200`))
	s.do(chromedp.EmulateViewport(390, 800),
		holds(`(e => (e.selectedIndex = 150, e.onchange(), true))(document.querySelector(".diff-bar select"))`),
		has(".diff-window > div", "textContent", "f250"),
		holds(`document.querySelector(".diff-window .added").offsetHeight > 20`),
		holds(`document.querySelector(".diff-lines").scrollTop = 1e9`),
		shows(".diff-window > div:first-child", "line 1000 of file 399"))
}

func TestOutsideOutcomesAndRepliesAreWordedInChinese(t *testing.T) {
	s := newSession(t, testrepo.Files{"README": "hello\n", "src/zero": "zero\n"})
	s.autosure(0, "run", "parts", "--rounds", "3", "--verify", "true", "--scope", "src/**", "--agent-cmd", worker)
	s.open(s.serve() + "&lang=zh")
	s.do(shows(".outcome", "轮"), lacks(".outcome", "round"), shows(".attention", "src/two"),
		lacks(".attention", "binary"), shows("#rejected", "README"), lacks("#rejected", "outside"),
		amend("drop", "2"), shows("#reply", "轮"), lacks("#reply", "Round"))
}
