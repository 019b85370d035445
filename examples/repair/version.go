// Package version orders semantic versions such as 1.4.0-rc.2+linux.
package version

import (
	"slices"
	"strings"
)

// Compare returns -1 if a is older than b, 1 if it is newer, and 0 if they are the same version.
func Compare(a, b string) int {
	coreA, preA := split(a)
	coreB, preB := split(b)
	if order := compareParts(coreA, coreB); order != 0 {
		return order
	}
	return compareParts(preA, preB)
}

// split separates 1.4.0 from rc.2, and drops a leading v.
func split(version string) (core, prerelease string) {
	core, prerelease, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
	return core, prerelease
}

func compareParts(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), strings.Compare)
}
