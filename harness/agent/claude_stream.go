package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// claudeEvent holds the fields of every event that autosure reads.
type claudeEvent struct {
	Type, Subtype string
	SessionID     string          `json:"session_id"`
	Parent        string          `json:"parent_tool_use_id"` // set inside a subagent
	Message       json.RawMessage // text in a system event, else a claudeMessage
	ToolUseID     string          `json:"tool_use_id"`
	Error         string
	Attempt       int
	DelayMS       float64 `json:"retry_delay_ms"`
	ErrorStatus   int     `json:"error_status"`
	Limit         struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	RequestID string `json:"request_id"`
	Request   claudeRequest
	TaskID    string `json:"task_id"`
	TaskType  string `json:"task_type"`

	Origin     struct{ Kind string }
	Turns      int  `json:"num_turns"`
	Queued     int  `json:"queued_turn_count"`
	IsError    bool `json:"is_error"`
	Result     string
	Errors     []string
	Reason     string `json:"terminal_reason"`
	Status     int    `json:"api_error_status"`
	Usage      claudeTokens
	TotalCost  *float64     `json:"total_cost_usd"`
	TotalUsage claudeModels `json:"modelUsage"`
	TurnUsage  claudeModels `json:"model_usage_since_last_result"`
}

type claudeMessage struct {
	ID      string
	Usage   claudeTokens
	Content []struct {
		Type, Text, ID, Name string
		Input                toolInput
		ToolUseID            string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
		Content              prose
	}
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (t claudeTokens) sum() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

type claudeModels map[string]struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	CostUSD                                                                   *float64
}

func (models claudeModels) sum() (usage state.Usage) {
	for _, m := range models {
		tokens := m.InputTokens + m.OutputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens
		usage = usage.Plus(state.Usage{Tokens: tokens, Cost: m.CostUSD})
	}
	return usage
}

type claudeStream struct {
	*attempt
	options   Options
	stdin     *feed
	tasks     map[string]string // the type of each command and subagent that is still at work
	settled   state.Usage       // what result events have reported
	pending   map[string]int64  // tokens of each model call since the last result
	lastError string
	finished  bool
}

func (s *claudeStream) read(e claudeEvent) {
	if s.over {
		return
	}
	switch e.Type {
	case "control_request":
		s.answer(e.RequestID, e.Request)
	case "system":
		s.system(e)
	case "assistant", "user":
		s.lastError = e.Error
		var message claudeMessage
		if e.Error == "" && readable(json.Unmarshal(e.Message, &message)) {
			s.content(message, e.Type == "assistant" && e.Parent == "")
			s.count(message)
		}
	case "rate_limit_event":
		if e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			s.out.ResetAt = time.Unix(e.Limit.ResetsAt, 0)
		}
	case "result":
		// A resume first has a result for the news that the last turn's background commands are gone.
		if e.Origin.Kind == "task-notification" && !s.finished && (e.Turns == 0 || e.Queued > 0) {
			return
		}
		s.settle(e)
		s.result(e)
		s.conclude(e)
	}
}

// conclude ends the turn at its result. Left to itself, Claude Code would wait for each background
// command, and then have the model answer once more.
func (s *claudeStream) conclude(result claudeEvent) {
	for _, task := range s.tasks {
		// A subagent's work is part of the answer, which a later result gives.
		if !result.IsError && (strings.Contains(task, "agent") || strings.Contains(task, "workflow")) {
			return
		}
	}
	s.over = true
	s.stdin.close()
	timeToExit := 30 * time.Second // for the owner's hooks at the end of a session
	if len(s.tasks) > 0 || result.Queued > 0 {
		timeToExit = 0
	}
	time.AfterFunc(timeToExit, s.cancel)
}

func (s *claudeStream) system(e claudeEvent) {
	switch e.Subtype {
	case "init":
		s.started(e.SessionID)
	case "task_started":
		s.tasks[e.TaskID] = e.TaskType
	case "task_notification":
		delete(s.tasks, e.TaskID)
	case "permission_denied":
		var reason prose
		_ = json.Unmarshal(e.Message, &reason) // a denial stands without its reason
		// What follows the first sentence invites the model to try another way.
		first, _, _ := strings.Cut(string(reason), " IMPORTANT:")
		s.toolDenied(e.ToolUseID, first)
	case "api_retry":
		cause := classifyCode(e.Error, e.ErrorStatus, "")
		message := fmt.Sprintf("API error %d: %s", e.ErrorStatus, e.Error) //fact:verbatim as the CLI prints it
		s.retrying(cause, message, time.Duration(e.DelayMS)*time.Millisecond)
		// The first retries may renew a login. The rest would take minutes to fail the same way.
		if cause == state.CauseAuth && e.Attempt >= 3 {
			s.cutOff(cause, fact.Verbatim(message))
		}
	}
}

// claudePathRule matches a file tool's refusal of a denied path, which has no event of its own.
var claudePathRule = text.LazyRegexp(`^<tool_use_error>.*denied by your permission settings`)

func (s *claudeStream) content(message claudeMessage, spoken bool) {
	for _, block := range message.Content {
		switch {
		case block.Type == "text" && spoken:
			s.said(block.Text)
		case block.Type == "thinking":
			s.out.SawOutput = true
		case block.Type == "tool_use":
			s.toolStarted(block.ID, block.Input.call(block.Name))
		case block.Type == "tool_result" && claudePathRule().MatchString(string(block.Content)):
			s.toolDenied(block.ToolUseID, string(block.Content))
		case block.Type == "tool_result":
			s.toolEnded(block.ToolUseID, block.IsError, string(block.Content))
		}
	}
}

// count reports tokens as each model call arrives. One call comes as several events with one id.
func (s *claudeStream) count(message claudeMessage) {
	more := message.Usage.sum() - s.pending[message.ID]
	if more <= 0 {
		return
	}
	if s.pending == nil || len(s.pending) >= maxOpenCalls {
		s.pending = map[string]int64{}
	}
	s.pending[message.ID] = message.Usage.sum()
	s.spent(s.out.Usage.Plus(state.Usage{Tokens: more}))
}

// settle replaces the running count with the result's figures. Its totals cover the whole
// conversation, which may have begun long before autosure joined it.
func (s *claudeStream) settle(e claudeEvent) {
	before, total := s.out.Conversation.Total, state.Usage{Tokens: e.TotalUsage.sum().Tokens, Cost: e.TotalCost}
	turn := e.TurnUsage.sum()
	turn.Tokens = max(turn.Tokens, e.Usage.sum())
	// In place, a person may take turns in this conversation too.
	onlyOurs := !s.options.InPlace && before.Cost != nil && total.Tokens >= before.Tokens+turn.Tokens
	switch {
	case total.Cost == nil:
	case onlyOurs && *total.Cost >= *before.Cost:
		// The difference also recovers the cost of a turn that was cut off before its result.
		turn.Cost = new(*total.Cost - *before.Cost)
	case turn.Cost != nil:
	case s.Conversation.ID == "" || total.Tokens <= turn.Tokens:
		turn.Cost = total.Cost
	default: // older versions give no cost for the turn alone: take its share by tokens
		turn.Cost = new(*total.Cost * float64(turn.Tokens) / float64(total.Tokens))
	}
	s.out.Conversation.Total = total
	s.settled = s.settled.Plus(turn)
	s.settled.Tokens = max(s.settled.Tokens, s.out.Usage.Tokens)
	s.spent(s.settled)
}

// result reads is_error, because API failures carry the subtype "success".
func (s *claudeStream) result(e claudeEvent) {
	s.finished = true
	message := cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype)
	switch {
	case !e.IsError:
		s.message = cmp.Or(text.Tail(e.Result, maxMessage), s.message)
		s.fail("", "")
	case e.Reason == "prompt_too_long":
		s.fail(state.CauseContext, message)
	case e.Subtype == "error_max_budget_usd":
		s.fail(state.CauseBudget, message)
	default:
		s.fail(classifyCode(s.lastError, e.Status, message), message)
	}
}
