package cognition

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// maxTyped is the length, in bytes, beyond which a message may hold pasted text or a task's own terms.
const maxTyped = 400

const obliged = `(?:都|一律|不要|必须)`

var (
	// forGood announces a rule. 以后 also means "later", so it takes an obligation, and stays in the line. The sentence
	// must have room to say what the obligation is about, since Chinese leaves out what the conversation has said.
	forGood = text.LazyRegexp(
		`(?i)^(?:please )?(?:from now on|你?(?:从现在(?:开始|起)|从今(?:以后|往后)|今后))[,:]? *|` +
			`(?:^|^.*,)你?(?P<rule>以后(?:[^再都].*` + obliged + `|` + obliged + `[^,]{5}))|,? from now on$`)
	// absolute is an order with no exception, if its second word is a verb in the imperative.
	absolute = text.LazyRegexp(`(?i)^(?:please )?(?:always|never) (\pL+) \S`)
	// noImperative is what else follows those words: a verb's other forms, an article, or an idiom.
	noImperative = text.LazyRegexp(`(?i)^(?:\pL+[^e]ed|\pL{3,}ing|\pL+[^s]s|[bs]een|had|heard|got|knew|saw|thought|` +
		`the|an?|mind|good)$`)
	// chineseStop ends a sentence although no space follows.
	chineseStop = text.LazyRegexp(`\p{Han}[!?;]+`)
	politeness  = text.LazyRegexp(`(?i)^please `)
	// attribution opens a note of what the person said.
	attribution = text.LazyRegexp(`(?i)^(?:(?:the )?(?:user|owner) (?:said|asked)(?: that)?[:,]?|` +
		`(?:用户[^:,]{0,8}(?:说|要求|规则)|[^:,]{1,12}明确要求)(?:\([^)]*\))?[:,]?) *"?`)
	// pointing is a word that needs the conversation to be understood.
	pointing = text.LazyRegexp(`(?i)\b(?:this|that|these|those|it|them|here)\b|[这那][个样种里些]`)
	// definite may point at something that the agent has just mentioned.
	definite = text.LazyRegexp(`(?i)\bthe\b`)
	// aboutSpeaker tells what the person will do, and so is no order.
	aboutSpeaker = text.LazyRegexp(`(?i)^I\b|我都`)
)

// Plain finds the rules that take no model to recognise: the person gives them outright, in a short message.
// Of two that contradict each other, or of which one contains the other, the later counts.
func Plain(records []history.Record) []Candidate {
	var candidates []Candidate
	for _, t := range turnsOf(records) {
		for _, point := range t.rules() {
			c, now := Candidate{Text: point.Text, plain: true, edited: t.edited}, meaningOf(point.Text)
			candidates = slices.DeleteFunc(candidates, func(earlier Candidate) bool {
				then := meaningOf(earlier.Text)
				repeated := now.saidBy(then) || then.saidBy(now)
				if repeated {
					c.Support, c.edited = append(c.Support, earlier.Support...), slices.Concat(c.edited, earlier.edited)
				}
				return repeated || now.isAbout(then) && then.isAbout(now)
			})
			c.Support = append(c.Support, reading.Rule{Point: point, About: reading.AboutWork, Lasting: true})
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// turn is a message or a note, with what the conversation shows around it.
type turn struct {
	history.Record
	// answers says that the agent has spoken before it.
	answers bool
	// edited names the files that the agent changed in response.
	edited []string
}

// turnsOf gives the turns, oldest first.
func turnsOf(records []history.Record) []*turn {
	var turns []*turn
	latest, spoken := map[string]*turn{}, map[string]bool{}
	for _, r := range slices.SortedStableFunc(slices.Values(records), history.Compare) {
		switch r.Kind {
		case history.Said, history.Noted:
			latest[r.Conversation] = &turn{Record: r, answers: spoken[r.Conversation]}
			turns = append(turns, latest[r.Conversation])
		case history.Replied:
			spoken[r.Conversation] = true
		case history.Wrote, history.Changed:
			if t, ok := latest[r.Conversation]; ok && !r.Unasked {
				t.edited = append(t.edited, r.Text)
			}
		}
	}
	return turns
}

// rules gives the sentences that say themselves that they hold for good. "Always" and "never" also stress what holds
// for one piece of work, so such an order counts only in a message that has nothing but rules.
func (t *turn) rules() []reading.Point {
	var all, announced []reading.Point
	sentences := statements(ownWords(t.Record))
	for _, sentence := range sentences {
		rule := strings.TrimSpace(forGood().ReplaceAllString(sentence, "$rule"))
		if !standsAlone(rule) {
			continue
		}
		point := reading.Point{Text: asLine(rule), Quote: sentence, ID: t.ID, Record: t.Record}
		switch {
		case forGood().MatchString(sentence):
			all, announced = append(all, point), append(announced, point)
		case isOrder(rule) && (!t.answers || !definite().MatchString(rule)):
			all = append(all, point)
		}
	}
	if len(all) == len(sentences) {
		return all
	}
	return announced
}

// ownWords gives the part of a record that is surely the person's, and not about one run's goal.
func ownWords(r history.Record) string {
	if len(r.Text) > maxTyped || r.Source == history.Journal {
		return ""
	}
	message := width.Fold.String(r.Text)
	said := attribution().FindString(message)
	if r.Kind == history.Noted && said != "" {
		return strings.TrimRight(message[len(said):], `"`)
	}
	if r.Kind != history.Said {
		return ""
	}
	// What follows an empty line, a colon at the end of a line or a quotation mark may be anybody's.
	message, _, _ = strings.Cut(strings.TrimSpace(history.Typed(message)), "\n\n")
	message, _, _ = strings.Cut(message, ":\n")
	i := strings.IndexAny(message, `"“`)
	if i >= 0 {
		message = message[:strings.LastIndexAny(message[:i], ".!\n")+1]
	}
	return message
}

// statements splits a message into sentences. A question is given as an empty one.
func statements(message string) []string {
	var all []string
	message = chineseStop().ReplaceAllString(strings.ReplaceAll(message, "｡", "。"), "$0 ")
	for line := range strings.Lines(message) {
		start := 0
		for _, end := range append(boundary().FindAllStringIndex(line, -1), []int{len(line), len(line)}) {
			sentence := strings.TrimSpace(line[start:end[0]])
			if strings.Contains(line[end[0]:end[1]], "?") {
				all = append(all, "")
			} else if sentence != "" {
				all = append(all, sentence)
			}
			start = end[1]
		}
	}
	return all
}

// standsAlone reports whether an agent can follow the rule without the conversation.
func standsAlone(rule string) bool {
	return !pointing().MatchString(rule) && !aboutSpeaker().MatchString(rule) && !redact.Altered(rule) &&
		len(meaningOf(rule).words) > 0
}

func asLine(rule string) string {
	rule = politeness().ReplaceAllString(rule, "")
	if text.Chinese(rule) {
		return strings.ReplaceAll(rule, ",", "，") + "。"
	}
	first, size := utf8.DecodeRuneInString(rule)
	return string(unicode.ToUpper(first)) + rule[size:] + "."
}

func isOrder(sentence string) bool {
	opening := absolute().FindStringSubmatch(sentence)
	return opening != nil && !noImperative().MatchString(opening[1])
}
