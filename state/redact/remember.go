package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// CopiedRule names a finding that is a value given to Remember.
const CopiedRule = "value from a copied file" //fact:verbatim a rule's name

// wordLength is the length below which a remembered value counts only as a whole word.
const wordLength = 12

// remembered holds the values given to Remember, in every spelling.
var remembered = struct {
	sync.RWMutex
	seen      map[string]bool
	spellings []string
	index     keywords
}{seen: map[string]bool{}}

// Remember makes values secrets for the rest of this process, wherever they stand.
func Remember(values ...string) {
	remembered.Lock()
	defer remembered.Unlock()
	for _, value := range values {
		if len(value) < minValue || strings.Contains(Mark, value) || strings.Contains(value, Mark) {
			continue
		}
		for _, spelling := range spellings(value) {
			if !remembered.seen[spelling] {
				remembered.seen[spelling] = true
				remembered.index.add(spelling, len(remembered.spellings))
				remembered.spellings = append(remembered.spellings, spelling)
			}
		}
	}
}

// spellings gives the forms in which programs print a value: plain, in a string, in an address and in Base64.
func spellings(value string) []string {
	inJSON, _ := json.Marshal(value) // a string always encodes
	quoted := strconv.Quote(value)
	return []string{
		value,
		quoted[1 : len(quoted)-1],
		string(inJSON[1 : len(inJSON)-1]),
		url.QueryEscape(value),
		url.PathEscape(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)),
	}
}

func rememberedSecrets(s string) []span {
	remembered.RLock()
	defer remembered.RUnlock()
	if len(remembered.spellings) == 0 {
		return nil
	}
	var spans []span
	remembered.index.each(s, func(i, start int) {
		value := remembered.spellings[i]
		end := start + len(value)
		if s[start:end] == value && (len(value) >= wordLength || looksGenerated(value) || standsAlone(s, start, end)) {
			spans = append(spans, span{start, end, CopiedRule})
		}
	})
	return spans
}

// standsAlone reports whether s[start:end] is not part of a longer word. The letter of an escape such as \n, or of
// an option such as -p, does not make one.
func standsAlone(s string, start, end int) bool {
	opens := start == 0 || !isAlnum(s[start-1]) || start > 1 && (s[start-2] == '\\' || s[start-2] == '-')
	return opens && (end == len(s) || !isAlnum(s[end]))
}
