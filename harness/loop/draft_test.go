package loop

import "testing"

func TestATitleEndsWhereTheGoalsDetailsBegin(t *testing.T) {
	for goal, want := range map[string]string{
		"Add a discount": "Add a discount",
		"Improve the lists:\n- commas\n- generators":  "Improve the lists",
		"Improve the lists:\r\n1. commas":             "Improve the lists",
		"Add a discount\r\n\r\nIt is never negative.": "Add a discount",
		"# Add a discount\nIt is never negative.":     "Add a discount",
		"Add a discount that\nis never negative":      "Add a discount that\nis never negative",
		"Fix this panic:\n```\nnil map\n```":          "Fix this panic",
		"#12 is still broken":                         "#12 is still broken",
		"改进列表的写法：\n- 逗号":                              "改进列表的写法",
		"Goal:\n\nAdd a discount":                     "Goal:\n\nAdd a discount",
	} {
		if got := titleOf(goal); got != want {
			t.Errorf("titleOf(%q) = %q, want %q", goal, got, want)
		}
	}
}
