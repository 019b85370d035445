package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// replyLimit is how long the page waits for a reply before it says that the command waits.
const replyLimit = 10 * time.Second

// form is what the page can send, and the command file that it becomes. It has no trust setting.
type form struct {
	Command  inbox.Verb `json:"command" toml:"command"`
	Run      string     `json:"run" toml:"run,omitempty"`
	Proposal string     `json:"proposal" toml:"proposal,omitempty"`
	Text     string     `json:"text" toml:"text,omitempty"`

	Goal     string  `json:"goal" toml:"goal,omitempty"`
	Rounds   string  `json:"rounds" toml:"rounds,omitempty"`
	Verify   string  `json:"verify" toml:"verify,omitempty"`
	Until    string  `json:"until" toml:"until,omitempty"`
	Metric   string  `json:"metric" toml:"metric,omitempty"`
	Minimize bool    `json:"minimize" toml:"minimize,omitempty"`
	Maximize bool    `json:"maximize" toml:"maximize,omitempty"`
	Agent    string  `json:"agent" toml:"agent,omitempty"`
	AgentCmd string  `json:"agent_cmd" toml:"agent_cmd,omitempty"`
	MaxCost  float64 `json:"max_cost" toml:"max_cost,omitempty"`
	MaxTime  string  `json:"max_time" toml:"max_time,omitempty"`
}

// answer is a command's reply. Waiting says that there is none yet.
type answer struct {
	inbox.Reply
	Waiting bool `json:"waiting"`
}

// file gives the command file. The capsule's buttons send what a person would type. Whatever holds
// typed text is TOML, in which no text can be read as a command.
func (f form) file() (data []byte, ext string, err error) {
	switch f {
	case form{Command: inbox.Stop}, form{Command: inbox.Status}, form{Command: inbox.Resume}:
		return []byte("/autosure " + f.Command), "txt", nil
	case form{Command: inbox.Continue}:
		return []byte("/autosure"), "txt", nil
	case form{Command: inbox.Continue, Rounds: f.Rounds}:
		if n, err := strconv.Atoi(f.Rounds); err == nil {
			return fmt.Appendf(nil, "/autosure %d", n), "txt", nil
		}
	}
	data, err = toml.Marshal(f)
	return data, "toml", err
}

func (s *Server) serveCommand(w http.ResponseWriter, r *http.Request) error {
	var f form
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, inbox.MaxSize))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return fault.Usage("nothing was sent, because the form could not be read (its limit is 1 MiB): " +
			text.Line(err.Error(), 200))
	}
	data, ext, err := f.file()
	if err != nil {
		return err
	}
	// A mistake in the form is told at once, and without the name of a file that the person never saw.
	if _, err := inbox.Parse("form."+ext, data); err != nil {
		_, why, found := strings.Cut(err.Error(), ": ")
		if !found {
			return err
		}
		return fault.Usage(why)
	}
	box, err := inbox.Open(s.project.Repo.Root, nil)
	if err != nil {
		return err
	}
	name, err := box.Drop(data, ext)
	if err != nil {
		return err
	}
	patience, cancel := context.WithTimeout(r.Context(), replyLimit)
	defer cancel()
	reply, err := box.Await(patience, name)
	if errors.Is(err, context.DeadlineExceeded) {
		words := s.languageOf(r).Say("No reply yet. The command waits in") + " " + state.Folder + "inbox/" + name
		return writeJSON(w, answer{inbox.Reply{OK: true, Message: words}, true})
	} else if err != nil {
		return err
	}
	return writeJSON(w, answer{Reply: reply})
}
