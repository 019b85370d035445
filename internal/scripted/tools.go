package scripted

import (
	"bytes"
	"fmt"
	"strings"
)

// toolbox is what one CLI calls its tools and their arguments.
type toolbox struct {
	shell, read, write, pathKey string
	// background is the argument that keeps the shell from waiting. Without one, the command ends in &.
	background string
}

func (c call) offers(tool string) bool { return bytes.Contains(c.Tools, []byte(`"name":"`+tool+`"`)) }

// tool gives the call that carries out the step, among the tools that the CLI offers. It gives no
// name for a step of text.
func (c call) tool() (name, arguments string) {
	step := c.step
	tools := toolbox{"exec", "read", "write", "path", "background"} // OpenClaw
	switch {
	case step.path == "" && step.command == "":
		return step.tool, step.arguments
	case c.offers("exec_command"):
		return "exec_command", codexArguments(step)
	case c.offers("Bash"):
		tools = toolbox{"Bash", "Read", "Write", "file_path", "run_in_background"}
	case c.offers("bash"):
		tools = toolbox{"bash", "read", "write", "filePath", ""}
	case c.offers("read_file"):
		tools = toolbox{"run_shell_command", "read_file", "write_file", "file_path", "is_background"}
	}
	extra := ""
	switch {
	case step.reads:
		return tools.read, fmt.Sprintf(`{%q:%s}`, tools.pathKey, quote(step.path))
	case step.path != "":
		return tools.write, fmt.Sprintf(`{%q:%s,"content":%s}`, tools.pathKey, quote(step.path), quote(step.content))
	case step.background && tools.background == "":
		step.command += " >/dev/null 2>&1 &"
	case step.background:
		extra = fmt.Sprintf(`,%q:true`, tools.background)
	}
	return tools.shell, fmt.Sprintf(`{"command":%s,"description":"Run a command"%s}`, quote(step.command), extra)
}

func codexArguments(step Step) string {
	waitMS := 30_000
	switch {
	case step.reads:
		step.command = "cat " + step.path
	case step.path != "":
		added := strings.ReplaceAll(strings.TrimSuffix(step.content, "\n"), "\n", "\n+")
		step.command = "apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: " + step.path + "\n+" + added +
			"\n*** End Patch\nPATCH"
	case step.background:
		waitMS = 250
	}
	return fmt.Sprintf(`{"cmd":%s,"yield_time_ms":%d}`, quote(step.command), waitMS)
}
