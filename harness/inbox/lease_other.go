//go:build !linux

package inbox

import "os"

func writersOf(*os.File) writerState { return unknownWriters }
