package host

import (
	"net/http"
	"strings"
	"sync"
)

const maxCached = 16 << 20

// cache makes a repeated request conditional. GitHub does not count an unchanged answer against the rate limit.
type cache struct {
	mu      sync.Mutex
	answers map[string]*cachedAnswer
	size    int
}

type cachedAnswer struct {
	header http.Header
	body   []byte
}

// condition gives the earlier answer to a request, if there is one, and asks only for a different one.
func (c *cache) condition(req *http.Request) *cachedAnswer {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.answers[req.URL.String()]
	if known == nil || req.Method != http.MethodGet {
		return nil
	}
	req.Header.Set("If-None-Match", known.header.Get("ETag"))
	return known
}

func (c *cache) keep(req *http.Request, resp *http.Response, body []byte) {
	tagged := resp.Header.Get("ETag") != "" && strings.Contains(resp.Header.Get("Content-Type"), "json")
	if req.Method != http.MethodGet || resp.StatusCode != http.StatusOK || !tagged {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil || c.size+len(body) > maxCached {
		c.answers, c.size = map[string]*cachedAnswer{}, 0
	}
	c.answers[req.URL.String()] = &cachedAnswer{resp.Header.Clone(), body}
	c.size += len(body)
}
