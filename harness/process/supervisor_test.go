package process

import (
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func TestRun(t *testing.T) {
	s, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for range 2 {
		out := NewTail(99)
		r, err := s.Run(t.Context(), Spec{Argv: Shell("cat; sleep 99 & exit 3"), Stdin: strings.NewReader("hi"), Stdout: out})
		if err != nil || r.ExitCode != 3 || out.String() != "hi" {
			t.Fatal(r, err, out)
		}
	}
}
