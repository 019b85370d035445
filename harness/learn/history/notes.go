package history

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// maxNotes is the size of the largest file of notes that is read.
const maxNotes = 8 << 20

var (
	datePattern = text.LazyRegexp(`(20\d\d)[-_/.年](\d\d?)[-_/.月](\d\d?)|(20\d\d)(\d\d)(\d\d)`)
	// itemPattern matches a bullet or number, a checkbox and a time of day.
	itemPattern = text.LazyRegexp(
		`^(?:[-*+]\s+|[•·－＊]\s*|\d+[.)]\s+|\d+[、）]\s*)?(?:\[[ xX]\]\s*)?(?:\[?\d\d?[:：]\d\d\]?\s+(?:[-–—]\s+)?)?`,
	)
	headingPattern = text.LazyRegexp(`^[#＃]{1,6}\s*`)
)

func (im *importer) readNotes(_ context.Context, f file) (bookmark, error) {
	var mark bookmark
	if f.End > maxNotes {
		return mark, fact.Error("{1} is larger than {2} MiB, so it was left out; split it by day", f.Path, maxNotes>>20)
	}
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return mark, err
	}
	// The whole text is redacted at once, as a secret can span lines.
	clean := redact.Learn(withoutRoot(strings.Map(plainSpace, text.Plain(text.Decode(data))), im.checkouts[0], ""))
	for _, r := range parseNotes(filepath.Base(f.Path), clean) {
		shard := day(r.When)
		if r.When.IsZero() {
			r.When, shard = f.Modified.UTC(), undated
		}
		if im.inWindow(r.When, &mark) {
			if err := im.add(r, shard); err != nil {
				return mark, err
			}
		}
	}
	return mark, nil
}

// plainSpace turns the no-break and wide spaces of pasted or Chinese text into ordinary ones.
func plainSpace(r rune) rune {
	if r >= 0x80 && unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}

// notes reads free-form Markdown line by line. Each day is one conversation.
type notes struct {
	name, section, topic string
	date                 time.Time
	records              []Record
	// isSession marks a saved conversation, in which a turn goes on until the next one.
	isSession, pastHeader bool
	// answering says that the last turn in the user's role was a person's.
	answering bool
}

func parseNotes(name, content string) []Record {
	n := &notes{name: name, date: dateIn(name), isSession: strings.HasPrefix(content, "# Session: ")}
	lines := strings.Split(content, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		_, _, isTurn := cutSpeaker(lines[i])
		switch {
		case isTurn:
			i += n.turn(lines[i:]) - 1
		case n.isSession && !n.pastHeader: // the header, with the session's ids
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			end := i + 1
			for end < len(lines) && !strings.HasPrefix(strings.TrimSpace(lines[end]), line[:3]) {
				end++
			}
			n.codeBlock(strings.ToLower(strings.Trim(line, "`~ ")), lines[i+1:end])
			i = end
		case headingPattern().MatchString(line):
			n.heading(strings.TrimRight(headingPattern().ReplaceAllString(line, ""), "# "))
		case i+1 < len(lines) && isUnderlined(line, lines[i+1]):
			section := n.section
			n.heading(cells(line))
			if strings.Contains(line, "|") {
				n.section = section // the head of a table is the topic of its rows only
			}
		case line == "":
			n.topic = n.section
		case strings.HasPrefix(line, ">"): // quoted from elsewhere
		default:
			for i+1 < len(lines) && continues(line, lines[i+1]) && len(line) < maxMessage {
				i++
				line += " " + strings.TrimSpace(lines[i])
			}
			n.item(line)
		}
	}
	seen := map[string]int{}
	for i := range n.records {
		r := &n.records[i]
		name := Digest(r.Conversation, string(r.Kind), r.Text)
		seen[name]++
		r.ID = Digest(name, strconv.Itoa(seen[name]))
	}
	return n.records
}

// dateIn gives the last second of the day that s names, or the zero time.
func dateIn(s string) time.Time {
	m := datePattern().FindStringSubmatch(width.Fold.String(s))
	if m == nil {
		return time.Time{}
	}
	date, err := time.Parse("2006 1 2", m[1]+m[4]+" "+m[2]+m[5]+" "+m[3]+m[6])
	if err != nil {
		return time.Time{}
	}
	return date.Add(24*time.Hour - time.Second)
}

func (n *notes) heading(title string) {
	n.section = text.Line(title, 120)
	n.topic = n.section
	// In a file that is named for its day, a date in a heading is only a topic.
	date := dateIn(title)
	if !date.IsZero() && dateIn(n.name).IsZero() {
		n.date = date
	}
}

func isRule(line string) bool {
	return strings.Trim(line, "-=|: \t") == "" && strings.Count(line, "-")+strings.Count(line, "=") >= 2
}

// isUnderlined reports a heading with a rule below it, or the head of a table.
func isUnderlined(line, next string) bool {
	return line != "" && !isItem(line) && isRule(next) && strings.Contains(next, "|") == strings.Contains(line, "|")
}

func isItem(line string) bool { return itemPattern().FindString(line) != "" }

// continues reports whether next is the rest of a sentence that was wrapped.
func continues(line, next string) bool {
	next = strings.TrimSpace(next)
	return len(line) >= 40 && next != "" && unicode.IsLower(rune(next[0])) && next[0] < 0x80 &&
		!strings.ContainsAny(line[len(line)-1:], ".!?:|") && line[len(line)-1] < 0x80
}

// cells gives a table's row as one line, and any other line as it is.
func cells(line string) string {
	if !strings.HasPrefix(line, "|") {
		return line
	}
	return strings.Join(strings.Fields(strings.Trim(line, "| ")), " ")
}

func (n *notes) item(line string) {
	line = cells(line)
	line = strings.TrimSpace(line[len(itemPattern().FindString(line)):])
	if strings.IndexFunc(line, unicode.IsLetter) < 0 || transcript.IsOpenClawPrompt(line) {
		return
	}
	if _, _, isTurn := cutSpeaker(line); isTurn {
		n.turn([]string{line})
		return
	}
	n.add(Record{Kind: Noted, Text: text.Head(strings.ReplaceAll(line, "**", ""), maxMessage)})
	n.inlineCommands(line)
}

func (n *notes) add(r Record) {
	r.Source, r.When, r.Topic, r.Place = Markdown, n.date, n.topic, n.firstPlace()+int64(len(n.records))
	r.Conversation = Digest(string(Markdown), day(n.date))
	if n.date.IsZero() {
		r.Conversation = Digest(string(Markdown), n.name)
	}
	n.records = append(n.records, r)
}

// firstPlace keeps the records of one file together among the other files of its day.
func (n *notes) firstPlace() int64 { return int64(crc32.ChecksumIEEE([]byte(n.name))) << 24 }
