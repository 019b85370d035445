package model

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// ErrUnreadable marks a reply that is not the JSON that was asked for.
var ErrUnreadable = fact.Error("the model's reply is not the JSON that was asked for")

// Question is one of the templates' questions with the data that it is about.
type Question struct {
	// Name is the template's, and Key a field that the reply must have.
	Name, Key string
	Sections  []Section
}

// Section is data under a heading. One with no lines is left out.
type Section struct {
	Heading string
	Lines   []string
}

func (q Question) prompt() (string, error) {
	task, err := templates.Question(q.Name)
	var data strings.Builder
	for _, section := range q.Sections {
		if len(section.Lines) > 0 {
			fmt.Fprintf(&data, "\n# %s\n\n%s\n", section.Heading, strings.Join(section.Lines, "\n"))
		}
	}
	// The first line keeps a provider's own transcript of this from being imported as a person's words.
	return history.OwnPrompt + "\n" + task + redact.History(data.String()), err
}

// Client is a model with a memory of its answers.
type Client struct {
	Model
	Cache *history.Cache
}

// Ask gives the model's answer, decoded. The same question gets the same answer, and costs only once.
func Ask[T any](ctx context.Context, client Client, q Question) (T, error) {
	var answer T
	prompt, err := q.prompt()
	if err != nil {
		return answer, err
	}
	digest := history.Digest(client.Name(), prompt)
	name := "answers/" + digest[:2] + "/" + digest
	if known, err := history.Get[*T](client.Cache, name); err != nil {
		return answer, err
	} else if known != nil {
		return *known, nil
	}
	answer, err = AskAfresh[T](ctx, client, q)
	if err != nil {
		return answer, err
	}
	return answer, history.Put(client.Cache, name, answer)
}

// AskAfresh is Ask without the cache. A reply that cannot be decoded is asked for once more.
func AskAfresh[T any](ctx context.Context, m Model, q Question) (answer T, err error) {
	prompt, err := q.prompt()
	if err != nil {
		return answer, err
	}
	for range 2 {
		reply, failure := m.Complete(ctx, prompt)
		if failure != nil {
			return answer, failure
		}
		answer, err = decode[T](reply, q.Key)
		if err == nil {
			return answer, nil
		}
		prompt += "\nYour last reply could not be used (" + text.Line(err.Error(), 200) +
			"). Reply with the JSON alone.\n"
	}
	return answer, fact.Error("{1}: {2}; try another model", ErrUnreadable, err)
}

// maxStarts bounds the places in a reply where its object is looked for.
const maxStarts = 50

// decode finds the object with that key in a reply, whatever prose or fence stands around it.
func decode[T any](reply, key string) (answer T, err error) {
	rest := redact.Text(reply)
	for range maxStarts {
		start := strings.IndexByte(rest, '{')
		if start < 0 {
			break
		}
		var fields map[string]json.RawMessage
		if json.NewDecoder(strings.NewReader(rest[start:])).Decode(&fields) == nil && fields[key] != nil {
			err := json.NewDecoder(strings.NewReader(rest[start:])).Decode(&answer)
			return answer, err
		}
		rest = rest[start+1:]
	}
	return answer, fact.Error("it holds no object with the field {1}", fact.Quoted(key))
}
