package protect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// manifest reads the top level of a JSON object. What is not one has no entries.
func manifest(document string) (entries map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(text.Decode([]byte(document))), &entries)
	return entries
}

// canonical drops the layout and the order of keys, which package managers rewrite.
func canonical(value json.RawMessage) []byte {
	if entries := manifest(string(value)); entries != nil {
		value, _ = json.Marshal(entries)
	}
	value, _ = json.Marshal(value)
	return value
}

// member is a key of a JSON object with its value, and its source from the comma before it.
type member struct{ key, source string }

// members splits a JSON object, and keeps its layout, which a formatter among the checks may look at.
func members(document string) (found []member, closing string) {
	decoder := json.NewDecoder(strings.NewReader(document))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, "}\n"
	}
	start := decoder.InputOffset()
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			return nil, "}\n"
		}
		key, _ := token.(string)
		source := document[start:decoder.InputOffset()]
		if len(found) > 0 {
			_, source, _ = strings.Cut(source, ",")
		}
		found, start = append(found, member{key, source}), decoder.InputOffset()
	}
	return found, document[start:]
}

// graftMembers treats these keys of a JSON object as the checks' part.
func graftMembers(keys []string) grafter {
	return func(code, checks string) (string, bool) {
		has, wants := manifest(code), manifest(checks)
		same := func(key string) bool { return bytes.Equal(canonical(has[key]), canonical(wants[key])) }
		differing := slices.DeleteFunc(slices.Clone(keys), same)
		if len(differing) == 0 {
			return code, false
		}
		ours, closing := members(code)
		theirs, _ := members(checks)
		theirs = slices.DeleteFunc(theirs, func(m member) bool { return !slices.Contains(differing, m.key) })
		var sources []string
		for _, m := range ours {
			if !slices.Contains(differing, m.key) {
				sources = append(sources, m.source)
			} else if at := slices.IndexFunc(theirs, func(other member) bool { return other.key == m.key }); at >= 0 {
				sources = append(sources, theirs[at].source)
				theirs = slices.Delete(theirs, at, at+1)
			}
		}
		for _, m := range theirs {
			sources = append(sources, m.source)
		}
		return "{" + strings.Join(sources, ",") + closing, true
	}
}
