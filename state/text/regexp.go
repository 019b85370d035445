package text

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern at its first use, so that commands which never need it start sooner.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
