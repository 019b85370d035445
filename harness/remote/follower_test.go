package remote

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// TestFollowing runs testdata/follow-*.txtar in a clone of a scripted host's repository. They have these commands:
//
//	issue AUTHOR TEXT                  write the issue
//	comment AUTHOR TEXT [FILE LINE]    write a comment, or a remark on a line
//	edit ID TEXT                       replace a comment's text
//	fail NAME LOG                      fail a job on the commit that the last command printed
//	posted TEXT                        wait for a comment with TEXT, and print all with their threads
//	opened                             wait for the pull request, and print its body
//	described TEXT                     wait for TEXT in its body
//	forge                              have a stranger post the mark that the journal alone would give
//	lose                               take the next post, and answer it with an error
//	limit                              refuse every request for an hour
//	settle STATE                       merge or close it
func TestFollowing(t *testing.T) {
	for kind, glob := range map[string]string{"GitHub": "follow-*.txtar", "GitLab": "follow-re*.txtar"} {
		t.Run(kind, func(t *testing.T) {
			params := scriptParams("testdata/"+glob, func(env *testscript.Env) {
				bare := filepath.Join(env.WorkDir, "host", fakehost.Path+".git")
				server := fakehost.WithGit(t, kind, filepath.Join(env.WorkDir, "host"))
				seed := testrepo.New(t, testrepo.Files{"notes": "first\n"})
				testrepo.Git(t, seed, "clone", "-q", "--bare", ".", bare)
				for _, clone := range []string{"repo", "other"} {
					testrepo.Git(t, seed, "clone", "-q", "-c", "user.name=Test", "-c",
						"user.email=test@example.invalid",
						server.Remote(), filepath.Join(env.WorkDir, clone))
				}
				env.Cd, env.Values["server"] = filepath.Join(env.WorkDir, "repo"), server
				env.Setenv(map[string]string{"GitHub": "GH_ENTERPRISE_TOKEN", "GitLab": "GITLAB_TOKEN"}[kind],
					fakehost.Token)
				env.Setenv(map[string]string{"GitHub": "GH_HOST", "GitLab": "GITLAB_HOST"}[kind], server.URL)
				env.Setenv("BARE", bare)
				env.Setenv("FORMER", server.URL+"/"+fakehost.FormerPath+".git")
			})
			for name, command := range hostCommands {
				params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
					command(ts, ts.Value("server").(*fakehost.Server), append(args, "", ""))
				}
			}
			testscript.Run(t, params)
		})
	}
}

var hostCommands = map[string]func(*testscript.TestScript, *fakehost.Server, []string){
	"issue": func(_ *testscript.TestScript, s *fakehost.Server, args []string) {
		s.SetIssue(fakehost.Comment{Author: args[0], Body: strings.ReplaceAll(args[1], `\n`, "\n")})
	},
	"comment": func(_ *testscript.TestScript, s *fakehost.Server, args []string) {
		line, _ := strconv.Atoi(args[3])
		s.Write(fakehost.Comment{Author: args[0], Body: args[1], File: args[2], Line: line})
	},
	"edit": func(_ *testscript.TestScript, s *fakehost.Server, args []string) {
		id, _ := strconv.Atoi(args[0])
		s.Edit(id, args[1])
	},
	"fail": func(ts *testscript.TestScript, s *fakehost.Server, args []string) {
		s.Fail(fakehost.Job{Commit: strings.TrimSpace(ts.ReadFile("stdout")), Name: args[0], Log: args[1]})
	},
	"posted": func(ts *testscript.TestScript, s *fakehost.Server, args []string) {
		var all strings.Builder
		eventually(ts, args[0], func() bool {
			all.Reset()
			for _, c := range s.Comments() {
				fmt.Fprintf(&all, "%s in thread %d: %s\n", c.Author, c.Thread, c.Body)
			}
			return strings.Contains(all.String(), args[0])
		})
		fmt.Fprint(ts.Stdout(), all.String())
	},
	"opened": func(ts *testscript.TestScript, s *fakehost.Server, _ []string) {
		eventually(ts, "a pull request", func() bool { return len(s.Pulls()) > 0 })
		fmt.Fprint(ts.Stdout(), s.Pulls()[0].Body)
	},
	"described": func(ts *testscript.TestScript, s *fakehost.Server, args []string) {
		eventually(ts, args[0], func() bool { return strings.Contains(s.Pulls()[0].Body, args[0]) })
	},
	"forge": func(ts *testscript.TestScript, s *fakehost.Server, _ []string) {
		project, err := state.OpenProject(ts.MkAbs("."))
		ts.Check(err)
		defer project.Close()
		_, run, err := project.Find("")
		ts.Check(err)
		mark := sha256.Sum256([]byte(run.Following.Open.Message.Command + " "))
		s.Write(fakehost.Comment{Author: fakehost.Stranger, Body: fmt.Sprintf("Hm.\n\n<!-- autosure %.12x -->", mark)})
	},
	"lose": func(_ *testscript.TestScript, s *fakehost.Server, _ []string) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			var sent struct{ Body string }
			if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&sent) != nil {
				return false
			}
			s.Intercept(nil)
			s.Write(fakehost.Comment{Author: fakehost.Owner, Body: sent.Body})
			w.WriteHeader(http.StatusBadGateway)
			return true
		})
	},
	"limit": func(_ *testscript.TestScript, s *fakehost.Server, _ []string) {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
	},
	"settle": func(_ *testscript.TestScript, s *fakehost.Server, args []string) {
		s.Settle(1, args[0], fakehost.Maintainer)
	},
}
