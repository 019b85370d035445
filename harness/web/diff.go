package web

import (
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

const diffLimit = 16 << 20

// serveDiff sends the change between two commits as plain text. The page names them, so that the
// diff is that of what it shows.
func (s *Server) serveDiff(w http.ResponseWriter, r *http.Request) error {
	from, to, err := s.ends(r.URL.Query())
	if err != nil {
		return err
	}
	patch, cut, err := s.project.Repo.Patch(r.Context(), from, to, diffLimit)
	if err != nil {
		return err
	}
	if cut {
		w.Header().Set("Autosure-Whole", "git diff "+from.Short()+" "+to.Short())
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(w, patch)
	return err
}

// ends gives the commits before and after a change. Without the first, it is the change that the second made.
func (s *Server) ends(query url.Values) (from, to git.Hash, err error) {
	from, to = git.Hash(query.Get("from")), git.Hash(query.Get("to"))
	if !to.Valid() || from != "" && !from.Valid() {
		return "", "", fault.Usage("a diff is named by the whole ids of its commits")
	}
	commit, err := s.project.Repo.ReadCommit(to)
	if err != nil || from != "" && !s.project.Repo.HasCommit(from) {
		return "", "", fact.Error("this clone lacks these commits; see them where they were made: {1}", fs.ErrNotExist)
	}
	if from == "" && len(commit.Parents) > 0 {
		from = commit.Parents[0]
	}
	return from, to, nil
}
