// Package scripted is a model server that follows a script, so that tests can run real agent CLIs
// with no key and no network. It speaks Anthropic Messages, OpenAI Responses and Gemini.
package scripted

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What every model call reports as its usage.
const (
	InputTokens  = 100
	OutputTokens = 20
	CallTokens   = InputTokens + OutputTokens
)

// Step is the answer to one model call.
type Step struct {
	text, path, content, command string
	tool, arguments              string
	reads, background, hang      bool
	failure                      Failure
	status                       int // of an error whose body is text
}

// Text answers with a message, which ends the agent's turn.
func Text(message string) Step { return Step{text: message} }

// Write has the agent create a file with its own tool for that.
func Write(path, content string) Step { return Step{path: path, content: content} }

// Shell has the agent run a command.
func Shell(command string) Step { return Step{command: command} }

// Read has the agent read a file with its own tool for that. Codex has only the shell.
func Read(path string) Step { return Step{path: path, reads: true} }

// Background has the agent start a command and go on without waiting for it, in its own way of doing that.
func Background(command string) Step { return Step{command: command, background: true} }

// Call has the agent use any tool. The arguments are a JSON object.
func Call(tool, arguments string) Step { return Step{tool: tool, arguments: arguments} }

// Reply answers with exactly this HTTP status and body.
func Reply(status int, body string) Step { return Step{status: status, text: body} }

// Fail answers with an HTTP error in the vendor's format.
func Fail(failure Failure) Step { return Step{failure: failure} }

// Hang never answers.
func Hang() Step { return Step{hang: true} }

// Server is a running scripted model.
type Server struct {
	URL string
	// Hanging receives a value when a request reaches a Hang step.
	Hanging chan struct{}
	closed  chan struct{}

	mu       sync.Mutex
	steps    []Step
	requests []string
	calls    int
}

// Serve starts a server on loopback for the length of the test.
func Serve(t testing.TB, steps ...Step) *Server {
	t.Helper()
	s := &Server{Hanging: make(chan struct{}, 1), closed: make(chan struct{}), steps: steps}
	server := httptest.NewServer(s)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closed)
		server.Close()
	})
	return s
}

// Script replaces the steps and forgets the requests. Each request that offers tools takes the
// next step, and the last one repeats. Side requests, such as for a title, take none.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps, s.requests = steps, nil
}

// Requests gives the bodies of the requests that took a step.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// call is one model call with its scripted answer.
type call struct {
	Model  string
	Stream bool
	Tools  json.RawMessage

	id   string
	step Step
}

// api is one vendor's wire format.
type api struct {
	answer func(http.ResponseWriter, call)
	refuse func(http.ResponseWriter, Failure)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var vendor api
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		reply(w, http.StatusOK, fmt.Sprintf(`{"input_tokens":%d,"totalTokens":%[1]d}`, InputTokens))
		return
	case strings.HasSuffix(path, "/messages"):
		vendor = api{answerAnthropic, refuseAnthropic}
	case strings.HasSuffix(path, "/responses"):
		vendor = api{answerOpenAI, refuseOpenAI}
	case strings.HasSuffix(path, "enerateContent"):
		vendor = api{answerGemini, refuseGemini}
	}
	body, err := readBody(r)
	c := call{Stream: strings.HasSuffix(r.URL.Path, ":streamGenerateContent")}
	if vendor.answer == nil || err != nil || json.Unmarshal(body, &c) != nil {
		reply(w, http.StatusNotFound, "{}")
		return
	}
	s.assign(&c, body)
	switch {
	case c.step.hang:
		select {
		case s.Hanging <- struct{}{}:
		default:
		}
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
	case c.step.status != 0:
		reply(w, c.step.status, c.step.text)
	case c.step.failure != 0:
		vendor.refuse(w, c.step.failure)
	default:
		vendor.answer(w, c)
	}
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	unpacked, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

func (s *Server) assign(c *call, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	c.id, c.step = fmt.Sprint(s.calls), Text("Summary.")
	switch {
	case len(s.steps) == 0:
	case bytes.Contains(c.Tools, []byte(`"name"`)):
		c.step, s.requests = s.steps[0], append(s.requests, string(body))
		s.steps = s.steps[min(1, len(s.steps)-1):]
	case len(s.steps) == 1 && s.steps[0].failure != 0: // a lasting failure also fails a compaction
		c.step = s.steps[0]
	}
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

func reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// send writes one server-sent event. The fields continue its JSON object after the type.
func send(w http.ResponseWriter, kind, fields string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
}
