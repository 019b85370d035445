package recovery

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// varying matches what differs between two reports of one failure: request ids, temporary names,
// day and month names, and any word with a digit in it.
var varying = text.LazyRegexp(`\b(?:req|msg|resp|call|toolu|ses|tmp)[_.-][\w-]+|[\w-]*\d[\w.:+-]*(?: ?[ap]m\b)?|` +
	`\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b`)

// Fingerprint is equal for two failures that differ only in ids and times.
func Fingerprint(cause state.Cause, message string) string {
	stable := varying().ReplaceAllStringFunc(text.Fold(text.Plain(text.Tail(message, 2000))), func(word string) string {
		status := strings.TrimRight(word, ".:")
		if len(status) == 3 && "400" <= status && status < "600" && strings.Trim(status, "0123456789") == "" {
			return status
		}
		return "#"
	})
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(string(cause)+" "+strings.Join(strings.Fields(stable), " "))))
}
