package numbers

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

var (
	benchmarkLine = text.LazyRegexp(`^(Benchmark\S*?)(?:-\d+)?\s+\d+\s+(\S+\s+\S+.*)$`)
	// trailingName finds the words that end just before a number, with the sign that binds them to it.
	trailingName = text.LazyRegexp(`(\pL[\pL\pN_./@%-]*(?: (?:\pL[\pL\pN_./@%-]*|\([^()]{1,20}\))){0,5})["']?\s*([:=]?)\s*["'$€£¥]?$`)
)

// scan finds every number in the output. Those of one name are in order.
func scan(output string) []reading {
	all, output := cutReports(output)
	// Text that only looks like JSON is read twice, so long tries are limited to keep the time linear.
	for tries := 20; output != ""; {
		line, rest, _ := strings.Cut(output, "\n")
		line = strings.TrimSpace(line)
		if tries > 0 && (strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[")) {
			source := strings.NewReader(output)
			if found, after, ok := scanJSON(source, output); ok {
				all, output = append(all, found...), after
				continue
			}
			if len(output)-source.Len() > 2*len(line)+4096 {
				tries--
			}
		}
		all, output = append(all, scanLine(line)...), rest
	}
	return all
}

func scanLine(line string) []reading {
	if strings.HasPrefix(line, "Benchmark") {
		if match := benchmarkLine().FindStringSubmatch(line); match != nil {
			return scanBenchmark(match[1], strings.Fields(match[2]))
		}
	}
	rest, isDeclared := strings.CutPrefix(line, "METRIC ")
	if q, after, ok := cutQuantity(strings.TrimLeft(rest, " $€£¥")); ok && strings.TrimSpace(after) == "" {
		if isDeclared {
			return []reading{{bareName, declared, q}}
		}
		return []reading{{bareName, labelled, q}}
	}
	found := scanPairs(rest)
	if isDeclared {
		for i := range found {
			found[i].rank = declared
		}
		// An unset shell variable must not let an earlier line stand in for this one.
		if name, empty := strings.CutSuffix(rest[strings.LastIndex(rest, " ")+1:], "="); empty {
			found = append(found, reading{name, declared, quantity{word: true}})
		}
	}
	return found
}

func scanBenchmark(name string, fields []string) []reading {
	var found []reading
	for ; len(fields) >= 2; fields = fields[2:] {
		if q, _, ok := cutQuantity(fields[0]); ok {
			q.unit = fields[1]
			found = append(found, reading{name + "." + q.unit, benchmark, q})
		}
	}
	return found
}

// scanPairs names each number of a line after the words before it.
func scanPairs(line string) []reading {
	var found []reading
	for at, previous := 0, ' '; at < len(line); {
		r, size := utf8.DecodeRuneInString(line[at:])
		if startsNumber(previous, r) {
			if q, rest, ok := cutQuantity(line[at:]); ok {
				read := reading{bareName, inProse, q}
				if match := trailingName().FindStringSubmatch(line[max(0, at-160):at]); match != nil {
					read.name = strings.TrimRight(match[1], ".")
					if match[2] != "" {
						read.rank = labelled
					}
				}
				// "INF" and "none" are everyday words, and only values where a name points at them.
				if read.rank == labelled || !q.word {
					found = append(found, read)
					line, at, previous = rest, 0, '0'
					continue
				}
			}
		}
		at, previous = at+size, r
	}
	return found
}

func startsNumber(previous, r rune) bool {
	boundary := unicode.IsSpace(previous) || strings.ContainsRune(`:="'($€£¥|`, previous)
	return boundary && strings.ContainsRune("0123456789+-−.nNiI", r)
}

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
			found = walkJSON(decoder, strings.TrimPrefix(path[max(0, len(path)-200):]+"."+name, "."), found)
		}
		_, _ = decoder.Token()
	case json.Number:
		value = token.String()
	case string:
		value = token
	case nil:
		value = "null"
	}
	if q, rest, ok := cutQuantity(value); ok && rest == "" {
		found = append(found, reading{path, labelled, q})
	}
	return found
}
