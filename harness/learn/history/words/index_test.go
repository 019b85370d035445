package words

import (
	"slices"
	"testing"
)

func TestRareWordsDecideWhatIsNearest(t *testing.T) {
	index := NewIndex([]string{
		"Run the build first.", "Run the build last.", "Uploads go through the mirror.", "Run the build twice.",
		"A mirror is slow.", "发布前先备份数据库",
	})
	for text, want := range map[string][]int{
		"Run a build, then upload to the mirror": {2, 0},
		"记得备份数据库":                                {5},
		"Polish the mirror":                      nil,
	} {
		if got := index.Nearest(text, 2); !slices.Equal(got, want) {
			t.Errorf("%q gave %v, want %v", text, got, want)
		}
	}
}
