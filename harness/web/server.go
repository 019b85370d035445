// Package web is the page of `autosure ui`, and a run's report as one HTML file. The page reads the
// journal and drops command files like any other client. Its HTML is made here, by templates that
// escape all foreign text; the script in the browser only puts it in place.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// Server serves one checkout's page.
type Server struct {
	project  *state.Project
	listener net.Listener
	guard    guard
	access   *access
	receipts *receipts

	// life ends the direct actions, which outlast their requests, and jobs waits for them.
	life context.Context
	jobs sync.WaitGroup

	open        openRuns
	summaries   memo[summaryKey, report.Summary]
	reader      report.Reader // guarded by summaries
	proposals   memo[string, []state.Proposal]
	backgrounds memo[string, background]
}

// Listen opens addr, given as HOST:PORT. An empty host means loopback.
func Listen(project *state.Project, addr string) (*Server, error) {
	host, port, err := net.SplitHostPort(text.Fold(addr))
	if err != nil {
		return nil, fault.Usage("{1} is not an address; write --addr HOST:PORT, like 127.0.0.1:7420",
			fact.Quoted(text.Line(addr, 60)))
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fault.Usage("cannot serve the page: {1}; choose another --addr, or leave it out for any free port",
			err)
	}
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	return &Server{
		project: project, listener: listener, guard: guard{name: host, bound: bound},
		access: newAccess(), receipts: openReceipts(project),
	}, nil
}

// NewAddress gives an address of the page that works once. Its token exists only in this process.
func (s *Server) NewAddress() string { return s.addressAt(s.guard.host()) }

// Loopback reports whether only this machine can reach the page.
func (s *Server) Loopback() bool { return s.guard.bound.Addr().IsLoopback() }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	s.life = ctx
	defer s.jobs.Wait()
	server := &http.Server{
		Handler: s.handler(), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type handler func(http.ResponseWriter, *http.Request) error

// tellingErrors answers a handler's error in the page's language.
func (s *Server) tellingErrors(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			s.refuse(w, r, statusOf(err), fact.OfError(err))
		}
	}
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, status int, why *fact.Fact) {
	http.Error(w, state.Opening(why.In(s.languageOf(r)), 2000), status)
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.tellingErrors(s.serveShell))
	mux.HandleFunc("POST /api/session", s.serveSession)
	for pattern, serve := range map[string]handler{
		"GET /api/page":      s.servePage,
		"GET /api/diff":      s.serveDiff,
		"POST /api/command":  s.serveCommand,
		"POST /api/settle":   s.serveSettle,
		"POST /api/dismiss":  s.serveDismiss,
		"POST /api/withdraw": s.serveWithdraw,
		"POST /api/aside":    s.serveAside,
		"POST /api/address":  s.serveAddress,
	} {
		mux.Handle(pattern, s.requireSession(s.tellingErrors(serve)))
	}
	return s.guarded(mux)
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return http.StatusNotFound
	case fault.IsUsage(err):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func writeJSON[T update | answer | string](w http.ResponseWriter, document T) error {
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
