// Package observe finds out what the fence denies a command, and how the command would do without those denials.
//
// A helper runs inside the fence as the command's parent, and the kernel shows it each system call that names a
// file. Where the fence would deny the call, the helper makes it on a stand-in: a file in a scratch folder, the
// workspace's own version, or an empty file. The helper is fenced too, so the command gains no access.
package observe

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state/fact"
)

// Role is the first argument of a copy of this binary that serves as the helper.
const Role = "__process-observe"

// filtered is the second argument of the helper's child, which becomes the command.
const filtered = "--filtered"

// ErrUnsupported means that commands cannot be observed here. That takes Linux 5.14, on amd64 or arm64.
var ErrUnsupported = fact.Error("commands cannot be observed on this machine")

// Setup says where an observed command works. No path holds a symbolic link.
type Setup struct {
	Workspace string
	// Originals are the hidden folders of which Workspace is a version.
	Originals []string
	// Scratch is a new folder, in one that the fence leaves writable.
	Scratch string
}

// Kind is what a command could not do with a path.
type Kind string

// The kinds of findings.
const (
	Read   Kind = "read"   // the fence denies reading or executing it
	Write  Kind = "write"  // the fence denies making, changing or removing it
	Absent Kind = "absent" // the workspace lacks it, and an original has it
)

// Finding is one path that a command could not use.
type Finding struct {
	Kind Kind
	Path string
	// StoodIn says that a stand-in served every use, so the command went on as if it had been allowed.
	StoodIn bool
}

// Command gives the arguments that run argv under observation. Argv[0] must be an absolute path.
func (s Setup) Command(argv []string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	setup, err := json.Marshal(s)
	return append([]string{self, Role, string(setup)}, argv...), err
}

// Findings gives what the command met, in order, once it has ended.
func (s Setup) Findings() ([]Finding, error) {
	file, err := os.Open(s.log())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var findings []Finding
	position := map[Finding]int{}
	for decoder := json.NewDecoder(file); ; {
		var next Finding
		if decoder.Decode(&next) != nil {
			return findings, nil // the end, or a line that a timeout cut short
		}
		key := Finding{Kind: next.Kind, Path: next.Path}
		if at, seen := position[key]; seen {
			findings[at].StoodIn = findings[at].StoodIn && next.StoodIn
			continue
		}
		position[key] = len(findings)
		findings = append(findings, next)
	}
}

// log is where the helper writes one Finding a line. It exists only if the observation began.
func (s Setup) log() string { return filepath.Join(s.Scratch, "findings") }

// Main is the helper. It gives the command's exit code.
func Main(args []string) int {
	if len(args) > 1 && args[0] == filtered {
		_ = execFiltered(args[1:])
		return 127 // as a shell says that it could not start a command
	}
	var setup Setup
	if len(args) < 2 || json.Unmarshal([]byte(args[0]), &setup) != nil {
		return 1
	}
	code, err := run(setup, args[1:])
	if err != nil {
		_ = os.Remove(setup.log())
		return 1
	}
	return code
}
