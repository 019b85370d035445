package host

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/fakehost"
)

// eachScriptedHost leaves out Gitea, whose discussions are tested against the real one.
func eachScriptedHost(t *testing.T, test func(*testing.T, *fakehost.Server, *Host)) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		if h.Kind != Gitea {
			s.Add(fakehost.Pull{Head: "b", Base: "main"})
			test(t, s, h)
		}
	})
}

func TestUnchangedPagesHideNoNewComment(t *testing.T) {
	eachScriptedHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		comment := fakehost.Comment{Author: fakehost.Maintainer, Body: "text"}
		s.Write(slices.Repeat([]fakehost.Comment{comment}, longPage-4)...)
		for want := longPage - 3; want <= longPage+2; want++ {
			s.Write(comment)
			if got, err := h.Comments(t.Context(), 1); len(got) != want || err != nil {
				t.Fatalf("%d of %d comments, %v", len(got), want, err)
			}
		}
		if s.Unchanged() == 0 {
			t.Error("no request was conditional")
		}
	})
}

func TestAnApprovalWithoutTextIsNoComment(t *testing.T) {
	eachScriptedHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		s.Write(fakehost.Comment{Author: fakehost.Maintainer, Review: true, Body: " \n"})
		if got, err := h.Comments(t.Context(), 1); len(got) > 0 || err != nil {
			t.Fatal(got, err)
		}
	})
}

func TestAReplyToADeletedThreadGoesToTheMainConversation(t *testing.T) {
	eachScriptedHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		err := h.Reply(t.Context(), 1, "5", "text")
		if got := s.Comments(); err != nil || len(got) != 1 || got[0].Thread != 0 {
			t.Fatal(got, err)
		}
	})
}

func TestPublishFromAFork(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		s.Add(fakehost.Pull{Head: request().Head, Base: "main", Body: "theirs"})
		fork, _ := h.at(fakehost.ForkPath, nil)
		repository, err := fork.Repository(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		upstream, err := fork.Upstream(t.Context(), repository.Parent)
		for _, first := range []bool{true, false} {
			var created bool
			if err == nil {
				_, created, err = upstream.Publish(t.Context(), request())
			}
			if pulls := s.Pulls(); err != nil || created != first || !pulls[1].Fork || pulls[0].Body != "theirs" {
				t.Fatalf("created %v, %v; the host has %+v", created, err, pulls)
			}
		}
	})
}

func TestGitHubTellsAContributorOnlyOfReviewers(t *testing.T) {
	s := fakehost.New("GitHub", nil)
	defer s.Close()
	s.Write(fakehost.Comment{Author: fakehost.Maintainer, Review: true},
		fakehost.Comment{Author: fakehost.Stranger, Review: true})
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.HasSuffix(r.URL.Path, "/permission")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	h := connect(t, GitHub, s, fakehost.Token)
	for _, login := range []string{fakehost.Maintainer, fakehost.Stranger, fakehost.Reader} {
		may, err := h.MayWrite(t.Context(), User{Login: login}, 1)
		if may != (login == fakehost.Maintainer) || errors.Is(err, ErrAccessUnknown) != (login == fakehost.Reader) {
			t.Errorf("%s: %v, %v", login, may, err)
		}
	}
}

func TestReference(t *testing.T) {
	p, _ := locate(t.Context(), "git@gitlab.com:group/sub/app.git", env{}.get)
	h := &Host{project: p}
	for typed, want := range map[string]string{
		"12": "#12", "#１２": "#12", "0": "", "twelve": "", "": "",
		"https://gitlab.com/Group/sub/app/-/issues/12#note_3":  "#12",
		"https://gitlab.com/group/other/-/work_items/4/":       "group/other#4",
		"https://gitlab.com/group/sub/app/-/merge_requests/12": "",
		"https://gitlab.com/group/../issues/12":                "",
		"https://example.invalid/group/sub/app/-/issues/12":    "",
	} {
		if got := h.Reference(typed); got != want {
			t.Errorf("%q: %q, want %q", typed, got, want)
		}
	}
}
