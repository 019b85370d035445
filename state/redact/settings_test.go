package redact_test

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/state/redact"
)

func TestValuesInPrivateFiles(t *testing.T) {
	body := strings.Repeat("q7Lm2Zx9", 8)
	pem := "-----BEGIN PRIVATE" + " KEY-----\n" + body + "\n-----END PRIVATE KEY-----\n"
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		".env": {"DEBUG=true\r\nPORT=3000\r\nNODE_ENV=development\r\nTZ=Europe/Berlin\r\nREGION=us-east-1\r\n" +
			"APP_URL=https://api.example.com/v1\r\nDATA=/var/lib/application/data\r\nCHARSET=utf8mb4\r\n" +
			"POSTGRES_USER=postgres\r\nPOSTGRES_PASSWORD=postgres\r\nA_TOKEN=${B_TOKEN}\r\nMAX_TOKENS=100000\r\n", nil},
		".env.local": {"export DB_PASSWORD=swordfish # mine\nSMTP='two \"odd\" words, or more'\n# OLD=hunter22\n" +
			"DB=postgres://app:p%40ss-word@db/app\nADMIN_PIN=493817\n",
			[]string{"swordfish", `two "odd" words, or more`, "hunter22", "p@ss-word", "p%40ss-word", "493817"}},
		"multi.env": {`KEY="` + pem + `"`, []string{body}},
		"account.json": {`{"type":"service_account","port":5432,"db":{"password":"swordfish"},"id":"k8z3v9x1q2",` +
			`"private_key":"` + strings.ReplaceAll(pem, "\n", `\n`) + `"}`, []string{"swordfish", "k8z3v9x1q2", body}},
		"database.yml": {"development:\n  adapter: postgresql\n  password: >\n    open sesame\n",
			[]string{"open sesame"}},
		"my.ini": {"[client]\nuser = reporting\npassword = sword(fish ; old\n", []string{"sword(fish"}},
		".npmrc": {"registry=https://npm.example/\n//npm.example/:_authToken=plain-looking\n",
			[]string{"plain-looking"}},
		"server.pem":  {pem, []string{body}},
		"master.key":  {"0f3a9c1e7b5d2f4a\n", []string{"0f3a9c1e7b5d2f4a"}},
		"db_password": {"swordfish\n", []string{"swordfish"}},
		"local.py": {"token = read_token\nDB = {'PASSWORD': 'swordfish', 'NAME': 'shopping'}\n",
			[]string{"swordfish"}},
		"settings.xml": {"<id>releases</id><password>swordfish</password>", []string{"swordfish"}},
		"package.json": {`{"jsonwebtoken": "^9.0.10", "integrity": "sha512-` + body + `"}`, nil},
	} {
		var got []string
		for _, value := range redact.ValuesIn(name, c.content) {
			got = append(got, value.Text)
		}
		slices.Sort(got)
		slices.Sort(c.want)
		got = slices.Compact(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s gave %q, want %q", name, got, c.want)
		}
	}
}

func TestRememberedValuesGoInEverySpelling(t *testing.T) {
	const value = `mauve "quince" & 7`
	redact.Remember(value, "marzipan")
	for in, want := range map[string]string{
		"got " + value:                                   "got [REDACTED]",
		`"mauve \"quince\" & 7"`:                         `"[REDACTED]"`,
		"?p=" + url.QueryEscape(value):                   "?p=[REDACTED]",
		"marzipan, marzipans":                            "[REDACTED], marzipans",
		base64.StdEncoding.EncodeToString([]byte(value)): "[REDACTED]",
	} {
		if got := redact.Text(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func FuzzValuesIn(f *testing.F) {
	f.Add(".env", "A_KEY='x y z 123'\nB=http://u:p@h/?a=b")
	f.Add("a.yml", "a: &x {password: [one, *x]}")
	f.Fuzz(func(t *testing.T, name, content string) {
		for _, value := range redact.ValuesIn(name, content) {
			if len(value.Text) < 6 || strings.Contains(value.Text, "\n") {
				t.Errorf("%q is no value to look for", value.Text)
			}
		}
	})
}
