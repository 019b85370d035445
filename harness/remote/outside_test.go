//go:build outside

package remote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestOutsideWorkflows(t *testing.T) {
	files, _ := filepath.Glob("../../examples/workflows/*.yml")
	if out, err := exec.Command("actionlint", files...).CombinedOutput(); err != nil || len(files) != 2 {
		t.Fatalf("%v: %v\n%s", files, err, out)
	}
}

// TestOutsideGitea runs testdata/gitea*.txtar against one server. The scripts have the tokens of its users in
// $MAINTAINER, $CONTRIBUTOR and $STRANGER, and commands of their own. api METHOD PATH [JSON [TEXT]] calls Gitea
// until it succeeds with TEXT in the answer, and prints the answer. It acts as $AS, or else as the maintainer.
// failjob LOG fails the next Actions job, as the runner whose registration token the last command printed.
func TestOutsideGitea(t *testing.T) {
	site, tokens := startGitea(t)
	api := func(ts *testscript.TestScript, _ bool, args []string) {
		args = append(args, "", "")
		token := tokens[cmp.Or(ts.Getenv("AS"), "maintainer")]
		answer, err := call(args[0], site+"/api/v1/"+args[1], token, args[2], args[3])
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), answer)
	}
	params := scriptParams("testdata/gitea*.txtar", func(env *testscript.Env) {
		env.Vars = append(env.Vars, "SITE="+site, "GITEA_TOKEN="+tokens["maintainer"])
		for user, token := range tokens {
			env.Setenv(strings.ToUpper(user), token)
		}
	})
	params.Cmds["api"] = api
	params.Cmds["failjob"] = func(ts *testscript.TestScript, _ bool, args []string) {
		failJob(ts, site, ts.ReadFile("stdout"), args[0])
	}
	testscript.Run(t, params)
}

// failJob speaks the protocol of Gitea's runners, which is all that Gitea needs to have a job's log.
func failJob(ts *testscript.TestScript, site, registration, log string) {
	var got struct {
		Token  string
		Runner struct{ UUID, Token string }
		Task   struct {
			ID      string
			Context struct{ SHA string }
		}
	}
	send := func(method, body string) {
		address := site + "/api/actions/runner.v1.RunnerService/" + method
		req, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
		req.Header = http.Header{
			"Content-Type": {"application/json"}, "X-Runner-Uuid": {got.Runner.UUID},
			"X-Runner-Token": {got.Runner.Token},
		}
		resp, err := http.DefaultClient.Do(req)
		ts.Check(err)
		defer resp.Body.Close()
		data, _ := io.ReadAll(resp.Body)
		if resp.StatusCode != http.StatusOK || json.Unmarshal(data, &got) != nil {
			ts.Fatalf("%s: %s %s", method, resp.Status, data)
		}
	}
	ts.Check(json.Unmarshal([]byte(registration), &got))
	send("Register", fmt.Sprintf(`{"name":"test","token":%q,"labels":["test"]}`, got.Token))
	// Gitea may start the workflow twice on one commit, when it handles an earlier push late.
	broken := ""
	eventually(ts, "the job of a later commit", func() bool {
		got.Task.ID = ""
		send("FetchTask", "{}")
		task := got.Task
		if task.ID == "" {
			return false
		}
		broken = cmp.Or(broken, task.Context.SHA)
		if task.Context.SHA != broken {
			return true
		}
		now := time.Now().UTC().Format(time.RFC3339)
		rows := fmt.Sprintf(`[{"time":%q,"content":%q}]`, now, log)
		send("UpdateLog", fmt.Sprintf(`{"taskId":%q,"rows":%s,"noMore":true}`, task.ID, rows))
		send("UpdateTask", fmt.Sprintf(`{"state":{"id":%q,"result":"RESULT_FAILURE","stoppedAt":%q}}`, task.ID, now))
		return false
	})
}

// call tries again for a while, because Gitea starts, and works out whether a branch merges, in the background.
func call(method, address, token, body, want string) (answer string, err error) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		req, _ := http.NewRequest(method, address, strings.NewReader(body))
		req.Header = http.Header{"Authorization": {"token " + token}, "Content-Type": {"application/json"}}
		var resp *http.Response
		resp, err = http.DefaultClient.Do(req)
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if resp.StatusCode < 300 && strings.Contains(string(data), want) {
			return string(data), nil
		}
		err = fmt.Errorf("%s %s: %s %s", method, address, resp.Status, data)
	}
	return "", err
}

const giteaConfig = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[repository]
DEFAULT_BRANCH = main
[api]
MAX_RESPONSE_ITEMS = 1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

// startGitea serves on loopback, one item a page, and gives its address and the token of each user.
func startGitea(t *testing.T) (site string, tokens map[string]string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	port := listener.Addr().(*net.TCPAddr).Port
	defer listener.Close()
	dir, err := os.MkdirTemp("", "gitea-") // t.TempDir's parent is closed to other users
	must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	config := filepath.Join(dir, "app.ini")
	must(os.WriteFile(config, fmt.Appendf(nil, giteaConfig, port), 0o600))
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 { // Gitea refuses to run as root.
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(os.Chown(dir, nobody, nobody))
		must(os.Chown(config, nobody, nobody))
	}
	program, err := exec.LookPath("gitea") // It finds itself again by the name it was started with.
	must(err)
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--work-path", dir, "--config", config}, args...)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir,
			[]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + dir, "USER=gitea"}, attributes
		return cmd
	}
	admin := func(step string) []byte {
		out, err := gitea(strings.Fields(step)...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %s: %v\n%s", step, err, out)
		}
		return out
	}
	admin("migrate")
	tokens = map[string]string{}
	for _, user := range []string{"maintainer", "contributor", "stranger"} {
		out := admin(fmt.Sprintf("admin user create --username %s --email %[1]s@example.invalid --random-password "+
			"--must-change-password=false --access-token --access-token-scopes all", user))
		tokens[user] = string(regexp.MustCompile(`[0-9a-f]{40}`).Find(out))
	}
	must(listener.Close())
	server := gitea("web")
	must(server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	return fmt.Sprintf("http://127.0.0.1:%d", port), tokens
}
