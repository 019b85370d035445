package redact_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/autosure/autosure/state/redact"
)

func draw(r *rand.Rand, alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

// With -v this prints the table in docs/internals/measurements.md.
func TestRecallOfUnlabelledTokens(t *testing.T) {
	const trials = 2000
	for _, a := range []struct{ name, alphabet string }{
		{"letters and digits", alnum},
		{"Base64", alnum + "+/"},
		{"URL-safe Base64", alnum + "-_"},
		{"letters", alnum[:52]},
		{"small letters and digits", alnum[26:]},
		{"Base32", alnum[:26] + "234567"},
		{"small letters", alnum[26:52]},
	} {
		row := ""
		for _, length := range []int{20, 24, 32, 40, 64} {
			r, gone := rand.New(rand.NewPCG(7, uint64(length))), 0.0
			for range trials {
				if redact.Text("try "+draw(r, a.alphabet, length)+" now") == "try "+redact.Mark+" now" {
					gone++
				}
			}
			row += fmt.Sprintf(" %.1f%% |", 100*gone/trials)
			if length == 40 && gone/trials < 0.99 {
				t.Errorf("only %v of %d tokens of %s went", gone, trials, a.name)
			}
		}
		t.Logf("| %s |%s", a.name, row)
	}
}

func TestTokensGoWithTheirPrefix(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, token := range []string{
		"7000000002:AA" + draw(r, alnum, 33), "tvly-dev-" + draw(r, alnum, 32),
		"xoxp" + strings.Repeat("-10293847561029", 3) + "-" + draw(r, hex, 32),
	} {
		if got := redact.Text("用 " + token + "。"); got != "用 "+redact.Mark+"。" {
			t.Errorf("%s became %s", token, got)
		}
	}
}

func TestDigestsNamesAndPathsStay(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		hash := draw(r, hex, 64)
		for _, line := range []string{
			hash, strings.ToUpper(hash), "image@sha256:" + hash, "v1.2.3-0.20260213210345-" + hash[:12],
			"0x" + hash, "container_" + hash[:32] + "_output",
			hash[:8] + "-" + hash[8:12] + "-" + hash[12:16] + "-" + hash[16:20] + "-" + hash[20:32],
			"golang.org/x/text v0.3.0/go.mod h1:" + draw(r, alnum+"+/", 43) + "=",
			`"integrity": "sha512-` + draw(r, alnum+"+/", 86) + `=="`,
			"pkg/a.py,sha256=" + draw(r, alnum+"-_", 43) + ",120",
			"/nix/store/" + draw(r, alnum[26:], 32) + "-glibc-2.40/lib",
			"/var/folders/zz/" + draw(r, alnum[26:], 30) + "/T/TestParse123/001",
			"TestHTTP2ServerRejectsTLS12WithoutALPN TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 " + alnum,
		} {
			if got := redact.Text(line); got != line {
				t.Fatalf("%q became %q", line, got)
			}
		}
	}
}

func TestKeyLinesGoWhateverStandsBeforeThem(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, layout := range []string{
		"E       %[2]s\n", "web-1  | %[2]s\r\n", "2027-01-02T10:00:%02[1]d.5Z %[2]s\n", "key.pem:%[1]d:%[2]s\n",
		"%[1]d\t%[2]s\n", `  "%[2]s\n" +` + "\n", `# %[2]s\n`, "db | ready\nweb | %[2]s\n", "-%[2]s\n",
		`{"log":"%[2]s\n","stream":"stderr"}` + "\n",
	} {
		for trial := range 60 {
			body := base64.StdEncoding.EncodeToString([]byte(draw(r, allBytes(), 600+trial)))
			lines := []string{"-----BEGIN RSA PRIVATE" + " KEY-----"}
			for width := []int{64, 70, 76}[trial%3]; body != ""; body = body[min(width, len(body)):] {
				lines = append(lines, body[:min(width, len(body))])
			}
			lines = append(lines, "-----END RSA PRIVATE KEY-----")
			for _, part := range [][]string{lines, lines[4:], lines[:6], lines[3:7]} {
				var output strings.Builder
				for i, line := range part {
					fmt.Fprintf(&output, layout, i, line)
				}
				got := redact.Text(output.String())
				for _, line := range part {
					if len(line) >= 12 && line[0] != '-' && strings.Contains(got, line[len(line)-12:]) {
						t.Fatalf("%q stayed in:\n%s", line, got)
					}
				}
			}
		}
	}
}

func allBytes() string {
	b := make([]byte, 256)
	for i := range b {
		b[i] = byte(i)
	}
	return string(b)
}
