//go:build !linux

package harness

func unmapProgram() {}
