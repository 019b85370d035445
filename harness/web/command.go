package web

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// replyLimit is how long a request waits for a reply. After that, the page lists the command as waiting.
const replyLimit = 3 * time.Second

// answer is a command's reply. Waiting says that there is none yet, and Field names the part of a form at fault.
type answer struct {
	OK      bool   `json:"ok"`
	Message string `json:"message"`
	Run     string `json:"run"`
	Waiting bool   `json:"waiting"`
	Field   string `json:"field,omitempty"`
}

var idPattern = regexp.MustCompile(`^[a-z0-9-]{8,64}$`)

func readForm(w http.ResponseWriter, r *http.Request) (f form, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, inbox.MaxSize))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return f, fault.Usage("nothing was sent, because the form could not be read (its limit is 1 MiB): {1}",
			state.Within(fact.OfError(err), state.Brief, 200))
	}
	f.ID = cmp.Or(f.ID, strings.ToLower(rand.Text()))
	if !idPattern.MatchString(f.ID) {
		return f, fault.Usage("nothing was sent, because an id is 8 to 64 small letters, digits and dashes")
	}
	return f, nil
}

func (f form) receipt() receipt {
	return receipt{
		Name: inbox.SentName(f.ID, "toml"), Verb: f.Command, Target: f.Run + f.Proposal, Round: f.Round,
		Text: f.Text + f.Goal, When: time.Now(), Waiting: true,
	}
}

// file gives the command file. A mistake is told at once, and without the name of a file that the person never saw.
func (f form) file() ([]byte, error) {
	data, err := toml.Marshal(f)
	if err != nil {
		return nil, err
	}
	if _, err := inbox.Parse("form.toml", data); err != nil {
		if mistake, ok := errors.AsType[*config.MistakeError](err); ok {
			return nil, fault.Refusal(mistake.Problem)
		}
		return nil, err
	}
	return data, nil
}

func (s *Server) serveCommand(w http.ResponseWriter, r *http.Request) error {
	f, err := readForm(w, r)
	if err != nil {
		return err
	}
	if field, advice := f.mistake(); advice != nil {
		return writeJSON(w, answer{Field: field, Message: advice.In(s.languageOf(r))})
	}
	sent := f.receipt()
	err = s.receipts.once(sent, func() error {
		if direct(f.Command) {
			s.jobs.Go(func() { s.carryOut(f, sent.Name) })
			return nil
		}
		data, err := f.file()
		if err != nil {
			return err
		}
		return s.receipts.box.DropAs(sent.Name, data)
	})
	if err != nil {
		return err
	}
	return s.reply(w, r, sent.Name)
}

// serveSettle tells a page that got no answer what became of its command. One that has not arrived
// is refused from now on, so that "it was not sent" stays true.
func (s *Server) serveSettle(w http.ResponseWriter, r *http.Request) error {
	f, err := readForm(w, r)
	if err != nil {
		return err
	}
	lost := f.receipt()
	lost.Waiting = false
	lost.Words = fact.Of("It was not sent, and nothing changed. Send it again if you still want it.")
	if err := s.receipts.once(lost, func() error { return nil }); err != nil {
		return err
	}
	// The person may be away by now, so the outcome stays on the page until they dismiss it.
	s.receipts.change(lost.Name, func(r *receipt) { r.Told = false })
	return writeJSON(w, s.answerOf(r, s.receipts.get(lost.Name)))
}

// reply waits a while for a command's outcome.
func (s *Server) reply(w http.ResponseWriter, r *http.Request, name string) error {
	began, sent := time.Now(), s.receipts.get(name)
	for ; sent.Waiting && time.Since(began) < replyLimit; sent = s.receipts.get(name) {
		select {
		case <-r.Context().Done():
			return r.Context().Err()
		case <-time.After(min(time.Millisecond+time.Since(began)/16, lookEvery)):
		}
	}
	// What a direct action says, such as a pull request's address, must not fade away.
	if !sent.Waiting && !direct(sent.Verb) {
		s.receipts.change(name, func(r *receipt) { r.Told = true })
	}
	return writeJSON(w, s.answerOf(r, sent))
}

func (s *Server) answerOf(r *http.Request, sent receipt) answer {
	a := answer{OK: sent.Waiting || sent.OK, Waiting: sent.Waiting, Run: sent.Run}
	language := s.languageOf(r)
	switch {
	case direct(sent.Verb), sent.Verb == inbox.Propose && a.OK: // the page shows how these go
	case sent.Verb == inbox.Run && !a.OK:
		a.Field, a.Message = inFormsWords(sent.Words.In(language), language)
	default:
		a.Message = sent.Words.In(language)
	}
	return a
}

// serveWithdraw takes back a command that waits in the inbox.
func (s *Server) serveWithdraw(w http.ResponseWriter, r *http.Request) error {
	if err := s.receipts.withdraw(r.URL.Query().Get("name")); err != nil {
		return fault.AsUsage(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// serveDismiss takes an outcome off the page.
func (s *Server) serveDismiss(w http.ResponseWriter, r *http.Request) error {
	s.receipts.change(r.URL.Query().Get("name"), func(r *receipt) { r.Told = !r.Waiting })
	w.WriteHeader(http.StatusNoContent)
	return nil
}
