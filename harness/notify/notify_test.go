package notify_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/state/config"
)

func TestMain(m *testing.M) {
	notify.Main()
	os.Exit(m.Run())
}

func options(t *testing.T, target config.Notify) notify.Options {
	return notify.Options{Notify: target, Root: t.TempDir(), Spool: t.TempDir(), DedupeTTL: time.Hour}
}

// send is one process's life. The flush makes up for a machine too busy to deliver within Close.
func send(t *testing.T, o notify.Options, messages ...notify.Message) {
	n := notify.New(o)
	for _, m := range messages {
		n.Send(m)
	}
	n.Close()
	_ = notify.Flush(t.Context(), o)
}

func read(o notify.Options, name string) string {
	data, _ := os.ReadFile(filepath.Join(o.Root, name))
	return string(data)
}

func TestEachServiceGetsItsOwnFormatAndNoMention(t *testing.T) {
	bodies := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		plain := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", "\u200b", "·").Replace(string(body))
		bodies <- r.Method + " " + r.Header.Get("Content-Type") + " " + plain
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/services/T/B/x": `application/json {"text":"@·all &lt;·!here&gt;",` +
			`"mrkdwn":false,"unfurl_links":false}`,
		"/api/webhooks/1/x":           `application/json {"content":"@·all <·!here>","allowed_mentions":{"parse":[]}}`,
		"/cgi-bin/webhook/send?key=x": `application/json {"msgtype":"text","text":{"content":"@·all <·!here>"}}`,
		"/topic#ntfy":                 `text/plain; charset=utf-8 @·all <·!here>`,
		"/mine": `application/json {"event":"finish","run":"r","text":"@·all <·!here>",` +
			`"content":"@·all <·!here>","allowed_mentions":{"parse":[]}}`,
	} {
		send(t, options(t, config.Notify{Webhook: server.URL + path}),
			notify.Message{Event: "finish", Run: "r", Text: "@all <!here>"})
		if got := <-bodies; got != "POST "+want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestTheCommandGetsRedactedTextOnceOnStdin(t *testing.T) {
	o := options(t, config.Notify{Command: `{ printf '%s ' "$AUTOSURE_EVENT"; cat; } >>got`})
	secret := "ghp_" + "Zx8Qm2Lk9Pw4Rt7Yv1Bn6Cs3Df5Gh0Jk8Aa2"
	failure := notify.Message{Event: "block", Text: "$(touch ran) " + secret, Key: "k"}
	send(t, o, failure, failure, notify.Message{Event: "finish", Text: "a"})
	send(t, o, failure)
	if got := read(o, "got"); got != "block $(touch ran) [REDACTED]\nfinish a\n" {
		t.Errorf("got %q", got)
	}
	o.DedupeTTL = 0
	send(t, o, failure)
	if strings.Count(read(o, "got"), "block") != 2 {
		t.Error("not sent again after dedupe_ttl")
	}
}

func TestMessagesOutlastAChannelThatIsDown(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"outage":   func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"wecom":    func(w http.ResponseWriter) { _, _ = io.WriteString(w, `{"errcode":45009}`) },
		"redirect": func(w http.ResponseWriter) { w.Header().Set("Location", "/"); w.WriteHeader(http.StatusFound) },
	} {
		var up atomic.Bool
		bodies := make(chan string, 10)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); up.Load() {
				bodies <- string(body)
			} else {
				refuse(w)
			}
		}))
		o := options(t, config.Notify{Webhook: server.URL + "/hidden#ntfy", Command: "cat >>got"})
		send(t, o, notify.Message{Text: "first"}, notify.Message{Text: "second"})
		log := read(o, ".autosure/recovery.log")
		if notify.Undelivered(o) != 2 || !strings.Contains(log, "first") || !strings.Contains(log, "second") ||
			strings.Contains(log, "hidden") {
			t.Errorf("%s: %d undelivered, log %q", name, notify.Undelivered(o), log)
		}
		up.Store(true)
		send(t, o)
		got := <-bodies + <-bodies
		if got != "firstsecond" || notify.Undelivered(o) != 0 || read(o, "got") != "first\nsecond\n" {
			t.Errorf("%s: delivered %q, and by the command %q", name, got, read(o, "got"))
		}
		server.Close()
	}
}

func TestASlowChannelHoldsNothingUpAndStillGetsEachMessageOnce(t *testing.T) {
	t.Parallel()
	o := options(t, config.Notify{Command: "until [ -e go ]; do sleep 0.05; done; cat >>got"})
	n := notify.New(o)
	n.Send(notify.Message{Text: "first"})
	n.Send(notify.Message{Text: "second"})
	n.Close()
	log := read(o, ".autosure/recovery.log")
	if notify.Undelivered(o) != 2 || !strings.Contains(log, "first") || !strings.Contains(log, "second") {
		t.Errorf("log %q", log)
	}
	if err := os.WriteFile(filepath.Join(o.Root, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); notify.Undelivered(o) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if got := read(o, "got"); got != "first\nsecond\n" {
		t.Errorf("delivered %q", got)
	}
}
