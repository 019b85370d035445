//go:build outside

package remote

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autosure/autosure/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func TestOutsideWorkflows(t *testing.T) {
	files, _ := filepath.Glob("../../examples/workflows/*.yml")
	if out, err := exec.Command("actionlint", files...).CombinedOutput(); err != nil || len(files) != 2 {
		t.Fatalf("%v: %v\n%s", files, err, out)
	}
}

// TestOutsideGitea runs testdata/gitea.txtar, which has one command of its own:
// api METHOD PATH [JSON [TEXT]] calls Gitea until it succeeds with TEXT in the answer, and prints the answer.
func TestOutsideGitea(t *testing.T) {
	site, token := startGitea(t)
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/gitea.txtar"}, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			source, err := filepath.Abs("../..")
			env.Vars = append(append(env.Vars, testbin.Env(filepath.Join(env.WorkDir, "home"))...), "SOURCE="+source,
				"SITE="+site, "GITEA_TOKEN="+token)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool,
			[]string){"api": func(ts *testscript.TestScript, _ bool, args []string) {
			args = append(args, "", "")
			answer, err := call(args[0], site+"/api/v1/"+args[1], token, args[2], args[3])
			ts.Check(err)
			fmt.Fprintln(ts.Stdout(), answer)
		}},
	})
}

// call tries again for a while, because Gitea starts, and works out whether a branch merges, in the background.
func call(method, address, token, body, want string) (answer string, err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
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
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

// startGitea serves on loopback, one item a page, and gives its address and the token of the user maintainer.
func startGitea(t *testing.T) (site, token string) {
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
	var out []byte
	for _, step := range []string{
		"migrate",
		"admin user create --username maintainer --random-password --email m@example.invalid " +
			"--must-change-password=false",
		"admin user generate-access-token --username maintainer --scopes all --raw",
	} {
		out, err = gitea(strings.Fields(step)...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %s: %v\n%s", step, err, out)
		}
	}
	must(listener.Close())
	server := gitea("web")
	must(server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	return fmt.Sprintf("http://127.0.0.1:%d", port), strings.TrimSpace(string(out))
}
