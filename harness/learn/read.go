package learn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
)

// withoutModel says what is missed for want of a model.
func withoutModel(why error) *fact.Fact {
	return fact.Of("No model was used, because {1}. Without a model, only rules that are given outright and commands "+
		"that repeat are found. A model also finds corrections, preferences, lessons in notes and requests that recur.",
		why)
}

// understanding is what history was found to hold, beside commands that repeat.
type understanding struct {
	candidates []cognition.Candidate
	tasks      []tasks.Task
	// requests are all that were found, whether they recur or not.
	requests []reading.Request
	// rules are all that were found, before they were merged.
	rules []reading.Rule
	// byModel says that a model found all this.
	byModel bool
}

func (p *proposer) importHistory(ctx context.Context) (*history.Log, error) {
	options := history.Options{
		Sources: sources(p.cfg.Propose.Sources), Memory: p.options.Memory, Since: p.since,
		Documents: p.cfg.Propose.DocumentsDir,
		Progress:  func(done, total int64) { p.options.Progress("Importing history", done, total) },
	}
	if err := p.Home.RecallLearned(); err != nil {
		return nil, err
	}
	for _, document := range p.documents {
		redact.Learn(document)
	}
	for _, s := range p.skills {
		if !s.inHome { // of the others, a model sees only the description
			redact.Learn(s.manifest)
		}
	}
	imported, err := history.Import(ctx, p.Repo, options)
	if err != nil {
		return nil, err
	}
	p.result.Imported, p.result.Skipped = imported.Imported, imported.Skipped
	for _, warning := range imported.Warnings {
		p.warn(warning)
	}
	if imported.Discarded > 0 {
		p.warn(fact.Of("Passed over {1} that OpenClaw has marked as deleted; to read one, name its file with --memory.",
			fact.Of("{1} conversations", imported.Discarded)))
	}
	if imported.Older > 0 && imported.Imported == 0 {
		p.warn(fact.Of("Some history is older than --hours; raise it to read that too."))
	}
	log, err := history.Load(p.Repo, options)
	return log, cmp.Or(err, p.Home.KeepLearned())
}

// newClient gives the model that the configuration allows. It sends nothing.
func newClient(project *state.Project, cfg config.Config, scratch string) (model.Client, error) {
	chosen, err := model.Choice{
		SkillGeneration: cfg.SkillGeneration, AllowExport: cfg.Privacy.AllowNetworkExport, Getenv: os.Getenv,
		AgentConfigured: cfg.Run.Agent != "" || cfg.Run.AgentCmd != "",
		Agent: func(name string) (model.Model, error) {
			return newAgentModel(project, cfg.Run, name, scratch)
		},
	}.Select()
	return model.Client{Model: chosen, Cache: history.NewCache(project.Repo)}, err
}

// understand has the model read history. If there is none, or it fails, the plain rules remain.
func (p *proposer) understand(ctx context.Context, log *history.Log) understanding {
	switch {
	case len(log.Records) == 0:
	case p.noModel != nil:
		p.warn(withoutModel(p.noModel))
	case p.cfg.Propose.MaxReadKB > 0:
		understood, err := p.readWithModel(ctx, log)
		if err == nil || ctx.Err() != nil {
			return understood
		}
		if fault.IsUsage(err) && !p.cfg.SkillGeneration.RequireLLM {
			p.warn(withoutModel(err))
		} else {
			p.failStep(fact.Of("reading history"), err)
		}
	}
	return understanding{candidates: cognition.Plain(log.Records)}
}

func (p *proposer) readWithModel(ctx context.Context, log *history.Log) (u understanding, err error) {
	reader, err := reading.Plan(p.client, log, p.since, 1000*p.cfg.Propose.MaxReadKB)
	if err != nil {
		return u, err
	}
	p.result.Reading = &reader.Summary
	p.announce(reader.Summary)
	err = reader.Read(ctx, func(done int) {
		p.options.Progress(fmt.Sprintf("Reading history (%d of %d)", done, reader.Requests), int64(done),
			int64(reader.Requests))
	})
	switch {
	case err != nil:
		return u, err
	case reader.Unreadable > 0 && reader.Unreadable == reader.Requests:
		return u, fact.Error("{1}; try another model", model.ErrUnreadable)
	case reader.Unreadable > 0:
		p.warn(fact.Of("The model's answer to {1} was of no use; the next run sends that history again.",
			fact.Of("{1} requests", reader.Unreadable)))
	}
	findings, skills := reader.Findings(), p.skillDescriptions()
	p.options.Progress("Comparing what was found", 0, 0)
	u.requests, u.rules, u.byModel = findings.Requests, findings.Rules, true
	var mergeErr error
	var both sync.WaitGroup
	both.Go(func() { u.candidates, mergeErr = cognition.Merge(ctx, p.client, findings.Rules, p.known(), skills) })
	u.tasks, err = tasks.Group(ctx, p.client, findings.Requests, skills)
	both.Wait()
	if err := cmp.Or(err, mergeErr); err != nil {
		return u, err
	}
	err = p.screen(ctx, u.screenItems())
	u.routeLessons()
	return u, err
}

func (p *proposer) announce(plan reading.Summary) {
	kilobytes := func(bytes int) int { return (bytes + 999) / 1000 }
	if plan.Requests > 0 {
		p.options.Announce(fmt.Sprintf("Sending %d kB of redacted history to %s in %s. "+
			"What it finds goes to it again, "+
			"with the agent's documents and skills, to be compared.",
			kilobytes(plan.Bytes), plan.Model, state.Count(plan.Requests, "request")))
	}
	if plan.WaitingBytes > 0 {
		p.warn(fact.Of("{1} kB of older history is not read yet, because one run sends at most {2} kB; "+
			"propose again, or raise propose.max_read_kb.", kilobytes(plan.WaitingBytes), p.cfg.Propose.MaxReadKB))
	}
}

// routeLessons hands each rule about an existing skill to that skill's task, as a pitfall.
func (u *understanding) routeLessons() {
	for _, c := range u.candidates {
		if c.Skill == "" || !c.Holds() || c.Objection != "" {
			continue
		}
		task := tasks.Task{Name: c.Skill, Skill: c.Skill}
		for _, rule := range c.Support {
			task.Occasions = append(task.Occasions,
				reading.Request{Point: rule.Point, Pitfalls: []reading.Point{rule.Point}})
		}
		u.tasks = tasks.Add(u.tasks, task)
	}
}

// isPersonal reports whether one of the points rests on a line of history that was found to tell of a person.
func (u *understanding) isPersonal(points []reading.Point) bool {
	return slices.ContainsFunc(u.rules, func(rule reading.Rule) bool {
		return rule.IsPersonal() && slices.ContainsFunc(points, func(p reading.Point) bool { return p.ID == rule.ID })
	})
}
