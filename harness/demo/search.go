package demo

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

const gapsFile = "gaps.txt"

// Step is one turn of the demo's agent, in the current folder. It moves to a neighbour of the
// sequence that it finds, and knows nothing of which moves are good or even correct.
func Step(round int) (summary string, err error) {
	data, err := os.ReadFile(gapsFile)
	if err != nil {
		return "", fmt.Errorf("this agent only works in the repository of `autosure demo`: %w", err)
	}
	gaps := strings.Fields(string(data))
	if len(gaps) == 0 {
		gaps = []string{"1"}
	}
	largest, err := strconv.Atoi(gaps[0])
	if err != nil {
		return "", fmt.Errorf("%s must hold whole numbers: %w", gapsFile, err)
	}
	switch {
	case round%2 == 1:
		gaps = slices.Insert(gaps, 0, strconv.Itoa(3*largest+1))
		summary = "Add the gap " + gaps[0]
	case round%8 == 2:
		summary = "Drop the gap " + gaps[len(gaps)-1]
		gaps = gaps[:len(gaps)-1]
	default:
		gaps[0] = strconv.Itoa(largest + 1)
		summary = fmt.Sprintf("Nudge the gap %d to %s", largest, gaps[0])
	}
	return summary, os.WriteFile(gapsFile, []byte(strings.Join(gaps, " ")+"\n"), 0o644)
}
