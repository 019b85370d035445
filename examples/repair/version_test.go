package version

import "testing"

func ascending(t *testing.T, versions ...string) {
	t.Helper()
	for i, newer := range versions[1:] {
		if older := versions[i]; Compare(older, newer) != -1 || Compare(newer, older) != 1 {
			t.Errorf("%s should come before %s", older, newer)
		}
	}
}

func TestOrder(t *testing.T) { ascending(t, "0.9.0", "v1.0.0", "1.0.1", "1.2.0") }

func TestNumbersAreNotText(t *testing.T) { ascending(t, "1.9.0", "1.10.0", "10.0.0") }

func TestPrereleases(t *testing.T) {
	ascending(t, "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-rc.2", "1.0.0-rc.11", "1.0.0")
}

func TestBuildIsIgnored(t *testing.T) {
	if Compare("1.0.0+linux", "1.0.0+darwin") != 0 {
		t.Error("what follows a + should not count")
	}
}
