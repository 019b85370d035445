package redact

import (
	"os"
	"strings"
)

// environmentSecrets finds the values of this process's secret-looking variables, whatever their shape.
func environmentSecrets(s string) []span {
	var spans []span
	for _, variable := range os.Environ() {
		name, v, _ := strings.Cut(variable, "=")
		if len(v) < 8 || !isSecretName(name) || !isDistinctive(v) {
			continue
		}
		for at := 0; ; at += len(v) {
			i := strings.Index(s[at:], v)
			if i < 0 {
				break
			}
			at += i
			spans = append(spans, span{at, at + len(v), "environment:" + name})
		}
	}
	return spans
}

func isSecretName(name string) bool {
	name = strings.ToUpper(strings.TrimRight(name, "0123456789"))
	for _, ending := range []string{"_KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PWD", "_PAT", "_AUTH", "CREDENTIALS", "WEBHOOK", "WEBHOOK_URL", "_DSN"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// isDistinctive leaves out paths and single words such as "postgres": removing those wherever they
// occur would damage ordinary text and hide nothing.
func isDistinctive(v string) bool {
	isPath := (v[0] == '/' || v[0] == '~' || v[0] == '.') && !looksGenerated(v)
	isWord := len(v) < 12 && only(v, "abcdefghijklmnopqrstuvwxyz")
	return !isPath && !isWord && !strings.Contains(Mark, v) && !strings.Contains(v, Mark)
}
