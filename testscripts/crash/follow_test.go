//go:build linux

package crash

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/state"
)

// answeringAgent makes a file for each request in its prompt, and settles a conflict by keeping both sides.
const answeringAgent = `set -e
requests=$(grep -o 'request-[a-z]*' || true)
echo Answer $requests
touch $requests src/code
sed -i '/^[<=>|]\{7\}/d' src/code
grep -q ours src/code || echo ours >>src/code
sh ~/agent.sh
rm -f bad
`

// following has `pr --follow` settle a conflict with the base, and then answer a review, a failed job and a comment.
// In half of the trials a person has also pushed to the pull request's branch.
func following(*testing.T) func(*testing.T, *rand.Rand) trial {
	return func(t *testing.T, dice *rand.Rand) trial {
		s := newSite(t)
		pull := s.serveCodeHost()
		s.check(os.WriteFile(s.home+"/answering.sh", []byte(answeringAgent), 0o644))
		s.succeed("run", "Work.", "--name", "job", "--from", "HEAD", "--rounds", "1",
			"--reviewer-cmd", "echo AUTOSURE: pass", "--agent-cmd", "sh ~/answering.sh",
			"--verify", "test -s README.md")
		files := []string{"request-line", "request-main", "request-job", "request-last"}
		if dice.IntN(2) == 0 {
			s.succeed("pr")
			s.sh(`cd ~/other; git fetch -q; git switch -q autosure/run/job
				touch theirs; git add theirs; git commit -qm Theirs; git push -q; git switch -q main`)
			files = append(files, "theirs")
		}
		s.sh("cd ~/other; echo theirs >>src/code; git commit -qam 'Move on'; git push -q")
		untouched := s.untouched()
		next := func() []string {
			if pulls := pull.Pulls(); len(pulls) > 0 && pulls[0].State == "merged" && s.runs()[0].Following == "" {
				return nil
			}
			return []string{"pr", "--follow", "--poll", "20ms"}
		}
		return trial{site: s, next: next, afterKill: untouched, atEnd: func() {
			untouched()
			s.workIsCommitted()
			s.answeredOnce(pull)
			s.published(pull, files)
		}}
	}
}

// pullRequest is a code host whose people and CI make their next move once the last one is answered.
type pullRequest struct {
	*fakehost.Server
	bare string

	mu    sync.Mutex
	moves int
}

// serveCodeHost gives the repository an origin, of which another person has a clone in ~/other.
func (s *site) serveCodeHost() *pullRequest {
	p := &pullRequest{bare: s.root + "/host/" + fakehost.Path + ".git"}
	s.output("git", "clone", "-q", "--bare", ".", p.bare)
	s.output("git", "clone", "-q", p.bare, s.home+"/other")
	p.Server = fakehost.WithGit(s, "GitHub", s.root+"/host")
	p.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		// The follower asks for checks only once it has closed the last exchange.
		if commit, ok := strings.CutSuffix(r.URL.Path, "/check-runs"); ok {
			p.move(path.Base(commit))
		}
		return false
	})
	s.env = []string{"GH_HOST=" + p.URL, "GH_ENTERPRISE_TOKEN=" + fakehost.Token}
	s.output("git", "remote", "add", "origin", p.Remote())
	s.output("git", "fetch", "-q")
	return p
}

func (p *pullRequest) move(commit string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.answers("**autosure**, on ")) <= p.moves {
		return
	}
	p.moves++
	switch p.moves {
	case 1:
		p.Write(fakehost.Comment{Author: fakehost.Maintainer, Body: "Do request-line.", File: "src/code", Line: 1},
			fakehost.Comment{Author: fakehost.Maintainer, Body: "Do request-main."})
	case 2:
		p.Fail(fakehost.Job{Commit: commit, Name: "lint", Log: "missing: request-job"})
	case 3:
		p.Write(fakehost.Comment{Author: fakehost.Maintainer, Body: "Do request-last."})
	default:
		p.Settle(1, "merged", fakehost.Maintainer)
	}
}

// answers gives the comments of autosure's that begin so.
func (p *pullRequest) answers(beginning string) []fakehost.Comment {
	return slices.DeleteFunc(p.Comments(), func(c fakehost.Comment) bool {
		return c.Author != fakehost.Owner || !strings.HasPrefix(c.Body, beginning)
	})
}

// answeredOnce checks that there is one pull request, with one answer to each request and no other post.
func (s *site) answeredOnce(p *pullRequest) {
	s.Helper()
	want := []string{
		"**autosure**, on the conflict with main: Pushed ",
		"**autosure**, on 2 comments by maintainer: Pushed ",
		"**autosure**: Pushed ", // in the remark's thread
		"**autosure**, on the failure of lint: Pushed ",
		"**autosure**, on 1 comment by maintainer: Pushed ",
	}
	once := !slices.ContainsFunc(want, func(beginning string) bool { return len(p.answers(beginning)) != 1 })
	if !once || len(p.answers("")) != len(want) || len(p.Pulls()) != 1 {
		s.Fatalf("there are %d pull requests, with the comments %+v", len(p.Pulls()), p.Comments())
	}
}

// published checks that the remote's branch is the kept work, with these files and both sides of the conflict.
func (s *site) published(p *pullRequest, files []string) {
	s.Helper()
	const branch = "autosure/run/job"
	if run := s.runs()[0]; run.Status != state.Succeeded {
		s.Fatal(run.Line())
	}
	there := s.output("git", "-C", p.bare, "ls-tree", "-r", branch)
	missing := slices.ContainsFunc(files, func(file string) bool { return !strings.Contains(there, "\t"+file+"\n") })
	if here := s.output("git", "ls-tree", "-r", branch); missing || here != there {
		s.Fatalf("want %q; the remote has:\n%sand the run:\n%s", files, there, here)
	}
	if body := p.Pulls()[0].Body; !strings.Contains(body, "request-last") {
		s.Fatalf("the pull request does not tell of the last round:\n%s", body)
	}
	s.output("git", "-C", p.bare, "merge-base", "--is-ancestor", "main", branch)
	if code := s.output("git", "show", branch+":src/code"); code != "one\ntheirs\nours\n" {
		s.Fatalf("the conflict was settled as:\n%s", code)
	}
}
