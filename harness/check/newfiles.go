package check

import (
	"bytes"
	"context"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const (
	// largeFile is where a file stops being something that a person would read in a review.
	largeFile = 1 << 20
	// binaryProbe is how far git looks for a zero byte to call a file binary.
	binaryProbe = 8000
)

// newFiles draws attention to new files that a diff does not show, such as a compiled program.
type newFiles struct{ *Suite }

func (n newFiles) Judge(_ context.Context, c Candidate) (Result, error) {
	if !c.Changes() && c.Occasion != Accepted {
		return Result{}, nil
	}
	changes, err := n.Repo.DiffTrees(c.KeptTree, c.Tree)
	if err != nil {
		return Result{}, err
	}
	var large, binary []string
	for _, change := range changes {
		if change.Old != "" || !change.NewMode.Regular() {
			continue
		}
		size, err := n.Repo.BlobSize(change.New)
		if err != nil {
			return Result{}, err
		}
		if size > largeFile {
			large = append(large, change.Path)
			continue
		}
		data, err := n.Repo.ReadBlob(change.New)
		if err != nil {
			return Result{}, err
		}
		if bytes.IndexByte(data[:min(len(data), binaryProbe)], 0) >= 0 {
			binary = append(binary, change.Path)
		}
	}
	var result Result
	if len(large) > 0 {
		detail := fact.Of("New, and over 1 MiB: {1}.", large)
		result.Attention = append(result.Attention, state.Mind(state.AttentionLarge, detail))
	}
	if len(binary) > 0 {
		detail := fact.Of("New, and binary: {1}.", binary)
		result.Attention = append(result.Attention, state.Mind(state.AttentionBinary, detail))
	}
	return result, nil
}
