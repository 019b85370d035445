package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A password is named as one the first time, and from then on just used. So the secrets that history has given away
// are removed wherever they stand as a word. Only their digests are held, which can be kept for the next import.

var learned = struct {
	sync.RWMutex
	digests map[string]bool
}{digests: map[string]bool{}}

// Learn is History, and makes History remove the secrets in s from any text, for the rest of this process.
func Learn(s string) string {
	return history(s, func(secret string) {
		for start, end := range words(secret) {
			if digest, ok := digestOf(secret[start:end]); ok {
				Recall(digest)
			}
		}
	})
}

// Learned gives the digests of the secrets that Learn and Recall were given, sorted.
func Learned() []string {
	learned.RLock()
	defer learned.RUnlock()
	return slices.Sorted(maps.Keys(learned.digests))
}

// Recall takes up what Learned gave in another process.
func Recall(digests ...string) {
	learned.Lock()
	defer learned.Unlock()
	for _, digest := range digests {
		learned.digests[digest] = true
	}
}

// digestOf refuses a word that ordinary text could hold too: a password can be "test" or "8080". Symbols at either
// end make no difference, as they may be the sentence's.
func digestOf(word string) (digest string, ok bool) {
	if len(word) < minPassword || strings.Contains(word, "/") || strings.Contains(word, Mark) {
		return "", false
	}
	mixed := len(word) > minPassword && hasDigit(word) && !only(word, "0123456789.-")
	if !mixed && !looksLikePassword(word) || saysPassword(word) {
		return "", false
	}
	sum := sha256.Sum256([]byte(strings.Trim(word, symbols)))
	return hex.EncodeToString(sum[:8]), true
}

func repeatedSecrets(s string) []span {
	learned.RLock()
	defer learned.RUnlock()
	if len(learned.digests) == 0 {
		return nil
	}
	var spans []span
	for start, end := range words(s) {
		if digest, ok := digestOf(s[start:end]); ok && learned.digests[digest] {
			spans = append(spans, span{start, end, "repeated"})
		}
	}
	return spans
}
