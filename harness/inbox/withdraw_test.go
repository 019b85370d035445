package inbox_test

import (
	"testing"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/fact"
)

func TestAFileIsWithdrawnOrClaimedButNotBoth(t *testing.T) {
	c := fresh(t)
	why, never := fact.Text("taken back"), func(string) bool { return false }
	name := must(c.Drop([]byte("hello"), "txt"))
	file := c.await(1)[0]

	release, ok := c.Claim(file)
	if !ok || c.Withdraw(name, why, never) == nil {
		t.Fatal("a file whose turn has come must stay")
	}
	release()
	if c.Withdraw(name, why, func(id string) bool { return id == file.ID }) == nil {
		t.Fatal("a file that took effect before its server died was withdrawn")
	}

	c.check(c.Withdraw(name, why, never))
	if _, ok := c.Claim(file); ok {
		t.Error("the server, which had read the file before, could still claim it")
	}
	if fate, reply := c.FateOf(name); fate != inbox.Answered || reply.OK || reply.Message != "taken back" {
		t.Errorf("whoever waits for it learns %v, %+v", fate, reply)
	}
}
