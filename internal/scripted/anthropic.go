package scripted

import (
	"fmt"
	"net/http"
)

func answerAnthropic(w http.ResponseWriter, c call) {
	text, stop := quote(c.step.text), "end_turn"
	opening, whole := `{"type":"text","text":""}`, `{"type":"text","text":`+text+`}`
	delta := `{"type":"text_delta","text":` + text + `}`
	if name, arguments := c.tool(); name != "" {
		head := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":`, c.id, name)
		opening, whole, stop = head+"{}}", head+arguments+"}", "tool_use"
		delta = `{"type":"input_json_delta","partial_json":` + quote(arguments) + `}`
	}
	message := func(content, stop string, output int) string {
		return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant",`+
			`"model":%q,"content":[%s],"stop_reason":%s,`+
			`"usage":{"input_tokens":%d,"output_tokens":%d}}`, c.id, c.Model, content, stop, InputTokens, output)
	}
	if !c.Stream {
		reply(w, http.StatusOK, message(whole, quote(stop), OutputTokens))
		return
	}
	send(w, "message_start", `,"message":`+message("", "null", 1))
	send(w, "content_block_start", `,"index":0,"content_block":`+opening)
	send(w, "content_block_delta", `,"index":0,"delta":`+delta)
	send(w, "content_block_stop", `,"index":0`)
	send(w, "message_delta",
		fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens))
	send(w, "message_stop", "")
}

func refuseAnthropic(w http.ResponseWriter, failure Failure) {
	const statusOverloaded = 529
	r := map[Failure]refusal{
		RateLimit: {http.StatusTooManyRequests, "rate_limit_error",
			"This request would exceed your account's rate limit."},
		UsageLimit: {http.StatusTooManyRequests, "rate_limit_error",
			"This request would exceed your account's rate limit."},
		Unauthorized: {http.StatusUnauthorized, "authentication_error", "invalid x-api-key"},
		Billing: {http.StatusBadRequest, "invalid_request_error",
			"Your credit balance is too low to access the Anthropic API."},
		Overloaded: {statusOverloaded, "overloaded_error", "Overloaded"},
		ContextOverflow: {http.StatusBadRequest, "invalid_request_error",
			"prompt is too long: 1250000 tokens > 1000000 maximum"},
		UnknownModel: {http.StatusNotFound, "not_found_error", "model: nonesuch"},
	}[failure]
	if r.status >= http.StatusTooManyRequests {
		w.Header().Set("Retry-After", failure.retryAfter())
	}
	if failure == UsageLimit {
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", limitEnd())
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	reply(w, r.status, fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, r.code, r.message))
}
