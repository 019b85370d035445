package fakehost

import (
	"net/http/cgi"
	"os/exec"
	"testing"
)

// WithGit starts a server that also serves git, from the bare repository at Path + ".git" below root.
// It is closed when the test ends.
func WithGit(t testing.TB, kind, root string) *Server {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	server := New(kind, &cgi.Handler{
		Path: program, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	})
	t.Cleanup(server.Close)
	return server
}
