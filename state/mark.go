package state

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// RoundsMark gives a digest that changes whenever one of a run's rounds up to last is added or
// altered. It reads three folders, however many rounds there are.
func (v View) RoundsMark(id ID, last int) (string, error) {
	sum := sha256.New()
	dir := id.Dir() + "/rounds"
	for step := range strings.SplitSeq(numbered("", last+1)[1:], "/") {
		entries, err := v.List(dir)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if len(entry.Name) < len(step) || len(entry.Name) == len(step) && entry.Name < step {
				sum.Write([]byte(entry.Hash))
			}
		}
		dir += "/" + step
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
