package harness

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the binary's read-only pages. Start-up maps nearly all of them, while an
// idle watcher needs few; they stay in the page cache and come back when touched.
func unmapProgram() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	code := reflect.ValueOf(unmapProgram).Pointer()
	var program, inode, access string
	var start, end uintptr
	for line := range strings.Lines(string(smaps)) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			access, inode = fields[1], fields[3]+" "+fields[4]
			if _, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end); err != nil {
				return
			} else if start <= code && code < end && fields[4] != "0" {
				program = inode
			}
		// A mapping that the loader has written to would lose those changes.
		case len(fields) == 3 && fields[0] == "Anonymous:" && fields[1] == "0" && inode == program && !strings.Contains(access, "w"):
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
