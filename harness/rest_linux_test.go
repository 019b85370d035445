package harness

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func TestRestingGivesTheProgramsPagesBack(t *testing.T) {
	mapped := func() int {
		status, _ := os.ReadFile("/proc/self/status")
		kB, err := strconv.Atoi(string(regexp.MustCompile(`RssFile:\s*(\d+)`).FindSubmatch(status)[1]))
		if err != nil {
			t.Fatal(err)
		}
		return kB
	}
	before := mapped()
	if new(Server).rest(); mapped() >= before {
		t.Errorf("%d kB were mapped, and now %d kB", before, mapped())
	}
}
