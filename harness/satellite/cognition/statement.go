package cognition

import (
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/satellite/history"
	"github.com/autosure/autosure/harness/satellite/history/words"
	"github.com/autosure/autosure/state/redact"
)

const (
	maxSentence = 240
	// maxTyped is the length beyond which the middle of a message is taken for pasted text.
	maxTyped = 1200
)

const (
	verbs = `(?:use|run|write|add|keep|make|ask|check|update|put|include|prefer|avoid|reply|answer|respond|speak|be|tell|show|give|start|end|` +
		`commit|format|test|explain|name|sign|cite|mention|list|create|remove|read|say|do|don't|always|never|please)\b`
	opening = `^(?:(?:please|remember to|and|also|oh|ok|okay|btw|by the way|note|rule|important|one more thing)[,:]? +|请|另外[,，]?|对了[,，]?|还有[,，]?)*`
)

var (
	// forGood announces a rule, and is not part of it.
	forGood = words.Pattern(`(?i)` + opening + `(?:from now on|going forward|in (?:the )?future|as a (?:general )?rule|remember(?: that|:|,)|` +
		`从现在(?:开始|起)|从今(?:以后|往后)|以后|今后|往后|记住[,:，：])[,:，：]? *|,? (?:from now on|going forward)\b`)
	standing = words.Pattern(`(?i)` + opening + `(?:(?:(?:you|we) (?:should |must )|make sure (?:to|you) )?(?:always|never|(?:don't|do not) ever) +[a-z]|we (?:always|never) use\b)|` +
		opening + `(?:(?:whenever|every time|each time) (?:you|we|i ask)|(?:before|after) (?:every|each|any))\b[^,]+, *` + verbs + `|` +
		opening + `(?:when (?:you|we|i|\w+ing)|before|after|in|for)\b[^,]+, *(?:please )?(?:always|never)\b|` +
		`^请?你?(?:永远|始终|一律|绝不|绝对不要|任何时候)|一律|永远不要|每次.*(?:都要|必须|都先|要先|都得|记得|不要)`)
	// directive is a correction or preference. Said once, it may be meant for the task at hand only.
	directive = words.Pattern(`(?i)` + opening + `(?:don't|do not|no (?:more )?\w+s\b|stop \w+ing|avoid|use|prefer|keep|be|only|make sure|(?:reply|answer|respond|speak|write) in|` +
		`you (?:should|must)|we (?:always|never)|you are (?:an?|my)|i (?:really )?(?:like|hate|love|dislike|don't like|use|work in)|my (?:role|job|editor|shell) is|` +
		`不要|别|不许|禁止|使?用|记得|必须|务必|回[答复]|你是)|` +
		`(?i:^remember to\b|\bbefore (?:you )?(?:commit|push|merg))|提交之?前`)
	aboutPerson = words.Pattern(`(?i)` + opening + `(?:my (?:name|time ?zone|pronouns|native language|birthday) (?:is|are)\b|call me \S+(?: (?-i:[A-Z])\S+)?(?:,|$)|` +
		`i(?:'m| am) (?:based in|colou?r-?blind|an? (?:\S+ ){0,3}(?:\w+(?:er|ist|or|ian)|student|architect|analyst|lead))\b|i (?:live in|work (?:at|as|for|from)|(?:always |usually )?prefer|(?:always|usually) (?:use|work|write|want))\b|` +
		`我叫[^你]|叫我[^,]{1,4}(?:就[行好]|,|$)|我住在|我的(?:名字|时区|职业|母语)是|我是(?:一[名个位]|.*(?:师|员|生|经理|人)$)|我(?:更|比较)?(?:喜欢|习惯|偏好|不喜欢))`)
	aboutAgent = words.Pattern(`(?i)` + opening + `(?:your (?:name|persona|role|emoji|avatar) is\b|call yourself|you(?:'re| are) (?:called|named)|i(?:'ll| will) call you|你(?:就)?叫|你的(?:名字|角色|身份)[是叫])`)
	// passing marks what is about one moment or one thing in view, and what is a guess or a complaint.
	passing = words.Pattern(`(?i)\b(?:for now|this time|right now|today|tomorrow|just this once|for this|yet|never ?mind|keep going|don't (?:know|worry|think|understand|see|stop)|` +
		`(?:this|that|the (?:first|second|last|other)) (?:one|file|line|function|option|approach|version|task|branch|pr)|prefer (?:this|that|it|the|option)|here$|before$|is (?:missing|wrong|broken|down|flaky)|` +
		`yesterday|last (?:week|night|time)|might|maybe|perhaps|probably|call me (?:back|later|asap)|` +
		`^(?:always|never) (?:the|an?|used|tried|seen|saw|heard|been|had|knew|thought|got|gets|works|worked|fails|happens|happened))\b|` +
		`第[一二三]个|可能|也许|或许|以后再|我是[说想]|这次|暂时|今天|明天|先不|再说|这个|那个|什么|怎么|吗`)

	// noteAttribution opens a note of what the person said, and noteFact one of what they are like.
	noteAttribution = words.Pattern(`(?i)^(?:(?:the )?(?:user|owner|human) *(?:(?:said|says|told me|reminded me|asked(?: me)?|insisted|corrected me)(?: again)?(?: that| to)?[:,]?|[:|])|` +
		`(?:用户|主人|老板)(?:再次|又)?(?:(?:说|要求|强调|提醒我?|告诉我|希望)[:,|]?|[:|])) *`)
	noteFact = words.Pattern(`(?i)^(?:the )?user(?:'s (?:name|time ?zone) is| (?:prefers|likes|dislikes|lives in|works (?:at|as)|is an?|is based in))\b|^用户(?:更|不)?(?:喜欢|偏好|习惯|住在|的(?:名字|时区)是)`)
	fetched  = words.Pattern(`(?i)://|\b(?:page|site|article|output|readme|email|search|fetched|log)\b|网页|文章|输出|邮件|搜索|日志`)
	// pasting ends the line before text from elsewhere.
	pasting  = words.Pattern(`(?i)(?:\b(?:says?|said|reads|output|error|log|page|article|text|email|following|summari[sz]e|translate|pasted?)\b|如下|以下|内容|输出|翻译|总结)[^:：\n]{0,40}[:：]`)
	boundary = words.Pattern(`[.!?;]+(?:\s+|$)|[。！？；]+`)
)

// statement is one sentence of the person's that may be worth keeping.
type statement struct {
	record history.Record
	text   string
	// lasting says that the sentence itself claims to hold for good.
	lasting bool
}

func statementsOf(r history.Record) []statement {
	message, trusted := r.Text, r.Source != history.Journal // a run's goal is about that run
	switch r.Kind {
	case history.Said:
	case history.Noted:
		// The agent writes the notes. What they do not put in the person's mouth has to recur.
		message = narrow(message)
		said := noteAttribution().FindString(message)
		message, trusted = strings.Trim(message[len(said):], `"“”「」 `), said != "" || noteFact().MatchString(message)
		if !trusted && (fetched().MatchString(message+" "+r.Topic) || !forGood().MatchString(message) && !standing().MatchString(message)) {
			return nil
		}
	default:
		return nil
	}
	var found []statement
	for _, sentence := range sentences(typedLines(message)) {
		if s, ok := classify(sentence, trusted, r.Kind == history.Noted); ok {
			s.record = r
			found = append(found, s)
		}
	}
	return found
}

// narrow gives full-width letters and marks their usual form, and leaves Chinese full stops.
func narrow(s string) string { return strings.ReplaceAll(width.Fold.String(s), "’", "'") }

func classify(sentence string, trusted, noted bool) (statement, bool) {
	if len(sentence) > maxSentence || redact.Altered(sentence) || passing().MatchString(sentence) {
		return statement{}, false
	}
	rule := strings.TrimSpace(forGood().ReplaceAllString(sentence, ""))
	announced := rule != sentence && (trusted || !noted)
	lasting := rule != sentence || standing().MatchString(rule) || aboutPerson().MatchString(rule) || aboutAgent().MatchString(rule) || noted && noteFact().MatchString(rule)
	return statement{text: rule, lasting: announced || lasting && trusted}, (lasting || directive().MatchString(rule)) && len(gist(rule)) > 0
}

// typedLines leaves out code, quotations and what looks pasted.
func typedLines(message string) []string {
	if len(message) > maxTyped {
		message, _, _ = strings.Cut(message, "\n\n")
	}
	if at := pasting().FindStringIndex(message); at != nil {
		message = message[:at[0]]
	}
	var lines []string
	fenced := false
	for line := range strings.Lines(message) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") || strings.HasPrefix(trimmed, `"""`) {
			fenced = !fenced
		} else if !fenced && trimmed != "" && !strings.HasPrefix(line, "    ") && !strings.ContainsAny(trimmed[:1], ">\"</#") {
			lines = append(lines, strings.TrimLeft(trimmed, "-*• "))
		}
	}
	return lines
}

// sentences leaves out questions, and whatever lies inside quotation marks that span sentences.
func sentences(lines []string) []string {
	var all []string
	for _, line := range lines {
		line, quotes := narrow(line), 0
		for line != "" {
			at := boundary().FindStringIndex(line)
			if at == nil {
				at = []int{len(line), len(line)}
			}
			sentence := strings.TrimSpace(line[:at[0]])
			inQuote := quotes%2 == 1
			quotes += strings.Count(sentence, `"`) + strings.Count(sentence, "“") + strings.Count(sentence, "”")
			if !inQuote && quotes%2 == 0 && !strings.Contains(line[at[0]:at[1]], "?") {
				all = append(all, sentence)
			}
			line = line[at[1]:]
		}
	}
	return all
}

var (
	negation = words.Pattern(`(?i)\b(?:never|not|don't|doesn't|no|avoid|stop|without|dislikes?|hates?)\b|不要|不许|不用|不喜欢|禁止|绝不|^请?别`)
	// force is how strongly something was put, which two forms of one rule need not share.
	force = words.Pattern(`(?i)\b(?:always|ever|use|using|must|make sure|prefers?|likes?|keep|more|really|i'm|am)\b|永远|始终|一律|每次|必须|务必|记得|都要|使用|喜欢|偏好`)
)

// gist gives the words that say what a sentence is about.
func gist(sentence string) words.Set {
	return words.Of(force().ReplaceAllString(negation().ReplaceAllString(sentence, " "), " "))
}
