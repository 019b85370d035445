package workspace

import (
	"maps"
	"slices"
)

type pathSet map[string]bool

func (s pathSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }
