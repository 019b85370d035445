package words

import (
	"strings"
	"testing"
)

func TestPhrasesReadAsTheyWereWritten(t *testing.T) {
	if got := strings.Join(Of("请整理本周的竞品价格表, as CSV").Phrases(), " "); got != "csv 整理本周 竞品价格表" {
		t.Errorf("got %q", got)
	}
}
