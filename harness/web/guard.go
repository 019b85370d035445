package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// guard lets through only requests that are meant for this server and come from the page itself.
type guard struct {
	// name is the host as the person gave it.
	name  string
	bound netip.AddrPort
}

func (g guard) host() string {
	name := g.name
	if g.bound.Addr().IsUnspecified() {
		name = "127.0.0.1"
	}
	return net.JoinHostPort(name, strconv.Itoa(int(g.bound.Port())))
}

// guarded sets the headers of every answer, and refuses what the guard does not let through.
func (s *Server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      pagePolicy(),
			"Cache-Control":                "no-store",
			"Referrer-Policy":              "no-referrer",
			"X-Content-Type-Options":       "nosniff",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		if why := s.guard.refusal(r); why != nil {
			s.refuse(w, r, http.StatusForbidden, why)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g guard) refusal(r *http.Request) *fact.Fact {
	switch origin := r.Header.Get("Origin"); {
	case !g.answersTo(r.Host):
		return fact.Of("This page does not answer to that host name. Open the address that autosure ui printed.")
	case origin != "" && origin != "http://"+r.Host:
		return fact.Of("Only the page itself may send requests.")
	}
	return nil
}

// answersTo refuses names that somebody else's DNS could point here. Any port will do, as a tunnel may change it.
func (g guard) answersTo(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	public := !g.bound.Addr().IsLoopback()
	if ip, err := netip.ParseAddr(name); err == nil {
		return public || ip.IsLoopback()
	}
	machine, _ := os.Hostname() // without a name, its addresses still work
	return name != "" && (name == "localhost" || name == g.name || public && strings.EqualFold(name, machine))
}
