// Package templates holds the text that is built into the binary: prompts, phrases, messages,
// the default configuration and the agent skill.
package templates
