package satellite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/satellite/cognition"
	"github.com/autosure/autosure/harness/satellite/history"
	"github.com/autosure/autosure/harness/satellite/mine"
	"github.com/autosure/autosure/harness/satellite/registry"
	"github.com/autosure/autosure/harness/satellite/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// maxStatements is as many cognition proposals as one sitting can review.
const maxStatements = 20

// proposer holds what one Propose knows.
type proposer struct {
	*state.Project
	options Options
	cfg     config.Config
	sandbox shadow.Sandbox
	tree    git.Hash
	earlier []state.Proposal
	result  *Result
}

// Propose reads history and makes proposals: each a journal commit and a branch. It changes nothing
// that is active, asks nobody, and reports every failure in its result.
func Propose(ctx context.Context, project *state.Project, options Options) Result {
	result := NewResult(cmp.Or(options.RunID, time.Now().UTC().Format("propose-20060102-150405")))
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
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
	if p.cfg, err = p.options.apply(cfg, p.Repo.Root); err != nil {
		return err
	}
	busy := flock.New(filepath.Join(p.Repo.CommonDir, "autosure-propose.flock"))
	if free, err := busy.TryLock(); !free {
		return cmp.Or(err, errors.New("another `autosure propose` is at work in this repository; wait for it, then see `autosure proposals`"))
	}
	defer busy.Close()
	head, tree, err := headOf(p.Repo)
	if err != nil {
		return err
	}
	p.tree = tree
	if p.sandbox, err = newSandbox(p.Project, head, "propose"); err != nil {
		return err
	}
	defer shadow.Discard(p.sandbox.Scratch)
	if p.earlier, err = List(p.Project); err != nil {
		return err
	}
	log, err := p.read(ctx)
	if err != nil {
		return err
	}
	if err := p.skills(ctx, log); err != nil {
		return err
	}
	if err := p.statements(log); err != nil {
		return err
	}
	p.mentionWaiting()
	return nil
}

// mentionWaiting tells of pending proposals that this history no longer gives, as when they have aged out of it.
func (p *proposer) mentionWaiting() {
	for _, earlier := range p.earlier {
		offered := slices.ContainsFunc(p.result.Proposals, func(now state.Proposal) bool { return now.ID == earlier.ID })
		if earlier.State == state.ProposalPending && !offered {
			p.warn("Proposals from other history are still pending: see `autosure proposals`. To include older ones here, raise --hours.")
		}
	}
}

// newSandbox empties the scratch folder of a purpose. Only the holder of that purpose's lock may call it.
func newSandbox(project *state.Project, head git.Hash, purpose string) (shadow.Sandbox, error) {
	shadow.Discard(filepath.Join(project.Home.Dir, "shadow", purpose))
	scratch, err := project.Home.Make("shadow", purpose)
	if err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	return shadow.Sandbox{Repo: project.Repo, Head: head, Scratch: scratch, Never: private(project)}, err
}

// private lists the folders that neither a skill nor an agent under test may touch.
func private(project *state.Project) []string {
	return []string{project.Repo.Root, project.Repo.CommonDir, project.Home.Root, filepath.Dir(config.UserFile())}
}

func (p *proposer) warn(warning string) {
	if warning != "" && !slices.Contains(p.result.Warnings, warning) {
		p.result.Warnings = append(p.result.Warnings, warning)
	}
}

func (p *proposer) read(ctx context.Context) (*history.Log, error) {
	options := history.Options{
		Sources: sources(p.cfg.Propose.Sources), Memory: p.options.Memory,
		Since:    time.Now().Add(-time.Duration(p.cfg.Propose.Hours) * time.Hour),
		Progress: func(done, total int64) { p.options.Progress("Importing history", done, total) },
	}
	imported, err := history.Import(ctx, p.Repo, options)
	if err != nil {
		return nil, err
	}
	p.result.Imported, p.result.Skipped = imported.Imported, imported.Skipped
	p.result.Warnings = append(p.result.Warnings, imported.Warnings...)
	if imported.Discarded > 0 {
		p.warn(fmt.Sprintf("Passed over %s that OpenClaw has marked as deleted; to read one, name its file with --memory.",
			state.Count(imported.Discarded, "conversation")))
	}
	if imported.Older > 0 && imported.Imported == 0 {
		p.warn("Some history is older than --hours; raise it to read that too.")
	}
	p.options.Progress("Looking for work that repeats", 0, 0)
	return history.Load(p.Repo, options)
}

// refused lists what a person has rejected or taken back.
func (p *proposer) refused() (all []mine.Rejection) {
	for _, earlier := range p.earlier {
		if earlier.State == state.ProposalRejected || earlier.RolledBack != nil {
			all = append(all, mine.Rejection{Fingerprint: earlier.Fingerprint, Evidence: earlier.Evidence})
		}
	}
	return all
}

// standing finds the proposal that has made this offer already, and puts it in the result if it
// still waits for an answer.
func (p *proposer) standing(fingerprint, replaces string) (state.Proposal, bool) {
	for _, earlier := range p.earlier {
		if earlier.Fingerprint == fingerprint && earlier.Replaces == replaces && earlier.State != state.ProposalRejected && earlier.RolledBack == nil {
			if earlier.State == state.ProposalPending {
				p.result.Proposals = append(p.result.Proposals, earlier)
			}
			return earlier, true
		}
	}
	return state.Proposal{}, false
}

func (p *proposer) statements(log *history.Log) error {
	documents := map[cognition.Document]string{}
	for _, name := range cognition.Documents() {
		data, err := os.ReadFile(filepath.Join(p.Repo.Root, p.cfg.Propose.DocumentsDir, string(name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		documents[name] = text.Decode(data)
	}
	made := 0
	for _, update := range cognition.Find(log, documents, p.refused()) {
		if _, offered := p.standing(update.Fingerprint, ""); offered {
			continue
		} else if made++; made > maxStatements {
			p.warn("There is more to add to the cognition documents; decide on these, then propose again.")
			break
		}
		proposal := p.draft(state.ProposalCognition, strings.ToLower(strings.TrimSuffix(string(update.Document), ".md")), update.Fingerprint)
		proposal.Name, proposal.Reason, proposal.Evidence = proposal.ID, update.Reason, update.Evidence
		proposal.Document, proposal.Text, proposal.Confidence = path.Join(p.cfg.Propose.DocumentsDir, string(update.Document)), update.Text, update.Confidence
		proposal.Problem = string(update.Document) + " does not say this yet."
		tree, err := registry.Stage(p.Repo, p.tree, proposal)
		if err != nil {
			p.warn(err.Error())
		} else if err := p.offer(proposal, tree); err != nil {
			return err
		}
	}
	return nil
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
	commit, err := p.Repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{p.sandbox.Head}, Message: message(event, proposal.ID)})
	if err != nil {
		return err
	}
	proposal.Commit, event.Subject = string(commit), "Propose "+proposal.ID
	err = p.Journal.Append(func(tx *state.Tx) error {
		tx.Move(git.RefUpdate{Name: "refs/heads/" + proposal.Branch, New: commit})
		tx.PutProposal(proposal)
		return tx.Record(event)
	})
	if err == nil {
		p.result.Proposals, p.result.New = append(p.result.Proposals, proposal), p.result.New+1
	}
	return err
}
