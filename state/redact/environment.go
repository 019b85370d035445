package redact

import (
	"os"
	"slices"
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

// isSecretName reports whether a variable or setting is named as a secret, in any letter case.
func isSecretName(name string) bool {
	name = strings.ToUpper(strings.TrimRight(name, "0123456789"))
	name = strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_")
	return name == "PASS" || slices.ContainsFunc(secretEndings, func(e string) bool {
		return strings.HasSuffix(name, e)
	})
}

var secretEndings = strings.Fields(`_KEY APIKEY ACCESSKEY SECRETKEY PRIVATEKEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE
	_PASS _PWD _PW _PIN _SALT _PAT _AUTH CREDENTIALS WEBHOOK WEBHOOK_URL _DSN`)

// isDistinctive leaves out paths and single words such as "postgres": removing those wherever they
// occur would damage ordinary text and hide nothing.
func isDistinctive(v string) bool {
	isWord := len(v) < wordLength && only(v, "abcdefghijklmnopqrstuvwxyz")
	return !isPath(v) && !isWord && !strings.Contains(Mark, v) && !strings.Contains(v, Mark)
}

func isPath(v string) bool { return (v[0] == '/' || v[0] == '~' || v[0] == '.') && !looksGenerated(v) }
