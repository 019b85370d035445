package inbox_test

import (
	"os"
	"testing"
)

func TestAFileStillBeingWrittenIsNotReadAndHoldsNothingUp(t *testing.T) {
	c := fresh(t)
	served := c.serve()
	slow := must(os.Create(c.in("slow")))
	must(slow.WriteString("/autosure 1"))
	c.write("quick", "quick")
	if got := <-served; got != "quick" || c.Pending() {
		t.Fatalf("got %q while the file was open", got)
	}
	must(slow.WriteString("0"))
	c.check(slow.Close())
	if got := <-served; got != "/autosure 10" {
		t.Errorf("got %q", got)
	}
}
