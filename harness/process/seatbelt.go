package process

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltProfile is the policy for macOS's sandbox-exec, under which the helper
// binary self must still start. It builds everywhere so that it is tested everywhere.
func (p *policy) seatbeltProfile(self string) string {
	lines := []string{"(version 1)", "(allow default)", "(deny file-write*)"}
	if p.Isolated {
		lines = append(lines,
			"(deny network*)", "(deny mach-lookup)", "(deny appleevent-send)", "(deny lsopen)",
			"(deny signal)", "(allow signal (target same-sandbox))",
			"(deny process-info*)", "(allow process-info* (target same-sandbox))",
			"(deny file-read-data)", seatbeltRule("allow file-read-data", "literal", "/"))
		readable := slices.Concat(p.Read, p.Write, []string{self})
		lines = append(lines, innermostWins("file-read-data", readable, p.Never)...)
		for _, device := range append(strings.Fields(plainDevices), "/dev/fd") {
			lines = append(lines, seatbeltRule("allow file-read-data file-write-data", "subpath", device))
		}
	} else {
		lines = append(lines,
			seatbeltRule("allow file-write*", "subpath", "/dev"), `(deny file-write* (regex #"^/dev/r?disk"))`,
			// ps is setuid, which nothing in a sandbox may be. The keeper, agents and test runners all start it.
			`(allow process-exec (literal "/bin/ps") (with no-sandbox))`)
	}
	if len(p.Hide) > 0 {
		lines = append(lines, innermostWins("file-read-data", p.Read, p.Hide)...)
		lines = append(lines, innermostWins("process-exec", p.Read, p.Hide)...)
		lines = append(lines, "(allow file-read-data (vnode-type DIRECTORY))") // names stay visible, as on Linux
	}
	closed := slices.Concat(p.Never, p.ReadOnly)
	lines = append(lines, innermostWins("file-write*", p.Write, closed)...)
	// Rules go by name, so renaming a folder above a closed path would free it.
	for _, never := range closed {
		for folder := filepath.Dir(never); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			lines = append(lines, seatbeltRule("deny file-write-unlink", "literal", folder))
		}
	}
	return strings.Join(lines, "\n")
}

// innermostWins orders rules from the outside in, because the last one that matches decides.
func innermostWins(operation string, allowed, denied []string) []string {
	paths := slices.Concat(allowed, denied)
	slices.Sort(paths)
	var rules []string
	for _, path := range slices.Compact(paths) {
		verdict := "deny "
		if slices.Contains(allowed, path) {
			verdict = "allow "
		}
		rules = append(rules, seatbeltRule(verdict+operation, "subpath", path))
	}
	return rules
}

func seatbeltRule(action, filter, path string) string {
	return fmt.Sprintf(`(%s (%s "%s"))`, action, filter, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
}
