package model

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
)

const (
	requestTimeout = 10 * time.Minute
	requestTries   = 3
	maxReplyBytes  = 4 << 20
)

// chat is a model behind the OpenAI chat protocol.
type chat struct {
	service
	key    string
	client *openai.Client
}

func newChat(s service, key string, loopbackOnly bool) chat {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	transport := &http.Transport{
		DialContext:       dialer.DialContext,
		Proxy:             http.ProxyFromEnvironment,
		DisableKeepAlives: true,
	}
	if loopbackOnly {
		// A name can resolve to anything, so the address that is really dialled decides.
		transport.Proxy = nil
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			host, _, _ := net.SplitHostPort(address)
			if !loopback(host) {
				return exportRefused(fact.Text(address))
			}
			return nil
		}
	}
	settings := openai.DefaultConfig(key)
	settings.BaseURL = s.address
	settings.HTTPClient = bounded{&http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// A redirect could take history, and the key, to a host that nobody allowed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return chat{s, key, openai.NewClientWithConfig(settings)}
}

// bounded cuts off a reply that never ends.
type bounded struct{ *http.Client }

func (b bounded) Do(request *http.Request) (*http.Response, error) {
	response, err := b.Client.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

func (c chat) Name() string { return c.name + "/" + c.model }

func (c chat) Complete(ctx context.Context, prompt string) (string, error) {
	request := openai.ChatCompletionRequest{
		Model:    c.model,
		Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}},
	}
	for try := 1; ; try++ {
		response, err := c.client.CreateChatCompletion(ctx, request)
		status := httpStatus(err)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err == nil && len(response.Choices) > 0:
			return response.Choices[0].Message.Content, nil
		case err == nil:
			return "", c.explain(fact.Error("the reply holds no message"), 0)
		case try == requestTries || status != http.StatusTooManyRequests && status < http.StatusInternalServerError:
			return "", c.explain(err, status)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try*try) * time.Second):
		}
	}
}

func httpStatus(err error) int {
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return refusal.HTTPStatusCode
	}
	if failure, ok := errors.AsType[*openai.RequestError](err); ok {
		return failure.HTTPStatusCode
	}
	return 0
}

// explain tells a model that is unusable as configured from one that may work later.
func (c chat) explain(err error, status int) error {
	detail := fact.OfError(err)
	if c.key != "" {
		detail = detail.WithTexts(func(said string) string { return strings.ReplaceAll(said, c.key, redact.Mark) })
	}
	message := fact.Of("{1} did not answer: {2}", c.Name(), state.Within(detail, state.Brief, 300))
	failure, network := errors.AsType[*net.OpError](err)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fault.Usage("{1}; check {2}", message, c.keyVariable)
	case status == http.StatusNotFound && c.name == "openclaw":
		return fault.Usage("{1}; switch on the gateway's chat completions endpoint", message)
	case network && failure.Op == "dial",
		status >= http.StatusMultipleChoices && status < http.StatusInternalServerError &&
			status != http.StatusTooManyRequests:
		return fault.Usage("{1}; check the address, and name a model that it serves with --model", message)
	}
	return fact.Error("{1}; try again later", message)
}
