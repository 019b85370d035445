package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

const (
	requestTimeout = 30 * time.Second
	maxAttempts    = 4
	maxWait        = 90 * time.Second // for one rate limit; a longer one is reported instead
	maxResponse    = 32 << 20
)

// transport alone holds the token. The client libraries get none, so no redirect or link in an
// answer can carry it to another origin. It also gives the three hosts one way to wait and to fail.
type transport struct {
	origin, token string
	next          http.RoundTripper
	cache         cache
}

// statusError is a host's refusal.
type statusError struct {
	code    int
	message string
	until   time.Time // set if it is a rate limit
}

func (e *statusError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *statusError) Words() *fact.Fact {
	if e.message == "" {
		return fact.Of("HTTP {1}", e.code)
	}
	return fact.Of("HTTP {1}: {2}", e.code, fact.Verbatim(e.message))
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var sent []byte
	if req.Body != nil {
		var err error
		sent, err = io.ReadAll(req.Body)
		req.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	for attempt := 1; ; attempt++ {
		resp, body, err := t.once(req, sent)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode < 400 {
			return resp, nil
		}
		refusal := &statusError{code: resp.StatusCode, message: t.messageOf(body), until: limitedUntil(resp, body)}
		wait := time.Duration(attempt) * time.Second
		if !refusal.until.IsZero() {
			wait = time.Until(refusal.until)
		} else if resp.StatusCode < 500 || req.Method == http.MethodPost { // A repeated POST could open two.
			return nil, refusal
		}
		if attempt == maxAttempts || wait > maxWait {
			return nil, refusal
		}
		select {
		case <-time.After(wait):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	}
}

// once sends one request and reads its whole answer, within the limits of time and size.
func (t *transport) once(req *http.Request, sent []byte) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	out := req.Clone(ctx)
	out.Body, out.ContentLength = nil, int64(len(sent))
	if len(sent) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(sent))
	}
	out.Header.Set("User-Agent", "autosure")
	if origin(out.URL) == t.origin {
		out.Header.Set("Authorization", "Bearer "+t.token)
	}
	known := t.cache.condition(out)
	resp, err := t.next.RoundTrip(out)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	whole := *resp
	if known != nil && resp.StatusCode == http.StatusNotModified {
		whole.StatusCode, whole.Header, body = http.StatusOK, known.header.Clone(), known.body
	} else if err == nil {
		t.cache.keep(out, resp, body)
	}
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, body, err
}

// exchange makes a request that the libraries have no call for, and follows redirects.
func exchange(
	ctx context.Context, web *http.Client, method string, address *url.URL, body []byte,
) (answer []byte, contentType string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	resp, err := web.Do(req)
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(resp.Body)
	return answer, resp.Header.Get("Content-Type"), err
}

// limitedUntil gives when a rate limit ends, or the zero time for any other refusal.
func limitedUntil(resp *http.Response, body []byte) time.Time {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return time.Time{}
	}
	h := resp.Header
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return at
	}
	if cmp.Or(h.Get("X-RateLimit-Remaining"), h.Get("RateLimit-Remaining")) == "0" {
		at, err := strconv.ParseInt(cmp.Or(h.Get("X-RateLimit-Reset"), h.Get("RateLimit-Reset")), 10, 64)
		if err == nil {
			return time.Unix(at+1, 0) // The header drops the fraction of a second.
		}
	}
	if resp.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit")) {
		return time.Now().Add(time.Minute)
	}
	return time.Time{}
}

// messageOf gives the host's own words for a refusal, on one line and without the token.
func (t *transport) messageOf(body []byte) string {
	var answer struct{ Message, Error, Errors json.RawMessage }
	if json.Unmarshal(body, &answer) != nil {
		return ""
	}
	var words []string
	for _, part := range []json.RawMessage{answer.Message, answer.Error, answer.Errors} {
		if word := strings.Trim(string(part), `"[]`); word != "" && word != "null" {
			words = append(words, word)
		}
	}
	return text.Line(strings.ReplaceAll(strings.Join(words, " "), t.token, "[token]"), 300)
}
