package numbers

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// maxPath keeps the names of deeply nested numbers from growing with the square of the depth.
const maxPath = 200

// scanJSON reads the document that output starts with, and names each number by its path.
func scanJSON(source *strings.Reader, output string) (found []reading, rest string, ok bool) {
	var document json.RawMessage
	decoder := json.NewDecoder(source)
	if decoder.Decode(&document) != nil {
		return nil, "", false
	}
	line, rest, _ := strings.Cut(output[decoder.InputOffset():], "\n")
	if strings.TrimSpace(line) != "" {
		return nil, "", false // "[3] loss: 0.5" is a log line
	}
	decoder = json.NewDecoder(strings.NewReader(string(document)))
	decoder.UseNumber()
	return walkJSON(decoder, "", nil), rest, true
}

// walkJSON consumes one value of a document that is known to be valid, so no token can fail.
func walkJSON(decoder *json.Decoder, path string, found []reading) []reading {
	token, _ := decoder.Token()
	var value string
	switch token := token.(type) {
	case json.Delim:
		for i := 0; decoder.More(); i++ {
			name := strconv.Itoa(i)
			if token == '{' {
				key, _ := decoder.Token()
				name, _ = key.(string)
			}
			found = walkJSON(decoder, strings.TrimPrefix(text.Tail(path, maxPath)+"."+name, "."), found)
		}
		_, _ = decoder.Token()
		return found
	case json.Number:
		value = token.String()
	case string:
		value = token
	case bool:
		value = strconv.FormatBool(token)
	case nil:
		value = "null"
	}
	return append(found, reading{name: path, format: labelled, quantity: wholeQuantity(value)})
}
