package cognition

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/harness/satellite/history"
	"github.com/autosure/autosure/harness/satellite/history/words"
	"github.com/autosure/autosure/harness/satellite/mine"
	"github.com/autosure/autosure/state/text"
)

const (
	maxEvidence = 20
	// sameGist is the share of one sentence's words that another must have to say the same.
	sameGist = 0.8
)

var (
	tone = words.Pattern(`(?i)\b(?:tone|concise|brief|terse|short(?:er)? (?:answers|replies)|(?:answers|replies|responses) (?:short|brief)|polite|honest\w*|direct|blunt|friendly|formal|casual|` +
		`humou?r|jokes?|emojis?|apologi[sz]\w+|flatter\w*|sycophan\w+|lie|pretend|admit|kind|patient|jargon|filler|(?:reply|answer|respond|speak) (?:to me )?in)\b|` +
		`语气|简洁|简短|礼貌|诚实|坦诚|直接|幽默|表情|道歉|废话|客套|奉承|撒谎|啰嗦|(?:中|英)文(?:回|交流)|回[复答].*(?:中|英)文`)
	persona     = words.Pattern(`(?i)^you(?:'re| are) (?:an?|my)\b|^你是`)
	firstPerson = words.Pattern(`(?i)^(?:i|i'm|my)\b|^我[^们]`)
	politeness  = words.Pattern(`(?i)` + opening + `|,? please$`)
)

// Find gives the updates that history calls for, most certain first. docs holds the present text of
// the documents that exist.
func Find(log *history.Log, docs map[Document]string, rejected []mine.Rejection) []Update {
	var statements []statement
	for _, r := range log.Records {
		statements = append(statements, statementsOf(r)...)
	}
	slices.SortStableFunc(statements, func(a, b statement) int {
		return cmp.Or(b.record.When.Compare(a.record.When), cmp.Compare(b.record.Place, a.record.Place))
	})
	written := writtenIn(docs)
	var updates []Update
	for _, group := range sameThings(statements) {
		update, ok := updateFrom(group)
		if ok && !written.say(group[0].text) && !written.say(update.Text) && mine.HasNewEvidence(rejected, update.Fingerprint, update.Evidence) {
			updates = append(updates, update)
		}
	}
	slices.SortStableFunc(updates, func(a, b Update) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return updates
}

// sameThings groups statements, given newest first, that are about the same thing. Where the person
// changed their mind, only those that agree with the newest stay.
func sameThings(statements []statement) [][]statement {
	gists := make([]words.Set, len(statements))
	for i, s := range statements {
		gists[i] = gist(s.text)
	}
	var groups [][]statement
	for _, alike := range words.Group(gists, 0.6) {
		for len(alike) > 0 {
			newest := alike[0]
			var group []statement
			alike = slices.DeleteFunc(alike, func(i int) bool {
				same := max(gists[i].Within(gists[newest]), gists[newest].Within(gists[i])) >= sameGist
				if same && isNegative(statements[i].text) == isNegative(statements[newest].text) {
					group = append(group, statements[i])
				}
				return same
			})
			groups = append(groups, group)
		}
	}
	return groups
}

func isNegative(sentence string) bool { return negation().MatchString(sentence) }

func updateFrom(group []statement) (Update, bool) {
	var conversations, evidence []string
	// Oldest first, so that a conversation's evidence stays the same as it goes on.
	for _, s := range slices.Backward(group) {
		if !slices.Contains(conversations, s.record.Conversation) {
			conversations, evidence = append(conversations, s.record.Conversation), append(evidence, s.record.ID)
		}
	}
	times := len(conversations)
	best := max(0, slices.IndexFunc(group, func(s statement) bool { return s.lasting }))
	sentence := politeness().ReplaceAllString(group[best].text, "")
	u := Update{Document: route(sentence), Evidence: evidence[max(0, times-maxEvidence):]}
	u.Text = phrase(sentence, u.Document)
	u.Fingerprint = history.Digest(append(slices.Sorted(slices.Values(gist(sentence))), fmt.Sprint(isNegative(sentence)))...)
	// Each further conversation removes two fifths of the doubt that is left.
	doubt := 0.75
	u.Reason = fmt.Sprintf("said in %d separate conversations", times)
	if group[best].lasting {
		doubt = 0.3
		if u.Reason = "stated as something that always holds, and " + u.Reason; times == 1 {
			u.Reason = "stated once, as something that always holds"
		}
	}
	u.Confidence = min(0.99, math.Round(100-100*doubt*math.Pow(0.6, float64(times-1)))/100)
	return u, sentence != "" && (group[best].lasting || times > 1)
}

func route(sentence string) Document {
	switch {
	case aboutAgent().MatchString(sentence), persona().MatchString(sentence):
		return Identity
	case aboutPerson().MatchString(sentence), noteFact().MatchString(sentence), firstPerson().MatchString(sentence):
		return User
	case tone().MatchString(sentence):
		return Soul
	}
	return Agents
}

// phrase makes a sentence read right in a document, where "I" would be the agent.
func phrase(sentence string, document Document) string {
	if document == User {
		sentence = thirdPerson(sentence)
	}
	sentence = text.Line(sentence, 2*maxSentence)
	first, size := utf8.DecodeRuneInString(sentence)
	if text.Chinese(sentence) {
		return strings.ReplaceAll(sentence, ",", "，") + "。"
	}
	return string(unicode.ToUpper(first)) + sentence[size:] + "."
}

func thirdPerson(sentence string) string {
	for _, form := range [][2]string{
		{"my ", "the user's "}, {"call me ", "call the user "}, {"i'm ", "the user is "}, {"i am ", "the user is "}, {"user", "the user"},
		{"i don't ", "the user does not "}, {"i prefer ", "the user prefers "}, {"i like ", "the user likes "}, {"i live ", "the user lives "},
		{"i work ", "the user works "}, {"i use ", "the user uses "}, {"叫我", "称呼用户为"}, {"我", "用户"},
	} {
		if n := len(form[0]); len(sentence) > n && strings.EqualFold(sentence[:n], form[0]) {
			return form[1] + sentence[n:]
		}
	}
	if firstPerson().MatchString(sentence) {
		return "in the user's words: " + sentence
	}
	return sentence
}

// written is what the documents already say, a sentence at a time.
type written []writtenSentence

type writtenSentence struct {
	gist     words.Set
	negative bool
}

func writtenIn(docs map[Document]string) written {
	var w written
	for _, name := range Documents() {
		// A line that starts with a small letter goes on from the one before.
		unwrapped := wrapping().ReplaceAllString(text.Decode([]byte(docs[name])), " $1")
		for line := range strings.Lines(narrow(unwrapped)) {
			for _, sentence := range append(boundary().Split(line, -1), line) {
				w = append(w, writtenSentence{gist(sentence), isNegative(strings.TrimLeft(sentence, "-* "))})
			}
		}
	}
	return w
}

var wrapping = words.Pattern(`\n[ \t]*([a-z])`)

func (w written) say(sentence string) bool {
	about, negative := gist(sentence), isNegative(sentence)
	return slices.ContainsFunc(w, func(s writtenSentence) bool { return s.negative == negative && about.Within(s.gist) >= sameGist })
}
