package fakehost

import (
	"net/http"
	"net/url"
	"strings"
)

// FormerPath is where the repository was before it moved. It is in the namespace of Stranger, who has no access now.
const FormerPath = Stranger + "/app"

// withFormerPath redirects what is read at the former path, and like GitLab refuses to write there.
func withFormerPath(next http.Handler) http.Handler {
	moved := strings.NewReplacer(FormerPath, Path, url.PathEscape(FormerPath), url.PathEscape(Path))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.EscapedPath()
		switch {
		case moved.Replace(path) == path:
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet:
			http.Redirect(w, r, moved.Replace(path)+"?"+r.URL.RawQuery, http.StatusMovedPermanently)
		default:
			answer(w, http.StatusMethodNotAllowed, `{"message":"Non GET methods are not allowed for moved projects"}`)
		}
	})
}
