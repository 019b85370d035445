package mine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/satellite/history"
	"github.com/autosure/autosure/harness/satellite/history/words"
)

// requestCue marks a note, or the heading above it, as being about something that was asked for.
var requestCue = words.Pattern(`(?i)\b(?:ask(?:ed|s)?|request(?:ed|s)?|want(?:ed|s)|need(?:ed|s)?|please|todo|tasks?|help(?:ed)?)\b|` +
	`^(?:generat|creat|mak|made|writ|wrote|updat|summari[sz]|export|convert|send|sent|check|clean|compil|prepar|translat|back)|` +
	`要求|请求|让我|叫我|请|帮|需要|想要|任务|待办|需求|生成|整理|汇总|导出|总结|翻译|备份`)

// requests decides about what keeps being asked for, in notes and as the goals of runs, where no
// workflow was found for it.
func (d *decider) requests(log *history.Log, found []workflow) []Decision {
	var records []history.Record
	var sets []words.Set
	for _, r := range log.Records {
		line := firstLine(r.Text)
		if r.Kind == history.Said && r.Source == history.Journal || r.Kind == history.Noted && (requestCue().MatchString(line) || requestCue().MatchString(r.Topic)) {
			if set := words.Of(line); len(set) > 1 {
				records, sets = append(records, r), append(sets, set)
			}
		}
	}
	var decisions []Decision
	for _, group := range words.Group(sets, 0.55) {
		group = slices.CompactFunc(group, func(a, b int) bool { return records[a].Conversation == records[b].Conversation })
		if len(group) < minConversations {
			continue
		}
		var members []words.Set
		var evidence []string
		for _, i := range group[:min(len(group), maxEvidence)] {
			members, evidence = append(members, sets[i]), append(evidence, records[i].ID)
		}
		common := words.Common(members)
		if _, mined := bestFit(found, common); !mined && len(common) > 1 {
			decisions = append(decisions, d.request(common, evidence, len(group)))
		}
	}
	return decisions
}

func (d *decider) request(common words.Set, evidence []string, times int) Decision {
	decision := Decision{Kind: None, Evidence: evidence, Fingerprint: history.Digest(unique(common)...)}
	recurs := fmt.Sprintf("this was asked for on %d separate occasions (%s)", times, strings.Join(common.Phrases(), " "))
	if skill := d.describedSkill(common); skill != nil {
		decision.Kind, decision.Name, decision.Reason = ReuseSkill, skill.Name, recurs+", and the skill "+skill.Name+" describes it"
		return decision
	}
	decision.Name = d.freeName(cmp.Or(slug(strings.Join(common, " ")), "request-"+decision.Fingerprint[:6]), decision.Fingerprint)
	decision.Reason = recurs + ", but a skill for it cannot be checked: history has no commands that carried it out"
	d.names = append(d.names, decision.Name)
	return decision
}
