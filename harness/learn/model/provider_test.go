package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/autosure/autosure/state/fault"
)

type variables = map[string]string

func choice(provider string, export bool, env variables) Choice {
	c := Choice{AllowExport: export, Getenv: func(name string) string { return env[name] }}
	c.Provider, c.Agent = provider, func(string) (Model, error) { return chat{service: service{name: "agent"}}, nil }
	return c
}

// Select sends nothing, so these addresses are never reached.
func TestSelect(t *testing.T) {
	const base = "SATELLITE_LLM_BASE_URL"
	for _, c := range []struct {
		Choice
		want string
	}{
		{choice("", true, nil), "no model is set up"},
		{choice("", false, variables{base: "http://localhost:1/v1/"}), "compatible http://localhost:1/v1 key="},
		{choice("OpenAI-Compatible", false,
			variables{base: "http://[::1]:1/v1/chat/completions", "OPENAI_API_KEY": "o"}),
			"compatible http://[::1]:1/v1 key=;"},
		{choice("", false, variables{base: "http://127.0.0.1.example.invalid/v1"}), "allow_network_export"},
		{choice("", false, variables{base: "http://localhost@example.invalid/v1"}), "allow_network_export"},
		{choice("", false, variables{base: "localhost:1"}), "no usable address"},
		{choice("", false, variables{"OPENAI_API_KEY": "o"}), "allow_network_export"},
		{choice("", true, variables{"OPENAI_API_KEY": "o", "SATELLITE_LLM_API_KEY": "s"}),
			"openai https://api.openai.com/v1 key=o"},
		{choice("deepseek", true, variables{"OPENAI_API_KEY": "o"}), "set DEEPSEEK_API_KEY"},
		{choice("", false, variables{"DEEPSEEK_API_KEY": "d", "OPENCLAW_GATEWAY_TOKEN": "t"}),
			"openclaw http://127.0.0.1:18789/v1 key=t"},
		{choice("agent", false, nil), "allow_network_export"},
		{choice("agent", true, nil), "agent  key="},
		{choice("gpt", true, nil), `no provider "gpt"`},
	} {
		model, err := c.Select()
		got := fmt.Sprint(err)
		if chosen, ok := model.(chat); ok {
			got = fmt.Sprintf("%s %s key=%s;", chosen.name, chosen.address, chosen.key)
		}
		if !strings.Contains(got, c.want) || err != nil && !fault.IsUsage(err) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func ask(t *testing.T, provider string, handler http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	model, err := choice(provider, false,
		variables{"SATELLITE_LLM_BASE_URL": server.URL + "/v1", "SATELLITE_LLM_API_KEY": "dummy-key"}).Select()
	if err != nil {
		t.Fatal(err)
	}
	return model.Complete(t.Context(), "hello")
}

func TestChatRetriesABusyModel(t *testing.T) {
	var requests atomic.Int32
	reply, err := ask(t, "openclaw", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer dummy-key" ||
			!strings.Contains(string(body), `"openclaw/default"`) {
			t.Errorf("%s %v %s", r.URL, r.Header, body)
		}
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, `{"choices":[{"message":{"content":"hi"}}]}`)
	})
	if reply != "hi" || err != nil || requests.Load() != 2 {
		t.Errorf("%q, %v after %d requests", reply, err, requests.Load())
	}
}

func TestChatFailures(t *testing.T) {
	elsewhere := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }),
	)
	defer elsewhere.Close()
	for _, c := range []struct {
		status int
		body   string
		usage  bool
	}{
		{http.StatusUnauthorized, `{"error":{"message":"bad key dummy-key"}}`, true},
		{http.StatusTemporaryRedirect, "", true},
		{http.StatusOK, `{"choices":[]}`, false},
		{http.StatusOK, `{"choices":[{"message":{"content":"` + strings.Repeat("x", maxReplyBytes) + `"}}]}`, false},
	} {
		_, err := ask(t, "", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if err == nil || strings.Contains(err.Error(), "dummy-key") ||
			c.status != http.StatusTemporaryRedirect && fault.IsUsage(err) != c.usage {
			t.Errorf("%d: %v", c.status, err)
		}
	}
}
