package cognition

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// maxTyped is the length, in bytes, beyond which a message may hold pasted text or a task's own terms.
const maxTyped = 400

var (
	// forGood announces a rule, and is no part of it. 以后 also means "later", so it takes an obligation.
	forGood = words.Pattern(`(?i)^(?:please )?(?:from now on|你?(?:从现在(?:开始|起)|从今(?:以后|往后)|今后))[,:]? *|` +
		`(?:^|^.*,)你?以后(?P<rule>(?:[^再].*)?(?:都|一律|不要|必须))|,? from now on$`)
	// absolute is an order with no exception, if its second word is a verb in the imperative.
	absolute = words.Pattern(`(?i)^(?:please )?(?:always|never) (\pL+) \S`)
	// noImperative is what else follows those words: a verb's other forms, an article, or an idiom.
	noImperative = words.Pattern(`(?i)^(?:\pL+[^e]ed|\pL{3,}ing|\pL+[^s]s|[bs]een|had|heard|got|knew|saw|thought|` +
		`the|an?|mind|good)$`)
	// chineseStop ends a sentence although no space follows.
	chineseStop = words.Pattern(`\p{Han}[!?;]+`)
	politeness  = words.Pattern(`(?i)^please `)
	// attribution opens a note of what the person said.
	attribution = words.Pattern(`(?i)^(?:(?:the )?(?:user|owner) (?:said|asked)(?: that)?[:,]?|` +
		`(?:用户[^:,]{0,8}(?:说|要求|规则)|[^:,]{1,12}明确要求)(?:\([^)]*\))?[:,]?) *"?`)
	// pointing is a word that needs the conversation to be understood.
	pointing = words.Pattern(`(?i)\b(?:this|that|these|those|it|them|here)\b|[这那][个样种里些]`)
)

// Plain finds the rules that take no model to recognise: the person gives them outright, in a short message.
// Of two that contradict each other, or of which one contains the other, the later counts.
func Plain(records []history.Record) []Candidate {
	var candidates []Candidate
	for _, r := range slices.SortedStableFunc(slices.Values(records), history.Compare) {
		for _, sentence := range statements(ownWords(r)) {
			rule, ok := ruleIn(sentence)
			if !ok {
				continue
			}
			c, now := Candidate{Text: rule, plain: true}, meaningOf(rule)
			candidates = slices.DeleteFunc(candidates, func(earlier Candidate) bool {
				then := meaningOf(earlier.Text)
				repeated := now.saidBy(then) || then.saidBy(now)
				if repeated {
					c.Support = append(c.Support, earlier.Support...)
				}
				return repeated || now.isAbout(then) && then.isAbout(now)
			})
			point := reading.Point{Text: rule, Quote: sentence, ID: r.ID, Record: r}
			c.Support = append(c.Support, reading.Rule{Point: point, About: reading.AboutWork, Lasting: true})
			candidates = append(candidates, c)
		}
	}
	return candidates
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

// statements splits a message into sentences, and leaves out the questions.
func statements(message string) []string {
	var all []string
	message = chineseStop().ReplaceAllString(strings.ReplaceAll(message, "｡", "。"), "$0 ")
	for line := range strings.Lines(message) {
		start := 0
		for _, end := range append(boundary().FindAllStringIndex(line, -1), []int{len(line), len(line)}) {
			if !strings.Contains(line[end[0]:end[1]], "?") {
				all = append(all, strings.TrimSpace(line[start:end[0]]))
			}
			start = end[1]
		}
	}
	return all
}

func ruleIn(sentence string) (string, bool) {
	rule := strings.TrimSpace(forGood().ReplaceAllString(sentence, "$rule"))
	if rule == sentence && !isOrder(rule) ||
		pointing().MatchString(rule) || redact.Altered(rule) || len(meaningOf(rule).words) == 0 {
		return "", false
	}
	rule = politeness().ReplaceAllString(rule, "")
	if text.Chinese(rule) {
		return strings.ReplaceAll(rule, ",", "，") + "。", true
	}
	first, size := utf8.DecodeRuneInString(rule)
	return string(unicode.ToUpper(first)) + rule[size:] + ".", true
}

func isOrder(sentence string) bool {
	opening := absolute().FindStringSubmatch(sentence)
	return opening != nil && !noImperative().MatchString(opening[1])
}
