package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(Item{Price: 250, Count: 2}); got != 500 {
		t.Errorf("got %d, want 500", got)
	}
}

func TestEmpty(t *testing.T) {
	if got := Total(); got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}
