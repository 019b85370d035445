package scripted

import (
	"fmt"
	"net/http"
)

func answerOpenAI(w http.ResponseWriter, c call) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant",`+
		`"content":[{"type":"output_text","text":%s}]}`, c.id, quote(c.step.text))
	if name, arguments := c.tool(); name != "" {
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":"call_%[1]s","name":%q,"arguments":%s}`,
			c.id, name, quote(arguments))
	}
	send(w, "response.created", fmt.Sprintf(`,"response":{"id":"resp_%s"}`, c.id))
	send(w, "response.output_item.done", `,"output_index":0,"item":`+item)
	send(w, "response.completed",
		fmt.Sprintf(`,"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
			c.id, InputTokens, OutputTokens, CallTokens))
}

func refuseOpenAI(w http.ResponseWriter, failure Failure) {
	r := map[Failure]refusal{
		RateLimit: {http.StatusTooManyRequests, "rate_limit_exceeded",
			"Rate limit reached. Please try again in 1s."},
		UsageLimit:   {http.StatusTooManyRequests, "usage_limit_reached", "The usage limit has been reached"},
		Unauthorized: {http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided."},
		Billing:      {http.StatusTooManyRequests, "insufficient_quota", "You exceeded your current quota."},
		Overloaded:   {http.StatusServiceUnavailable, "server_is_overloaded", "The server is overloaded."},
		ContextOverflow: {http.StatusBadRequest, "context_length_exceeded",
			"Your input exceeds the context window of this model."},
		UnknownModel: {http.StatusNotFound, "model_not_found", "The model `nonesuch` does not exist."},
	}[failure]
	extra := ""
	if failure == UsageLimit {
		extra = `,"plan_type":"plus","resets_at":` + limitEnd()
		w.Header().Set("X-Codex-Primary-Used-Percent", "100")
		w.Header().Set("X-Codex-Primary-Reset-At", limitEnd())
	}
	reply(w, r.status, fmt.Sprintf(`{"error":{"type":%q,"code":%[1]q,"message":%q%s}}`, r.code, r.message, extra))
}
