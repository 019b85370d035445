package scripted

import (
	"fmt"
	"net/http"
)

func answerGemini(w http.ResponseWriter, c call) {
	part := `{"text":` + quote(c.step.text) + `}`
	if name, arguments := c.tool(); name != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, name, arguments)
	}
	body := fmt.Sprintf(`{"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[%s]}}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`, part, InputTokens,
		OutputTokens, CallTokens)
	if !c.Stream {
		reply(w, http.StatusOK, body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", body)
}

func refuseGemini(w http.ResponseWriter, failure Failure) {
	quota := "You exceeded your current quota, please check your plan and billing details. Please retry in " +
		failure.retryAfter() + "s."
	r := map[Failure]refusal{
		RateLimit:  {http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", quota},
		UsageLimit: {http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", quota},
		Unauthorized: {http.StatusUnauthorized, "UNAUTHENTICATED",
			"Request had invalid authentication credentials."},
		Billing: {http.StatusForbidden, "PERMISSION_DENIED", "This API method requires billing to be enabled."},
		Overloaded: {http.StatusServiceUnavailable, "UNAVAILABLE",
			"The model is overloaded. Please try again later."},
		ContextOverflow: {http.StatusBadRequest, "INVALID_ARGUMENT",
			"The input token count (1250000) exceeds the maximum number of tokens allowed (1048576)."},
		UnknownModel: {http.StatusNotFound, "NOT_FOUND", "models/nonesuch is not found for API version v1beta"},
	}[failure]
	details := ""
	if r.status == http.StatusTooManyRequests {
		details = `,"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"` +
			failure.retryAfter() + `s"}]`
	}
	reply(w, r.status, fmt.Sprintf(`{"error":{"code":%d,"status":%q,"message":%q%s}}`,
		r.status, r.code, r.message, details))
}
