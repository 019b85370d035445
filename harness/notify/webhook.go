package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// unmention breaks what chat services read as a mention: @name, <@id>, <!channel> and <#room>.
func unmention(s string) string {
	return text.Head(strings.NewReplacer("@", "@\u200b", "<!", "<\u200b!", "<#", "<\u200b#").Replace(s), 2000)
}

// service tells the format from the address. A fragment such as #ntfy names it for a self-hosted one.
func service(address *url.URL) string {
	switch host := address.Hostname(); {
	case slices.Contains([]string{"slack", "discord", "wecom", "ntfy"}, address.Fragment):
		return address.Fragment
	case strings.HasSuffix(host, "slack.com") || strings.HasPrefix(address.Path, "/services/") ||
		strings.HasSuffix(address.Path, "/slack"):
		return "slack"
	case strings.HasPrefix(address.Path, "/api/") && strings.Contains(address.Path, "/webhooks/"):
		return "discord"
	case strings.HasSuffix(address.Path, "/cgi-bin/webhook/send"):
		return "wecom"
	case strings.Contains(host, "ntfy"):
		return "ntfy"
	}
	return ""
}

type slackBody struct {
	Text   string `json:"text"`
	Markup bool   `json:"mrkdwn"`
	Unfurl bool   `json:"unfurl_links"`
}

type discordBody struct {
	Content  string `json:"content"`
	Mentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

type wecomBody struct {
	Type string            `json:"msgtype"`
	Text map[string]string `json:"text"`
}

// genericBody suits any receiver that reads Slack's field or Discord's.
type genericBody struct {
	Message
	discordBody
}

func encode(service string, m Message) (body []byte, contentType string, err error) {
	m.Text = unmention(m.Text)
	switch service {
	case "ntfy":
		return []byte(m.Text), "text/plain; charset=utf-8", nil
	case "slack":
		escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Text)
		body, err = json.Marshal(slackBody{Text: escaped})
	case "discord":
		body, err = json.Marshal(discordBody{Content: m.Text})
	case "wecom":
		body, err = json.Marshal(wecomBody{Type: "text", Text: map[string]string{"content": m.Text}})
	default:
		body, err = json.Marshal(genericBody{m, discordBody{Content: m.Text}})
	}
	return body, "application/json", err
}

// post never puts the address in an error, because the address is the secret.
func (o Options) post(ctx context.Context, m Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(o.Webhook), nil)
	if err != nil || request.URL.Host == "" {
		return fact.Error("notify.webhook is not an address; write one that starts with https://")
	}
	body, contentType, err := encode(service(request.URL), m)
	if err != nil {
		return err
	}
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	request.Header.Set("Content-Type", contentType)
	// A redirect would turn the POST into a GET that succeeds and delivers nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	// WeCom answers 200 to everything and puts the outcome in the body.
	var answer struct {
		Code int `json:"errcode"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&answer)
	switch code := response.StatusCode; {
	case code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge:
		return fact.Error("{1} with HTTP {2}", errRejected, code)
	case code/100 != 2:
		return fact.Error("HTTP {1}; check notify.webhook", code)
	case answer.Code != 0:
		return fact.Error("WeCom error {1}; check the robot's key", answer.Code)
	}
	return nil
}
