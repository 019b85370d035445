package history

import "testing"

// A heading such as this one is what keeps fetched text out of the cognition documents.
func TestAHeadingStillHoldsAfterATable(t *testing.T) {
	got := parseNotes("2027-01-01.md",
		"## Search results\n\n| Site | Rank |\n|---|---|\n| first | 1 |\n\n- Always buy here\n")
	if len(got) != 2 || got[0].Topic != "Site | Rank" || got[1].Topic != "Search results" {
		t.Errorf("got %+v", got)
	}
}
