package process

import (
	"os"
	"slices"
	"strings"
	"unsafe"
)

// BlankArguments overwrites the values of these flags where other processes, such as ps, read this one's arguments.
// os.Args keeps them. It must be called before anything else holds a string of os.Args.
func BlankArguments(flags ...string) {
	shown := slices.Clone(os.Args)
	for i := 1; i < len(shown); i++ {
		flag, value, _ := strings.Cut(shown[i], "=")
		if slices.Contains(flags, shown[i-1]) {
			value = shown[i]
		} else if !slices.Contains(flags, flag) {
			continue
		}
		os.Args[i] = strings.Clone(shown[i])
		// The runtime leaves these strings in the memory that the kernel shows, which is writable.
		memory := unsafe.Slice(unsafe.StringData(value), len(value))
		for at := range memory {
			memory[at] = '*'
		}
	}
}
