package learn

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// proposer holds what one Propose knows.
type proposer struct {
	*state.Project
	tester
	options Options
	cfg     config.Config
	since   time.Time
	// tree is the checkout's commit's, and empty if there is none.
	tree    git.Hash
	earlier []state.Proposal
	skills  []skill
	// documents maps the paths of the agent's standing instructions to their text.
	documents map[string]string
	// written counts the skills that this run has proposed something for, or failed at.
	written int
	result  *Result
}

// Propose reads history and makes proposals: each a journal commit and a branch. It changes nothing
// that is active, asks nobody, and reports every failure in its result.
func Propose(ctx context.Context, project *state.Project, options Options) Result {
	result := NewResult(cmp.Or(options.RunID, time.Now().UTC().Format("propose-20060102-150405")))
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	if options.Announce == nil {
		options.Announce = func(string) {}
	}
	p := &proposer{Project: project, options: options, result: &result}
	err := p.run(ctx)
	result.Settle()
	result.Fail(err)
	return result
}

func (p *proposer) run(ctx context.Context) error {
	cfg, err := p.Config()
	if err != nil {
		return err
	}
	p.warn(cfg.Notice())
	p.cfg, err = p.options.apply(cfg, p.Repo.Root)
	if err != nil {
		return err
	}
	p.since = time.Now().Add(-time.Duration(p.cfg.Propose.Hours) * time.Hour)
	busy := flock.New(filepath.Join(p.Repo.CommonDir, "autosure-propose.flock"))
	if free, err := busy.TryLock(); !free {
		return cmp.Or(err, fact.Error("another `autosure propose` is at work in this repository; wait for it, "+
			"then see `autosure proposals`"))
	}
	defer busy.Close()
	head, _ := p.Repo.Resolve("HEAD") // a new workspace has no commit yet
	p.tree, err = p.Repo.TreeOf(head)
	if err != nil {
		return err
	}
	p.tester, err = newTester(p.Project, p.cfg, head, "propose")
	if err != nil {
		return err
	}
	defer shadow.Discard(p.sandbox.Scratch)
	p.earlier, err = List(p.Project)
	if err != nil {
		return err
	}
	if err := p.survey(); err != nil {
		return err
	}
	return p.learn(ctx)
}

func (p *proposer) learn(ctx context.Context) error {
	log, err := p.importHistory(ctx)
	if err != nil {
		return err
	}
	understood := p.understand(ctx, log)
	if err := p.proposeSkills(ctx, log, understood); err != nil {
		return err
	}
	if err := p.screenBesideSkills(ctx, &understood); err != nil {
		p.failStep(fact.Of("comparing lines with skills"), err)
	}
	if err := p.proposeLines(understood.candidates); err != nil {
		return err
	}
	p.mentionWaiting()
	return p.export()
}

// mentionWaiting tells of pending proposals that this history no longer gives, as when they have aged out of it.
func (p *proposer) mentionWaiting() {
	for _, earlier := range p.earlier {
		if earlier.State == state.ProposalPending && !p.result.offers(earlier.ID) {
			p.warn(fact.Of("Proposals from other history are still pending: see `autosure proposals`. " +
				"To include older ones here, raise --hours."))
		}
	}
}

// newTester empties the scratch folder of a purpose. Only the holder of that purpose's lock may call it.
func newTester(project *state.Project, cfg config.Config, head git.Hash, purpose string) (tester, error) {
	shadow.Discard(filepath.Join(project.Home.Dir, "shadow", purpose))
	scratch, err := project.Home.Make("shadow", purpose)
	if err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	t := tester{sandbox: shadow.Sandbox{Repo: project.Repo, Head: head, Scratch: scratch, Never: private(project)}}
	t.client, t.noModel = newClient(project, cfg, scratch)
	return t, err
}

// private lists the folders that neither a skill nor an agent under test may touch.
func private(project *state.Project) []string {
	return []string{project.Repo.Root, project.Repo.CommonDir, project.Home.Root, filepath.Dir(config.UserFile())}
}

func (p *proposer) warn(warning *fact.Fact) {
	if warning != nil && !slices.Contains(p.result.Warnings, warning.String()) {
		p.result.Warnings = append(p.result.Warnings, warning.String())
		p.result.WarningFacts = append(p.result.WarningFacts, warning)
	}
}

// standing finds the proposal that has made this offer already, and puts it in the result if it
// still waits for an answer.
func (p *proposer) standing(fingerprint, replaces string) (state.Proposal, bool) {
	for _, earlier := range p.earlier {
		if earlier.Fingerprint != fingerprint || earlier.Replaces != replaces || earlier.Refused() {
			continue
		}
		if earlier.State == state.ProposalPending && !p.result.offers(earlier.ID) {
			p.result.Proposals = append(p.result.Proposals, earlier)
		}
		return earlier, true
	}
	return state.Proposal{}, false
}

func (p *proposer) draft(kind state.ProposalKind, name, fingerprint string) state.Proposal {
	now := time.Now().UTC()
	id := name + "-" + history.Digest(fingerprint, now.Format(time.RFC3339Nano))[:6]
	return state.Proposal{
		ID: id, Kind: kind, State: state.ProposalPending, Branch: state.ProposalBranch(id), RunID: p.result.RunID,
		Created: now.Truncate(time.Millisecond), Name: name, Fingerprint: fingerprint,
	}
}

// offer makes a proposal's branch and its journal commit in one step.
func (p *proposer) offer(proposal state.Proposal, tree git.Hash) error {
	event := state.Event{Kind: state.EventProposal, Subject: Title(proposal), Body: proposal.Reason}
	change := git.Commit{Tree: tree, Message: message(event, proposal.ID)}
	if p.sandbox.Head != "" {
		change.Parents = []git.Hash{p.sandbox.Head}
	}
	commit, err := p.Repo.WriteCommit(change)
	if err != nil {
		return err
	}
	proposal.Commit, event.Subject = string(commit), "Propose "+proposal.ID
	proposal.Personal = proposal.IsPersonal()
	err = p.Journal.Append(func(tx *state.Tx) error {
		tx.Move(git.RefUpdate{Name: proposal.Ref(), New: commit})
		tx.PutProposal(proposal)
		return tx.Record(event)
	})
	if err == nil {
		p.result.Proposals, p.result.New = append(p.result.Proposals, proposal), p.result.New+1
	}
	return err
}
