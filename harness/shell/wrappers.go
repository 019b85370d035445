package shell

import "strings"

// Kind says how a program starts another. It is zero for all that are no wrappers.
type Kind int

const (
	// Plain wrappers only change how the command that follows them runs.
	Plain Kind = iota + 1
	// Elevating wrappers run it as another user.
	Elevating
	// Runner wrappers are tools of their own, which may install, fetch or schedule. A command is
	// somewhere among their arguments, and only they know where.
	Runner
)

type wrapper struct {
	kind Kind
	// valued lists the options whose value is the next argument.
	valued string
	// operands is how many arguments stand between the options and the command.
	operands int
}

// wrapperOf is the list of the programs whose job is to start another.
func wrapperOf(program string) wrapper {
	switch program {
	case "builtin", "command", "nohup", "setsid":
		return wrapper{kind: Plain}
	case "env":
		return wrapper{kind: Plain, valued: "-u --unset -C --chdir"}
	case "exec":
		return wrapper{kind: Plain, valued: "-a"}
	case "nice":
		return wrapper{kind: Plain, valued: "-n --adjustment"}
	case "stdbuf":
		return wrapper{kind: Plain, valued: "-i --input -o --output -e --error"}
	case "taskset":
		return wrapper{kind: Plain, operands: 1}
	case "time":
		return wrapper{kind: Plain, valued: "-f --format -o --output"}
	case "timeout":
		return wrapper{kind: Plain, valued: "-s --signal -k --kill-after", operands: 1}
	case "xargs":
		return wrapper{kind: Plain, valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s"}
	case "sudo", "doas", "run0", "pkexec":
		return wrapper{kind: Elevating, valued: "-u --user -g --group -C -D --chdir -p --prompt"}
	case "su", "sudoedit":
		return wrapper{kind: Elevating, valued: "-c --command -s --shell", operands: 1}
	case "npx", "bunx", "cross-env", "dotenv", "deno", "go", "bundle",
		"uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pixi", "conda", "coverage",
		"torchrun", "accelerate", "deepspeed", "mpirun", "srun", "xvfb-run", "valgrind", "perf":
		return wrapper{kind: Runner}
	}
	return wrapper{}
}

// KindOf says whether a program is a wrapper, and of which kind.
func KindOf(program string) Kind { return wrapperOf(program).kind }

// starts gives the commands that are spelled out in the call's arguments.
func (c Call) starts() []Call {
	if c.Is("find") {
		return findActions(c[1:])
	}
	wrapper := wrapperOf(c.Program())
	if wrapper.kind != Plain && wrapper.kind != Elevating {
		return nil
	}
	rest := skipOptions(c[1:], wrapper.valued)
	if c.Is("command") && c[:len(c)-len(rest)].Has("-v -V") {
		return nil // it only looks the program up
	}
	rest = rest[min(wrapper.operands, len(rest)):]
	for len(rest) > 0 && c.Is("env sudo") && strings.Contains(rest[0], "=") {
		rest = rest[1:]
	}
	return []Call{rest}
}

// skipOptions gives the arguments from the first that is neither an option nor an option's value.
func skipOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		if option == "--" {
			break
		}
		if len(args) > 0 && takesNext(option, valued) {
			args = args[1:]
		}
	}
	return args
}

// takesNext follows getopt: in a group such as -0n, the first letter that takes a value takes the
// rest of the group, or else the next argument.
func takesNext(option, valued string) bool {
	if strings.HasPrefix(option, "--") {
		return Among(option, valued)
	}
	for i := 1; i < len(option); i++ {
		if Among("-"+option[i:i+1], valued) {
			return i == len(option)-1
		}
	}
	return false
}

// findActions gives the command of each -exec among find's arguments.
func findActions(args []string) (calls []Call) {
	for i := 0; i < len(args); i++ {
		if !Among(args[i], "-exec -execdir -ok -okdir") {
			continue
		}
		start := i + 1
		for i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}") {
			i++
		}
		calls = append(calls, args[start:i])
	}
	return calls
}
