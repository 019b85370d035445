package inbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

type checkout struct {
	testing.TB
	*inbox.Box
	root string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, root string) checkout {
	repo := must(git.Open(root))
	t.Cleanup(func() { _ = repo.Close() })
	return checkout{t, must(inbox.Open(root, repo)), root}
}

func fresh(t testing.TB) checkout { return open(t, testrepo.New(t, testrepo.Files{"a": ""})) }

func (c checkout) in(name string) string { return filepath.Join(c.root, ".autosure/inbox", name) }

func (c checkout) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checkout) write(name, text string) { c.check(os.WriteFile(c.in(name), []byte(text), 0o600)) }

// await gives the ready files once there are n.
func (c checkout) await(n int) []inbox.File {
	c.Helper()
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(5 * time.Millisecond) {
		if files := must(c.Ready(c.Context())); len(files) >= n {
			return files
		}
	}
	c.Fatalf("%d files never became ready", n)
	return nil
}

func (c checkout) reply(name string) (reply inbox.Reply) {
	c.check(json.Unmarshal(must(os.ReadFile(filepath.Join(c.root, ".autosure/outbox", name+".json"))), &reply))
	return reply
}

// serve answers every file with its own text, and reports each on the channel.
func (c checkout) serve() <-chan string {
	ctx, cancel := context.WithCancel(c.Context())
	served, done := make(chan string, 1<<16), make(chan struct{})
	go func() {
		defer close(done)
		for wake := c.Watch(ctx); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-wake:
			}
			files, _ := c.Ready(ctx)
			for _, file := range files {
				if err := c.Finish(file, inbox.Reply{OK: true, Message: string(file.Data)}); err != nil {
					c.Error(err)
				}
				served <- string(file.Data)
			}
		}
	}()
	c.Cleanup(func() { cancel(); <-done })
	return served
}

func TestGitSeesNothingNew(t *testing.T) {
	for _, files := range []testrepo.Files{{"a": ""}, {".autosure/.gitignore": "mine\n"}} {
		c := open(t, testrepo.New(t, files))
		c.write("one", "x")
		c.check(c.Finish(c.await(1)[0], inbox.Reply{}))
		c.write("two", "x")
		if status := testrepo.Git(t, c.root, "status", "--porcelain"); status != "" {
			t.Errorf("with %v, git status shows %s", files, status)
		}
	}
}

func TestFoldersAreNeverReachedThroughALink(t *testing.T) {
	for _, dir := range []string{".autosure", ".autosure/inbox", ".autosure/outbox"} {
		root, elsewhere := t.TempDir(), t.TempDir()
		_ = os.Mkdir(filepath.Join(root, filepath.Dir(dir)), 0o755)
		if err := os.Symlink(elsewhere, filepath.Join(root, dir)); err != nil {
			t.Fatal(err)
		}
		if _, err := inbox.Open(root, nil); err == nil || len(must(os.ReadDir(elsewhere))) > 0 {
			t.Errorf("%s was followed: %v", dir, err)
		}
	}
}

func TestAnIDLastsUntilTheFileLeaves(t *testing.T) {
	c := fresh(t)
	c.write("go", "/autosure 1")
	first := c.await(1)[0]
	if again := open(t, c.root).await(1)[0]; again.ID != first.ID {
		t.Error("the id changed across a restart")
	}
	c.check(c.Finish(first, inbox.Reply{OK: true, Run: "r"}))
	if c.Pending() || c.reply("go").Run != "r" {
		t.Error("the file is still pending, or has no reply")
	}
	c.write("go", "/autosure 1")
	if c.await(1)[0].ID == first.ID {
		t.Error("the same file sent again has the same id")
	}
}

func TestFinishLeavesANewerFileOfTheSameName(t *testing.T) {
	c := fresh(t)
	c.write("go", "old")
	old := c.await(1)[0]
	c.write("go", "newer")
	c.check(c.Finish(old, inbox.Reply{OK: true}))
	if got := c.await(1)[0]; string(got.Data) != "newer" {
		t.Errorf("got %q", got.Data)
	}
}

func TestLitterIsIgnored(t *testing.T) {
	c := fresh(t)
	for _, name := range []string{
		".a.swp", "a~", "a.TMP", "a.part", ".DS_Store", "#a#", "Thumbs.db", "~$a.txt", "a.txt:Zone.Identifier",
	} {
		c.write(name, "/autosure stop")
	}
	if files := must(c.Ready(t.Context())); len(files) > 0 || c.Pending() {
		t.Errorf("got %v", files)
	}
}

func TestRefusedFilesAreAnsweredAndKept(t *testing.T) {
	c := fresh(t)
	want := map[string]string{
		"link": "regular", "pipe": "regular", "folder": "regular", "big": "1 MiB", "hard": "hard link",
	}
	c.check(os.Symlink("../../a", c.in("link")))
	c.check(syscall.Mkfifo(c.in("pipe"), 0o600))
	c.check(os.Mkdir(c.in("folder"), 0o700))
	c.check(os.Link(filepath.Join(c.root, "a"), c.in("hard")))
	c.write("big", strings.Repeat("x", inbox.MaxSize+1))
	c.write("theirs", "x")
	if os.Chown(c.in("theirs"), os.Geteuid()+1, -1) == nil {
		want["theirs"] = "another user"
	} else {
		c.check(os.Remove(c.in("theirs")))
	}
	for _, file := range c.await(len(want)) {
		if file.Refusal == nil || !strings.Contains(file.Refusal.Error(), want[file.Name]) || file.Data != nil {
			t.Fatalf("%s: %v", file.Name, file.Refusal)
		}
		c.check(c.Finish(file, inbox.Reply{Message: file.Refusal.Error()}))
		must(os.Lstat(filepath.Join(c.root, c.reply(file.Name).Kept)))
	}
	if c.Pending() {
		t.Error("a refused file is still pending")
	}
}

func TestTheTextOfAMistakeIsKeptOnce(t *testing.T) {
	c, name := fresh(t), strings.Repeat("长", 85)
	for range 2 {
		c.write(name, "/autosrue 5")
		c.check(c.Finish(c.await(1)[0], inbox.Reply{}))
	}
	kept := must(filepath.Glob(filepath.Join(c.root, ".autosure/outbox/refused/*")))
	if len(kept) != 1 || string(must(os.ReadFile(kept[0]))) != "/autosrue 5" {
		t.Errorf("kept %v", kept)
	}
}

func TestATrackedFileIsRefusedOnceAndStays(t *testing.T) {
	c := open(t, testrepo.New(t, testrepo.Files{".autosure/inbox/go.toml": "goal = 'x'"}))
	file := c.await(1)[0]
	if file.Refusal == nil || file.Data != nil {
		t.Fatalf("got %+v", file)
	}
	c.check(c.Finish(file, inbox.Reply{}))
	for _, box := range []checkout{c, open(t, c.root)} {
		box.write("mine", "x")
		if files := box.await(1); len(files) != 1 || files[0].Name != "mine" {
			t.Errorf("answered again: %v", files)
		}
	}
	if status := testrepo.Git(t, c.root, "status", "--porcelain"); status != "" {
		t.Errorf("git status shows %s", status)
	}
}

func TestAFileThatACheckoutIsBringingIsNotObeyed(t *testing.T) {
	c := fresh(t)
	c.write("mine", "x")
	c.check(c.Finish(c.await(1)[0], inbox.Reply{OK: true}))
	lock := filepath.Join(c.root, ".git/index.lock")
	c.check(os.WriteFile(lock, nil, 0o600))
	c.write("pulled", "/autosure 1 x")
	if files := must(c.Ready(t.Context())); len(files) > 0 {
		t.Errorf("read before git had written its index: %v", files)
	}
	c.check(os.Remove(lock))
	testrepo.Git(t, c.root, "add", "-f", c.in("pulled"))
	if c.await(1)[0].Refusal == nil {
		t.Error("not refused")
	}
}

func TestFilesOfASubmoduleAreRefused(t *testing.T) {
	c := fresh(t)
	c.write(".git", "gitdir: elsewhere")
	c.write("go", "/autosure 1 x")
	if c.await(1)[0].Refusal == nil {
		t.Error("not refused")
	}
}

func TestABurstArrivesOnceAndInOrder(t *testing.T) {
	c := fresh(t)
	served := c.serve()
	for i := range 1000 {
		c.write(strconv.Itoa(i), strconv.Itoa(i))
	}
	for i := range 1000 {
		if got := <-served; got != strconv.Itoa(i) {
			t.Fatalf("command %d was %q", i, got)
		}
	}
	if c.Pending() || len(served) > 0 {
		t.Error("some were doubled")
	}
}

func TestTheInboxMayBeDeletedAndMadeAgain(t *testing.T) {
	c := fresh(t)
	served := c.serve()
	for _, dir := range []string{".autosure/inbox", ".autosure"} {
		if reply := must(c.Await(t.Context(), must(c.Drop([]byte(dir), "txt")))); reply.Message != dir {
			t.Errorf("got %+v", reply)
		}
		<-served
		c.check(os.RemoveAll(filepath.Join(c.root, dir)))
		c.check(os.MkdirAll(c.in(""), 0o755))
		c.write("again", "again")
		<-served
	}
}

func TestOldRepliesArePruned(t *testing.T) {
	c := fresh(t)
	outbox := filepath.Join(c.root, ".autosure/outbox")
	for i := range 2100 {
		path := filepath.Join(outbox, fmt.Sprint(i, ".json"))
		when := time.Now().Add(-time.Hour - time.Duration(i)*time.Second)
		c.check(os.WriteFile(path, nil, 0o600))
		c.check(os.Chtimes(path, when, when))
	}
	c.write("new", "x")
	c.check(c.Finish(c.await(1)[0], inbox.Reply{OK: true}))
	_, err := os.Stat(filepath.Join(outbox, "2099.json"))
	if err == nil || len(must(os.ReadDir(outbox))) != 2000 || !c.reply("new").OK {
		t.Error("the outbox does not hold just the newest replies")
	}
}

func TestPhrasesRotateAndAreReadEachTime(t *testing.T) {
	root := t.TempDir()
	if inbox.Phrases(root, "en", 0) == inbox.Phrases(root, "en", 1) ||
		!strings.Contains(inbox.Phrases(root, "zh", 0), "继续") {
		t.Error("the defaults do not rotate, or are not Chinese")
	}
	testrepo.Write(t, root, testrepo.Files{".autosure/phrases.txt": "\ufeff# note\r\none\r\n\r\n　＃ 注释\r\n two \r\n"})
	got := []string{inbox.Phrases(root, "en", 0), inbox.Phrases(root, "en", 1), inbox.Phrases(root, "en", 2)}
	if !slices.Equal(got, []string{"one", "two", "one"}) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkDropToReply(b *testing.B) {
	c := fresh(b)
	served := c.serve()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		c.write("status", "/autosure status")
		<-served
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}

func BenchmarkBurst(b *testing.B) {
	for _, n := range []int{1000, 4000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			c := fresh(b)
			served := c.serve()
			for b.Loop() {
				for i := range n {
					c.write(strconv.Itoa(i), "/autosure status")
				}
				for range n {
					<-served
				}
			}
		})
	}
}
