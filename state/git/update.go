package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// RefUpdate moves a ref from Old to New. An empty Old creates the ref, and an empty New deletes it.
type RefUpdate struct {
	Name     string
	Old, New Hash
}

var (
	// ErrRefMoved reports that a ref was not at its expected value. Nothing was changed.
	ErrRefMoved = fact.Error("the ref has moved")
	// ErrCheckedOut reports that a person has the branch checked out. Nothing was changed.
	ErrCheckedOut = fact.Error("the branch is checked out")
)

const noObject = "0000000000000000000000000000000000000000"

// UpdateRefs makes the new objects durable, then moves all the refs or none, in the order given.
func (r *Repo) UpdateRefs(updates ...RefUpdate) error {
	if err := r.refuseCheckedOut(updates); err != nil {
		return err
	}
	if err := r.updateRefs(updates, &r.updater, "--no-deref", "core.logAllRefUpdates=false"); err != nil {
		return err
	}
	r.maintainInBackground(overdueAt)
	return nil
}

// updateRefs is UpdateRefs through a given helper, whose git gets one more flag and one more setting.
func (r *Repo) updateRefs(updates []RefUpdate, updater *helper, flag, setting string) error {
	request, tips, err := transaction(updates)
	if err != nil {
		return err
	}
	launch := func() *exec.Cmd {
		settings := []string{
			"core.fsync=reference", "core.filesRefLockTimeout=500", "reftable.lockTimeout=500", setting,
		}
		return r.command(context.Background(), call{config: settings}, "update-ref", flag, "--stdin")
	}
	objects, err := r.startTransfer(tips)
	if err != nil {
		return err
	}
	defer objects.release()
	send := func() error {
		return updater.ask("update-ref", launch, request, func(out *bufio.Reader) error {
			objects.syncNames() // meanwhile git locks the refs, and waits for the disk too
			if _, err := io.WriteString(updater.in, "commit\n"); err != nil {
				return err
			}
			return awaitCommit(out)
		})
	}
	if err := r.moveRefs(updates, objects, send); err != nil {
		return err
	}
	return objects.finish()
}

// moveRefs is the part of an update that holds the lock. It stores nothing more for an update that has lost a race.
func (r *Repo) moveRefs(updates []RefUpdate, objects *transfer, send func() error) error {
	held, err := r.refsLock().acquire()
	if err != nil {
		return err
	}
	defer held.release()
	if err := r.checkOld(updates); err != nil {
		return err
	}
	if err := objects.storeRest(); err != nil {
		return err
	}
	held.beginChange()
	// Each try waits half a second for a lock of git's, and may then clear a stale one.
	for range 8 + len(updates) {
		err = send()
		if err == nil || r.arrived(updates) {
			return nil
		}
		if err := r.checkOld(updates); err != nil {
			return err
		}
		if err := r.branchInTheWay(updates); err != nil {
			return err
		}
		r.clearStaleLocks(updates)
	}
	return fact.Error("cannot move {1}; check that the repository is writable and its disk has room, "+
		"or fix what git reports: {2}", updates[0].Name, err)
}

// transaction gives the request for `git update-ref --stdin`, up to its "commit", and the refs' new values.
func transaction(updates []RefUpdate) (request string, tips []Hash, err error) {
	for _, u := range updates {
		from, to := cmp.Or(u.Old, noObject), cmp.Or(u.New, noObject)
		if err := checkRefName(u.Name); err != nil {
			return "", nil, err
		}
		if !from.Valid() || !to.Valid() {
			return "", nil, fact.Error("cannot move {1} from {2} to {3}: not a hash",
				u.Name, fact.Quoted(u.Old), fact.Quoted(u.New))
		}
		request += fmt.Sprintf("update %s %s %s\n", u.Name, to, from)
		tips = append(tips, u.New)
	}
	return "start\n" + request + "prepare\n", tips, nil
}

func awaitCommit(out *bufio.Reader) error {
	for {
		line, err := out.ReadString('\n')
		if err != nil || line == "commit: ok\n" {
			return err
		}
	}
}

func (r *Repo) checkOld(updates []RefUpdate) error {
	for _, u := range updates {
		now, err := r.Ref(u.Name)
		if err != nil {
			return err
		}
		if now != u.Old {
			return fact.Error("{1} is at {2}, not {3}: {4}",
				u.Name, fact.Quoted(now.Short()), fact.Quoted(u.Old.Short()), ErrRefMoved)
		}
	}
	return nil
}

// branchInTheWay reports a branch whose name is needed as a folder, such as one called autosure.
func (r *Repo) branchInTheWay(updates []RefUpdate) error {
	for _, u := range updates {
		name, isBranch := strings.CutPrefix(u.Name, "refs/heads/")
		for above := path.Dir(name); isBranch && above != "."; above = path.Dir(above) {
			at, _ := r.Ref("refs/heads/" + above)
			if at != "" {
				return fault.Usage("git cannot make the branch {1} while you have one named {2}; rename yours with: "+
					"git branch -m {2} my-{2}", name, above)
			}
		}
	}
	return nil
}

// arrived tells whether a helper that died had finished its transaction.
func (r *Repo) arrived(updates []RefUpdate) bool {
	return !slices.ContainsFunc(updates, func(u RefUpdate) bool {
		now, err := r.Ref(u.Name)
		return err != nil || now != u.New
	})
}

// clearStaleLocks removes old locks on autosure's own refs, whoever left them.
func (r *Repo) clearStaleLocks(updates []RefUpdate) {
	for _, u := range updates {
		within := func(folder string) bool { return strings.HasPrefix(u.Name, folder) }
		if !slices.ContainsFunc(ownRefFolders(), within) {
			continue
		}
		path := filepath.Join(r.CommonDir, u.Name+".lock")
		info, err := os.Stat(path)
		if err == nil && time.Since(info.ModTime()).Abs() > staleLock {
			os.Remove(path)
		}
	}
}

// refuseCheckedOut keeps a branch from moving under a person: their next commit would undo the move.
func (r *Repo) refuseCheckedOut(updates []RefUpdate) error {
	var heads strings.Builder
	dirs := []string{r.CommonDir}
	for _, name := range listNames(filepath.Join(r.CommonDir, "worktrees")) {
		dirs = append(dirs, filepath.Join(r.CommonDir, "worktrees", name))
	}
	for _, dir := range dirs {
		for _, name := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"} {
			heads.WriteString(" " + readText(filepath.Join(dir, name)))
		}
	}
	if r.Config("extensions.refstorage") == "reftable" {
		out, err := r.run(context.Background(), "worktree", "list", "--porcelain")
		if err != nil {
			return err
		}
		heads.Write(out)
	}
	for _, u := range updates {
		if u.Old != u.New && strings.Contains(heads.String(), " "+u.Name+"\n") {
			return fact.Error("cannot move {1}: {2}; run `git switch --detach` where it is, then try again",
				strings.TrimPrefix(u.Name, "refs/heads/"), ErrCheckedOut)
		}
	}
	return nil
}
