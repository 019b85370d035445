// Package mine finds work that repeats in history and decides, without a model, which of it deserves a skill.
package mine

import "time"

// Spec is a SkillSpec: all that is needed to write a skill and to test it.
type Spec struct {
	Name    string  `json:"name"`
	Purpose string  `json:"purpose"`
	Trigger string  `json:"trigger"`
	Inputs  []Input `json:"inputs"`
	// Outputs are the files that the steps visibly write, with inputs as ${name}, and "standard output".
	Outputs     []string    `json:"outputs"`
	Tools       []string    `json:"tools"`
	Permissions Permissions `json:"permissions"`
	// Steps are shell commands to run in order, each from the repository's root. An input appears
	// as the properly quoted shell variable of its name.
	Steps           []string `json:"steps"`
	SuccessCriteria []string `json:"success_criteria"`
	FailureModes    []string `json:"failure_modes"`
	// Cases come from separate conversations: those with distinct inputs first, newest first.
	Cases []Case `json:"cases,omitempty"`
}

// Input is a part of the steps that varied.
type Input struct {
	// Name is lower case with underscores, and a valid shell variable.
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Permissions say what the steps need beyond reading the repository.
type Permissions struct {
	Write   bool `json:"write"`
	Network bool `json:"network"`
	// Risks say why the steps must not become a skill. They are empty in a proposed Spec.
	Risks []string `json:"risks,omitempty"`
}

// Case is one time that the workflow succeeded.
type Case struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation"`
	When         time.Time `json:"when"`
	// Commit is the repository's commit at the time, if history has it.
	Commit string `json:"commit,omitempty"`
	// Inputs maps each input's name to its value.
	Inputs map[string]string `json:"inputs"`
	// Files maps paths to what the agent wrote there earlier in the conversation.
	Files    map[string]string `json:"files,omitempty"`
	Commands []Command         `json:"commands"`
}

// Command is one recorded shell call of a case. It can hold several steps, as in "a && b".
type Command struct {
	// Text runs from the repository's root, in a shell of its own.
	Text string `json:"text"`
	// Output is standard output and error together, redacted.
	Output string `json:"output"`
	Exit   int    `json:"exit"`
	// Cut says that Output holds only some of the lines, perhaps none.
	Cut bool `json:"cut,omitempty"`
}
