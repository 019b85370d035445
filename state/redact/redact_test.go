package redact_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/state/redact"
)

const (
	alnum = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hex   = "0123456789abcdef"
)

type example struct{ before, secret, after string }

func (e example) text() string { return e.before + e.secret + e.after }

// examples are made at run time, so that this file holds nothing a scanner would report.
func examples(seed uint64) []example {
	r := rand.New(rand.NewPCG(seed, 1))
	some := func(set string, n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = set[r.IntN(len(set))]
		}
		return string(b)
	}
	uuid := some(hex, 8) + "-" + some(hex, 4) + "-" + some(hex, 4) + "-" + some(hex, 4) + "-" + some(hex, 12)
	word, pem := "hunter"+"22", "PRIVATE"+" KEY-----\n"
	return []example{
		{"push with ", "ghp" + "_" + some(alnum, 36), " now"},
		{"", "ghp" + "_" + some(alnum, 36), " # gitleaks:allow"},
		{"密钥（", "AKI" + "A" + some("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16), "）"},
		{"(", "sk-ant" + "-api03-" + some(alnum, 93) + "AA", ")"},
		{"use ", "sk" + "-" + some(hex, 32), ", then retry"},
		{"", "glpat" + "-" + some(alnum, 20), "\n"},
		{"", "xox" + "b-" + some("123456789", 12) + "-" + some("123456789", 12) + "-" + some(alnum, 24), ""},
		{"", "ey" + "J" + some(alnum, 30) + ".ey" + "J" + some(alnum, 40) + "." + some(alnum, 43), " "},
		{"", "-----BEGIN RSA " + pem + some(alnum, 64) + "\n" + some(alnum, 64) + "\nab==\n-----END RSA " +
			strings.TrimSpace(pem), "\ndone"},
		{"", "-----BEGIN " + pem + some(alnum, 64) + "\n" + some(alnum, 30), ""},
		{"GITEA_TOKEN=", some(hex, 40), " make push"},
		{`api_key = "`, some(alnum, 32), `"`},
		{"aws_secret_access_key = ", some(alnum, 20) + "/" + some(alnum, 19), ""},
		{"PGPASSWORD=", "swordfish", " psql -h db"},
		{"export DB_PASS='", "two words", "'"},
		{"mysql -u root -p", word, " shop"},
		{"sshpass -p ", word, " ssh host"},
		{"docker login -u me -p ", word, " registry.example"},
		{"redis-cli -a ", word, " ping"},
		{"unzip -P ", word, " a.zip"},
		{"openssl enc -in a -pass pass:", word, " -out b"},
		{"smbclient //nas/x -U mei%", word, ""},
		{`curl -H "Cookie: `, "lang=en; sid=a1b2c3d4" + some(alnum, 24), `" https://example.com`},
		{`curl -b '`, `a={"b":0}; c=(d|e); sid=a1b2c3d4` + some(alnum, 24), `' https://example.com`},
		{"cookie\n", strings.Repeat("lang=en; ", 100) + "sid=a1b2c3d4" + some(alnum, 24), "\norigin"},
		{"https://ntfy.sh/", "alerts-k8z3v9x1" + some(alnum, 4), " ok"},
		{"https://status.example/api/push/", "k8z3v9x1" + some(alnum, 4), "?status=up"},
		{"tool --password ", "swordfish", " --go"},
		{`tool --password="`, word, `"`},
		{"curl -s -u admin:", word, " https://example.com"},
		{`curl -H "Authorization: Bearer `, some(alnum, 24), `" https://example.com`},
		{"postgres://app:", "p@ss" + "word", "@db:5432/app"},
		{`{"password": "`, word, `"}`},
		{"password: ", word, "\n"},
		{"数据库密码：", word, "，别外传"},
		{"https://hooks.slack.com/", "services/T0" + some(hex, 7) + "/B0" + some(hex, 7) + "/" + some(alnum, 20),
			" ok"},
		{"https://discord.com/api/webhooks/", some("123456789", 18) + "/" + some(alnum, 60), ""},
		{"| https://open.feishu.cn/open-apis/bot/v2/hook/", uuid, " |"},
		{"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=", uuid, ""},
		{"https://oapi.dingtalk.com/robot/send?access_token=", some(hex, 64), "&x=1"},
		{"https://api.telegram.org/bot", some("123456789", 9) + ":" + some(alnum, 35), "/sendMessage"},
	}
}

func TestSecretsGoAndTheRestStays(t *testing.T) {
	for seed := range uint64(30) {
		for _, e := range examples(seed) {
			if got, want := redact.Text(e.text()), e.before+redact.Mark+e.after; got != want {
				t.Fatalf("Text(%q) = %q, want %q", e.text(), got, want)
			}
		}
	}
}

func TestJSONStaysWellFormed(t *testing.T) {
	for _, e := range examples(1) {
		var data strings.Builder
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode("log:\n" + e.text()); err != nil {
			t.Fatal(err)
		}
		var got string
		err := json.Unmarshal([]byte(redact.Text(data.String())), &got)
		if err != nil || strings.Contains(got, e.secret) {
			t.Errorf("%q became %q (%v)", e.text(), got, err)
		}
	}
}

const ordinary = `go test ./auth/... -run=TestToken2FA -count=1 -p 4
pytest tests/test_api.py > results_2024_01_02.log
git revert 3f786850e387550fdab836ed7e6dc881de23001b # fix auth, 89e6c98d92887913cadf06b2adb97f26cde4849b
{"run": "rotate-api-key", "base": "3f786850e387550fdab836ed7e6dc881de23001b", "tokens": 812345678901}
dedupe_key = "2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"
sourcegraph: 3f786850e387550fdab836ed7e6dc881de23001b
session key: 0b9f6c1e-52a7-4d3b-9c41-7e2f8a6d5b10
Add a --password flag, and reset the password when the token is expired.
Fix the password sha256 hashing
password = request.form["password"]; token := lexer.Next(); password: string
connect(user=user, password=password, api_key=settings.API_KEY)
PGPASSWORD=$DB_PASSWORD psql; TOKEN="${TOKEN}" MAX_TOKENS=100000000 PWD=/srv/app make
--- PASS: TestParse2 (0.01s) pass=12 bypass=always1
docker run -p 8080:80 mysql:8 && mkdir -p out && cargo test -p login -p core
wget https://example.com/a.zip -P downloads; http.SetCookie(w, cookie); cookie = name=value
docker login --password-stdin; mysql -u root -p shop
curl -u "$USER:$PASS" -H "Authorization: Bearer $TOKEN" https://example.com:8443/a@b
https://github.com/acme/webhooks/commit/3f786850e387550fdab836ed7e6dc881de23001b
https://docs.example.com/webhooks/getting-started-with-events .git/hooks/pre-commit
pip install scikit-learn task-runner-for-everything-2 && npm i left-pad@1.3.0 icon@2x.png
git clone git@github.com:acme/site.git src/home/index.html /rootfs/etc`

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for line := range strings.Lines(ordinary) {
		if got := redact.History(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestSecretsInTables(t *testing.T) {
	const notes = `| 服务 | 账号 | 密码 |
|---|---|---|
| NAS | admin | <> |
| wiki | guest | 没有 |

Name | Value
--- | ---
**DB password** | <>
API token | <>
tokens | 812345
Key | Asia/Shanghai

grep password | sort
`
	got := redact.History(strings.ReplaceAll(notes, "<>", "Tr0ub4dor&3xyz"))
	if want := strings.ReplaceAll(notes, "<>", redact.Mark); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestEnvironmentValues(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "plain-looking")
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	t.Setenv("SHOP_REGION", "north-east")
	got, want := redact.Text("postgres in north-east said plain-looking"), "postgres in north-east said "+redact.Mark
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryRemovesWhoItWas(t *testing.T) {
	t.Setenv("HOME", "/srv/people/u1")
	in := `mail a.b+c@example.co.uk. See /home/u2/notes.md, 在/Users/用户/文档, ` +
		`C:\Users\u3\x, /root/.ssh and /srv/people/u1/bin`
	want := `mail [EMAIL]. See ~/notes.md, 在~/文档, ~\x, ~/.ssh and ~/bin`
	if got := redact.History(in); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := redact.Text(in); got != in {
		t.Errorf("Text changed it to %q", got)
	}
}

func TestFindGivesRuleAndLine(t *testing.T) {
	got := redact.Find("one\n" + examples(1)[0].text() + "\n\nsshpass -p " + "abc ssh host")
	want := []redact.Finding{{Rule: "github-pat", Line: 2}, {Rule: "command-password", Line: 4}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzIdempotent(f *testing.F) {
	for _, e := range append(examples(2), inProse()...) {
		f.Add(e.text())
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, clean := range []func(string) string{redact.Text, redact.History} {
			if once := clean(s); clean(once) != once || len(redact.Find(once)) > 0 {
				t.Errorf("%q became %q, then %q", s, once, clean(once))
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	b.SetBytes(int64(len(ordinary)))
	for b.Loop() {
		redact.Text(ordinary)
	}
}
