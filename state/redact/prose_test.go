package redact_test

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/state/redact"
)

// inProse is made up. Its tokens are put together at run time, so that this file holds nothing a scanner would report.
func inProse() []example {
	hex32, uuid := strings.Repeat("7c1e9a40", 4), "0b9f6c1e-52a7-4d3b-"+"9c41-7e2f8a6d5b10"
	return []example{
		{"连接设备，临时密码", "a1b2c3d4", ""},
		{"密码 ", "735102", "，别外传"},
		{"应用密码是：`", "qzvkwjxhpmfgbtcd", "`\n"},
		{"电脑密码如下，你试一下", "Abc12345@", ""},
		{"- 邮箱授权码：已配置（", "QZvk7wJXHpmfgbTC", "）"},
		{"**VPS password stored** — ", "BlueHeron2031!", " (in the vault)"},
		{"The new app password, as you asked: ", "qzvk wjxh pmfg btcd", "."},
		{"- Password: `", "Marigolds", "` (updated)"},
		{"- **Sudo password:** ", "tulip", "\n\nNext"},
		{"**root 密码：**\n```\n", "Kq481.Kq481", "\n```\n"},
		{"user `kate` / pass `", "BlueHeron2031!", "` | systemd"},
		{"**Pass:** ", "d@qv?Ozk2[_C71", "\n"},
		{"密码：[", "Heron44@5", "]\n"},
		{"我的sudo密码是“", "marigold", "”，别记"},
		{"sign in as [EMAIL]:", "heron4410", "; then"},
		{"Auth: Bearer `", hex32, "`"},
		{"Login: admin / ", "heron4410", ", then reload"},
		{"- **API Key:** `", "sk_" + hex32, "`"},
		{"- **API Key**：", uuid, "\n"},
		{"把 key 改成：", hex32 + ".Vk3pQz81", " 再试"},
		{"node_secret 已刷新：`", hex32 + hex32, "`"},
		{"### Gateway Token\n\n```\n", hex32, "\n```"},
	}
}

func TestSecretsInProse(t *testing.T) {
	for _, e := range inProse() {
		want := e.before + redact.Mark + e.after
		if got := redact.History(e.text()); got != want || redact.History(got) != got {
			t.Errorf("History(%q) = %q, want %q", e.text(), got, want)
		}
	}
}

const ordinaryProse = `SSH password auth is off, fail2ban is on
Weak password hashing (SHA256 without salt); use argon2id or PBKDF2
Reset the password in commit 3f78685a1 and close AUTH-2031
The password is in ~/.config/app2031/login.txt, or ask admin2031.example.com
Did you change the password on server01?
Change the password. Then restart worker4410
密码管理：1Password；服务器 node4410
deploy ALL=(root) NOPASSWD python3
All 64 tests pass, committed as c32a3f8e
Discord / WhatsApp / gpt-4o / fetchToStoreV2 / @dana85x
Fixed the token refresh in 3f786850e387550fdab836ed7e6dc881de23001b
Token refresh job: 0b9f6c1e-52a7-4d3b-9c41-7e2f8a6d5b10
**Session Key**: agent:main:direct:ou_7c1e9a407c1e9a407c1e9a40
{"msg":"Invalid API key","log_id":"7c1e9a407c1e9a40"}
    password: Optional[str]
Your key ends like this: 7c1e9a407c1e9a40...
`

func TestOrdinaryProseIsLeftAlone(t *testing.T) {
	texts := append(strings.Split(ordinaryProse, "\n"),
		"### Password\n```bash\nls\n```", "Set a password\n- build4410 is next",
		"| Step | Token |\n|---|---|\n| create | `tenant_access_token` |")
	for _, text := range texts {
		if got := redact.History(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestLearnedSecretsGoWithoutTheirLabel(t *testing.T) {
	redact.Learn("密码：Osprey5527! and PGPASSWORD=postgres, sshpass -p 8080 ssh host\n\n" +
		"| Host | Password |\n|---|---|\n| nas | kestrel-90x |")
	got := redact.History(`send "Osprey5527"; 试试Osprey5527@，or kestrel-90x. Not Osprey55278, postgres or 8080`)
	want := strings.ReplaceAll(`send "<>"; 试试<>，or <>. Not Osprey55278, postgres or 8080`, "<>", redact.Mark)
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestHistoryAloneLearnsNothing(t *testing.T) {
	redact.History("password: Plover6638")
	if got := redact.History("try Plover6638"); got != "try Plover6638" {
		t.Errorf("got %q", got)
	}
}

func TestOneOfASeriesOfNamesIsNotLearned(t *testing.T) {
	redact.Learn("boards: esp32 / esp8266\nlogin: finch / finch7305")
	if got := redact.History("flash the esp8266 as finch7305"); got != "flash the esp8266 as "+redact.Mark {
		t.Errorf("got %q", got)
	}
}
