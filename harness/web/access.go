package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/autosure/autosure/state/fact"
)

// access admits browsers. The token in an address is good for one session, so the address is
// worthless once it stands in a browser's history.
//
// A session is a pair of secrets, and neither is enough. One is a cookie, which every other port of
// the host is sent too. The other is in the page's storage, which browsers write to disk as it is.
type access struct {
	mu sync.Mutex
	// Both hold digests, so that the time that a look-up takes tells nothing of a secret.
	tokens, sessions map[digest]bool
}

type digest = [sha256.Size]byte

func digestOf(secrets ...string) digest { return sha256.Sum256([]byte(strings.Join(secrets, " "))) }

func newAccess() *access { return &access{tokens: map[digest]bool{}, sessions: map[digest]bool{}} }

func (a *access) newToken() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	token := rand.Text()
	a.tokens[digestOf(token)] = true
	return token
}

// redeem uses up a token, and gives the secrets of a new session.
func (a *access) redeem(token string) (cookie, key string, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.tokens[digestOf(token)] {
		return "", "", false
	}
	delete(a.tokens, digestOf(token))
	cookie, key = rand.Text(), rand.Text()
	a.sessions[digestOf(cookie, key)] = true
	return cookie, key, true
}

func (a *access) admits(r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	cookie, err := r.Cookie(cookieName(r))
	return err == nil && a.sessions[digestOf(cookie.Value, bearer(r))]
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// cookieName keeps apart the pages of several checkouts, since the ports of a host share their cookies.
func cookieName(r *http.Request) string { return "autosure-" + (&url.URL{Host: r.Host}).Port() }

// requireSession lets through only the requests of a session.
func (s *Server) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.access.admits(r) {
			why := fact.Of("This browser has no session. Open a new address from autosure ui.")
			s.refuse(w, r, http.StatusUnauthorized, why)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// serveSession trades the token of an address for a session. The page's script asks for that, so a
// program that only fetches the address, as for a preview, does not use it up.
func (s *Server) serveSession(w http.ResponseWriter, r *http.Request) {
	cookie, key, ok := s.access.redeem(bearer(r))
	if !ok {
		s.refuse(w, r, http.StatusUnauthorized, fact.Of("This address has been used. Open a new one from autosure ui."))
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: cookie, Path: "/api/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
	_ = json.NewEncoder(w).Encode(key) // a browser that has left needs no key
}

// serveAddress gives a session an address for another browser.
func (s *Server) serveAddress(w http.ResponseWriter, r *http.Request) error {
	return writeJSON(w, s.addressAt(r.Host))
}

func (s *Server) addressAt(host string) string {
	return "http://" + host + "/?token=" + s.access.newToken()
}
