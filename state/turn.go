package state

// Cause says why an agent's turn failed. It is empty for a turn that ended normally.
type Cause string

// The causes of a failed turn.
const (
	CauseContext    Cause = "context_overflow"
	CauseTimeout    Cause = "timeout"
	CauseStalled    Cause = "stalled"
	CauseTool       Cause = "tool_error"
	CauseAgent      Cause = "agent_error"
	CauseOverload   Cause = "overloaded"
	CauseRateLimit  Cause = "rate_limit"
	CauseAuth       Cause = "authentication"
	CauseBilling    Cause = "billing"
	CauseMissing    Cause = "missing_program"
	CauseSetup      Cause = "agent_setup"
	CausePermission Cause = "permission"
	CauseNonAction  Cause = "non_action"
	CauseStuck      Cause = "stuck"
	CauseBudget     Cause = "budget"
	CauseCanceled   Cause = "canceled"
)

// Permanent reports whether the next turn would fail in the same way, whatever its prompt, until a person acts.
func (c Cause) Permanent() bool {
	return c == CauseAuth || c == CauseBilling || c == CauseMissing || c == CauseSetup
}

// Claim is what an agent, or a reviewer, says in its last line. It is empty if there is no such line.
type Claim string

// The claims of an agent, and the two verdicts of a reviewer.
const (
	ClaimDone    Claim = "done"
	ClaimMore    Claim = "more"
	ClaimStep    Claim = "step"
	ClaimBlocked Claim = "blocked"
	ClaimPass    Claim = "pass"
	ClaimVeto    Claim = "veto"
)

// Usage is what turns have spent.
type Usage struct {
	// Tokens counts every kind of token, cached ones too.
	Tokens int64 `toml:"tokens" json:"tokens"`
	// Cost is in US dollars, and nil when the agent does not report it.
	Cost *float64 `toml:"cost_usd,omitempty" json:"cost_usd"`
}

// Plus gives the sum of two usages. The cost is unknown only if both are.
func (u Usage) Plus(other Usage) Usage {
	u.Tokens += other.Tokens
	if other.Cost != nil {
		cost := *other.Cost
		if u.Cost != nil {
			cost += *u.Cost
		}
		u.Cost = &cost
	}
	return u
}

// Minus gives what u has spent beyond other.
func (u Usage) Minus(other Usage) Usage {
	other.Tokens = -other.Tokens
	if other.Cost != nil {
		other.Cost = new(-*other.Cost)
	}
	return u.Plus(other)
}

// Conversation is what an agent needs to continue where it left off.
type Conversation struct {
	Agent string `toml:"agent,omitempty"`
	ID    string `toml:"id,omitempty" redact:"no"`
	// Total is the last running total that the agent reported, for those that count across turns.
	Total Usage `toml:"total,omitempty"`
}
