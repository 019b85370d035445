package state

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// ProposalKind says what a proposal would change.
type ProposalKind string

// The kinds of proposal.
const (
	ProposalSkill     ProposalKind = "skill"
	ProposalCognition ProposalKind = "cognition"
	// ProposalLesson adds a line to a skill that a person wrote, and leaves the skill theirs.
	ProposalLesson ProposalKind = "lesson"
)

// ProposalState says what a person has decided.
type ProposalState string

// The states of a proposal.
const (
	ProposalPending  ProposalState = "pending"
	ProposalApplied  ProposalState = "applied"
	ProposalRejected ProposalState = "rejected"
)

// ProposalBranch gives the short name of the branch that holds a proposal's one commit.
func ProposalBranch(id string) string { return "autosure/proposal/" + id }

// Proposal is everything that a review shows. The journal can be shared, so this record holds no
// quote from private history: Evidence names telemetry records, and only this clone can read them.
type Proposal struct {
	ID      string        `toml:"id" json:"id"`
	Kind    ProposalKind  `toml:"kind" json:"kind"`
	State   ProposalState `toml:"state" json:"state"`
	Branch  string        `toml:"branch" json:"branch"`
	Commit  string        `toml:"commit" json:"commit"`
	RunID   string        `toml:"run_id" json:"run_id"`
	Created time.Time     `toml:"created" json:"created"`
	// Name is what rollback takes: the skill's name, or the id of a cognition proposal.
	Name    string `toml:"name" json:"name"`
	Problem string `toml:"problem" json:"problem"`
	// Reason is why it was proposed.
	Reason      string     `toml:"reason" json:"reason"`
	ReasonFacts *fact.Fact `toml:"reason_facts,inline,omitempty" json:"-"`
	Evidence    []string   `toml:"evidence" json:"evidence"`
	// Fingerprint identifies the workflow or statement, so that it is not proposed twice.
	Fingerprint string `toml:"fingerprint" json:"fingerprint"`

	// Hash is the content hash of the skill package that was tested.
	Hash string `toml:"hash,omitempty" json:"hash,omitempty"`
	// Replaces is the hash of the version that was active during the tests, and empty for a new skill.
	Replaces string `toml:"replaces,omitempty" json:"replaces,omitempty"`
	// Folders are where the package is published, relative to the repository.
	Folders []string `toml:"folders,omitempty" json:"folders,omitempty"`
	// Author is the provider and model that wrote the skill, or "template".
	Author string `toml:"author,omitempty" json:"author,omitempty"`
	// Permissions are what a skill of instructions declares. Each finishes the sentence "it ...".
	Permissions        []string     `toml:"permissions,omitempty" json:"permissions,omitempty"`
	Evaluation         *Evaluation  `toml:"evaluation,omitempty" json:"evaluation_summary,omitempty"`
	Shadow             *Shadow      `toml:"shadow,omitempty" json:"shadow_summary,omitempty"`
	EvaluationAttempts []Evaluation `toml:"evaluation_attempts,omitempty" json:"evaluation_attempts,omitempty"`
	ShadowAttempts     []Shadow     `toml:"shadow_attempts,omitempty" json:"shadow_attempts,omitempty"`
	Replay             *Replay      `toml:"replay,omitempty" json:"replay,omitempty"`

	// Document is the path of the file that gets a line, relative to the repository.
	Document string `toml:"document,omitempty" json:"document,omitempty"`
	// Text is close to the person's own words, so it is not in the journal. A View fills it in from
	// the proposal's commit, and it is empty in a clone that lacks that.
	Text       string  `toml:"-" json:"text,omitempty"`
	Confidence float64 `toml:"confidence,omitempty" json:"confidence,omitempty"`
	// Personal marks content that was found to be about a person when it was proposed. Ask IsPersonal.
	Personal bool `toml:"personal,omitempty" json:"personal,omitempty"`

	PullRequest string `toml:"pull_request,omitempty" json:"pull_request,omitempty"`
	// Decided is set once the state is no longer pending.
	Decided *Decided `toml:"decided,omitempty" json:"decided,omitempty"`
	// RolledBack is set when an applied proposal was taken back.
	RolledBack *Decided `toml:"rolled_back,omitempty" json:"rolled_back,omitempty"`
}

// Ref is the full name of the proposal's commit. A personal one is on no branch, so `git push --all` leaves it here.
func (p Proposal) Ref() string { return refPrefix(p.Personal) + ProposalBranch(p.ID) }

// AddsLine reports whether the proposal adds Text to Document, rather than publishing a package.
func (p Proposal) AddsLine() bool { return p.Kind == ProposalCognition || p.Kind == ProposalLesson }

// Refused reports whether a person has rejected the proposal, or taken it back.
func (p Proposal) Refused() bool { return p.State == ProposalRejected || p.RolledBack != nil }

// Proved reports whether the proposal has passed Evaluation and Shadow.
func (p Proposal) Proved() bool {
	return p.Evaluation != nil && p.Evaluation.MayShadow && p.Shadow != nil && p.Shadow.Clean()
}

// IsPersonal reports whether the proposal tells of a person, so that it may leave this machine only on their word.
func (p Proposal) IsPersonal() bool {
	return p.Personal || path.Base(p.Document) == "USER.md" || redact.HasContact(p.Text)
}

// Decided records a person's decision about a proposal.
type Decided struct {
	By     string    `toml:"by" json:"by"`
	At     time.Time `toml:"at" json:"at"`
	Reason string    `toml:"reason,omitempty" json:"reason,omitempty"`
	// ReasonFacts is set where the reason is ours, and not a person's.
	ReasonFacts *fact.Fact `toml:"reason_facts,inline,omitempty" json:"-"`
	// Commit is the commit on the user's branch that carried the decision out, if it took one.
	Commit string `toml:"commit,omitempty" json:"commit,omitempty"`
}

// Evaluation is the verdict of the static checks on a skill package.
type Evaluation struct {
	Attempt int `toml:"attempt,omitempty" json:"attempt,omitempty"`
	// Score is the share of checks that passed, from 0 to 1.
	Score     float64 `toml:"score" json:"score"`
	MayShadow bool    `toml:"may_shadow" json:"may_shadow"`
	// Failures forbid Shadow. Warnings only lower the score.
	Failures     []string     `toml:"failures,omitempty" json:"failures,omitempty"`
	Warnings     []string     `toml:"warnings,omitempty" json:"warnings,omitempty"`
	WarningFacts []*fact.Fact `toml:"warnings_facts,inline,omitempty" json:"-"`
	// FailureFacts explain why nothing was proposed, so no record needs them.
	FailureFacts []*fact.Fact `toml:"-" json:"-"`
}

// Proof is how Shadow tested a skill.
type Proof string

// The kinds of proof.
const (
	// ProofExecuted ran the skill's script. A record that names no proof had this one.
	ProofExecuted Proof = "executed"
	// ProofJudged had a model compare the skill's text with recorded conversations.
	ProofJudged Proof = "judged"
)

// Shadow is the outcome of testing a skill on cases from history.
type Shadow struct {
	Proof Proof `toml:"proof,omitempty" json:"proof,omitempty"`
	// Judge is the provider and model of a judged proof.
	Judge   string       `toml:"judge,omitempty" json:"judge,omitempty"`
	Attempt int          `toml:"attempt,omitempty" json:"attempt,omitempty"`
	Passed  int          `toml:"passed" json:"passed"`
	Total   int          `toml:"total" json:"total"`
	Cases   []ShadowCase `toml:"cases,omitempty" json:"cases,omitempty"`
}

// Clean reports whether cases ran and all of them passed.
func (s Shadow) Clean() bool { return s.Total > 0 && s.Passed == s.Total }

// ShadowCase is one case's outcome. Failure says what kind of thing went wrong, and quotes nothing.
type ShadowCase struct {
	ID       string `toml:"id" json:"id"`
	HeldBack bool   `toml:"held_back,omitempty" json:"held_back"`
	// Inherited marks a case that the active version passes.
	Inherited    bool       `toml:"inherited,omitempty" json:"inherited,omitempty"`
	Passed       bool       `toml:"passed" json:"passed"`
	Failure      string     `toml:"failure,omitempty" json:"failure,omitempty"`
	FailureFacts *fact.Fact `toml:"failure_facts,inline,omitempty" json:"-"`
}

// Replay compares the agent on recorded rounds with and without a skill.
type Replay struct {
	Rounds  int       `toml:"rounds" json:"rounds"`
	With    ReplayArm `toml:"with" json:"with"`
	Without ReplayArm `toml:"without" json:"without"`
}

// ReplayArm is one side of a Replay.
type ReplayArm struct {
	Succeeded   int     `toml:"succeeded" json:"succeeded"`
	SuccessRate float64 `toml:"success_rate" json:"success_rate"`
	Tokens      int64   `toml:"tokens" json:"tokens"`
}

const proposalsDir = "proposals"

func proposalFile(id string) string { return proposalsDir + "/" + Shard(id) + "/" + id + ".toml" }

// Proposal gives one proposal, or fs.ErrNotExist.
func (v View) Proposal(id string) (Proposal, error) { return v.loadProposal(proposalFile(id)) }

// StatementFile is the registry entry of a cognition proposal, in its commit and once it is applied.
// Each has its own file, so that two pull requests never meet in the registry.
func StatementFile(id string) string { return ".autosure/registry/cognition/" + id + ".toml" }

func (v View) loadProposal(name string) (Proposal, error) {
	p, err := Load[Proposal](v, name)
	if err != nil || !p.AddsLine() {
		return p, err
	}
	p.Text = v.statementIn(p.Commit, p.ID)
	if p.Text == "" && p.Decided != nil {
		p.Text = v.statementIn(p.Decided.Commit, p.ID)
	}
	return p, nil
}

func (v View) statementIn(commit, id string) string {
	tree, err := v.repo.TreeOf(git.Hash(commit))
	if err != nil {
		return ""
	}
	data, _ := v.repo.ReadFile(tree, StatementFile(id)) // with no such file there is no text either
	entry, _ := decode[struct{ Text string }](id, data)
	return entry.Text
}

// Proposals gives every proposal, newest first.
func (v View) Proposals() ([]Proposal, error) {
	shards, err := v.List(proposalsDir)
	if err != nil {
		return nil, err
	}
	proposals := []Proposal{}
	for _, shard := range shards {
		files, err := v.List(proposalsDir + "/" + shard.Name)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			p, err := v.loadProposal(proposalsDir + "/" + shard.Name + "/" + file.Name)
			if err != nil {
				return nil, err
			}
			proposals = append(proposals, p)
		}
	}
	slices.SortFunc(proposals,
		func(a, b Proposal) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return proposals, nil
}

// PutProposal writes a proposal in the next commit.
func (tx *Tx) PutProposal(p Proposal) { Store(tx, proposalFile(p.ID), p) }
