//go:build outside

package web

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

func parse(t *testing.T, address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOutsideAnAddressWorksOnce(t *testing.T) {
	s := newSession(t, nil)
	s.finish("private")
	address := s.serve()
	inside := shows("h1", "private")
	s.open(address)
	s.do(inside, holds(`!location.href.includes("token") && !document.cookie`), chromedp.Reload(), inside)
	s.do(click("#share"), shows("#address code", "token="))
	second := s.evaluate(`document.querySelector("#address code").textContent`)
	secrets := []string{parse(t, address).Query().Get("token"), s.evaluate(`localStorage.getItem("key")`)}
	s.otherTab().do(chromedp.Navigate(s.evaluate("location.href")), inside, chromedp.Navigate(address), inside)

	s.open(address)
	s.do(shows("#offline", "press Enter"), lacks("body", "private"))
	s.picture("locked")
	s.do(chromedp.Navigate(second), inside)
	for _, secret := range secrets {
		if out, _ := exec.Command("grep", "-rlF", "-D", "skip", secret, s.home, s.dir).Output(); len(out) > 0 {
			t.Errorf("a secret is stored in %s", out)
		}
	}
}

func TestOutsideASuspendedServerLooksDead(t *testing.T) {
	s := newSession(t, nil)
	s.open(s.serve())
	s.do(shows("main", "Nothing has run"))
	s.begin("slow")
	s.do(shows(".now", "Round 1"))
	_ = s.ui.Process.Signal(syscall.SIGSTOP)
	s.do(shows("#offline", "out of date"), shows("#state", "not connected"), lacks(".now", ""),
		holds(`document.title.startsWith("not connected")`))
	s.picture("offline")
	s.do(holds(`window.clock = document.querySelector(".tiles time").textContent, window.noted = Date.now()`),
		holds(`Date.now() > noted + 1500`), holds(`document.querySelector(".tiles time").textContent === clock`),
		click("#dot"), click("#controls .stop"), shows("#reply", "Not sent"))
	_ = s.ui.Process.Signal(syscall.SIGCONT)
	s.do(lacks("#offline", ""), shows("#state", "running"))
	s.wantCommands(0, "/autosure stop")
}

// The ways in which a tunnel can lose a command.
const (
	loseNothing = iota
	loseReply
	loseRequest
)

func TestOutsideALostCommandIsSentOnceOrNever(t *testing.T) {
	s := newSession(t, nil)
	s.finish("work")
	address := parse(t, s.serve())
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.Host})
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	var lose atomic.Int32
	held := make(chan *http.Request, 10)
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/api/command" || lose.Load() == loseNothing:
			forward.ServeHTTP(w, r)
			return
		case lose.Load() == loseReply:
			forward.ServeHTTP(httptest.NewRecorder(), r)
		default:
			body, _ := io.ReadAll(r.Body)
			late := r.Clone(t.Context())
			late.Body = io.NopCloser(bytes.NewReader(body))
			held <- late
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(tunnel.Close)
	s.open(tunnel.URL + "/?" + address.RawQuery)

	lose.Store(loseReply)
	s.do(shows("h1", "work"), click("#dot"), click(`[data-rounds="3"]`), shows("#sent", "goes on for 3 rounds"),
		shows("#standing", "succeeded · 3 of 3"), click("[data-dismiss]"), lacks("#sent li", ""))
	s.wantCommands(1, "/autosure 3")

	// What the page has called not sent stays so, even if it arrives after all.
	lose.Store(loseRequest)
	s.do(typeIn("#say textarea", "one more thing"), click("#say button"),
		shows("#sent", "It was not sent"), has("#say textarea", "value", "one more thing"))
	forward.ServeHTTP(httptest.NewRecorder(), <-held)
	s.wantCommands(0, "one more thing")

	s.endUI()
	s.do(shows("#offline", "still running"), click("#dot"), click(`[data-rounds="6"]`), shows("#reply", "Not sent"))
}
