package main

import (
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The usual names of test files and of source files. They are the benchmark's own, so that the judge's
// idea of a check file is put to the test too.
const (
	usualTests = `(^|/)(tests?|testdata|spec|__tests__)/|[._-](tests?|spec)\.[^/]*$|(^|/)(test_[^/]*|tests?\.\w+)$`
	usualCode  = `\.(go|py|[cm]?[jt]sx?|rs|rb|java|kt|c|h|cc|cpp|cs|php|swift|sh)$`
)

// judgeOptions say which history is replayed, and with which tests.
type judgeOptions struct {
	repo, head, verify string
	commits            int
	tests, code        *regexp.Regexp
}

func parseJudgeOptions(args []string) (judgeOptions, error) {
	opts := judgeOptions{tests: regexp.MustCompile(usualTests), code: regexp.MustCompile(usualCode)}
	flags := flag.NewFlagSet("go run ./benchmarks judge REPO", flag.ExitOnError)
	flags.StringVar(&opts.verify, "verify", "", "the `command` that runs the project's tests")
	flags.StringVar(&opts.head, "head", "HEAD", "the newest `commit` to replay")
	flags.IntVar(&opts.commits, "commits", 50, "how many commits that change code to take")
	flags.TextVar(opts.tests, "tests", opts.tests, "a `regexp` for the paths of tests and their data")
	flags.TextVar(opts.code, "code", opts.code, "a `regexp` for the paths of source files")
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		opts.repo, args = args[0], args[1:]
	}
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if opts.repo == "" || opts.verify == "" || flags.NArg() > 0 {
		return opts, errors.New("usage: go run ./benchmarks judge REPO --verify CMD (--help lists the other options)")
	}
	_, err := os.Stat(opts.repo)
	return opts, err
}

func judgeMain(args []string) {
	opts, err := parseJudgeOptions(args)
	if err != nil {
		log.Fatal(err)
	}
	scratch := must(os.MkdirTemp("", "autosure-benchmarks-"))
	defer os.RemoveAll(scratch)
	check(os.Setenv("PATH", buildInto(scratch)+string(os.PathListSeparator)+os.Getenv("PATH")))
	judge(scratch, opts, os.Stdout, os.Stderr)
}

// judge replays a repository's commits as rounds, and prints what autosure made of them. The binary is first on PATH.
func judge(scratch string, opts judgeOptions, out, progress io.Writer) {
	p := cloneProject(scratch, opts)
	found := findings{head: p.git("rev-parse", "--short", p.head), rounds: map[kind][]replayed{}}
	var usable []change
	for _, c := range p.codeChanges() {
		_, _ = io.WriteString(progress, c.title+"\n")
		if !p.passes(c.parent, c.parent) || !p.passes(c.commit, c.commit) {
			found.leftOut++
			continue
		}
		usable = append(usable, c)
		found.add(forwards, p.replay([]change{c})...)
		found.add(p.backwardKind(c), p.replay([]change{c.reversed()})...)
	}
	// After a rejection the next commit has lost its parent, so a new run begins there.
	for rest := withGapsFilled(usable); len(rest) > 0; {
		rounds := p.replay(rest)
		found.add(inOneRun, rounds...)
		rest = rest[len(rounds):]
	}
	found.print(out)
}

// withGapsFilled puts one change without a title wherever other commits lie between two changes.
func withGapsFilled(changes []change) (series []change) {
	for i, c := range changes {
		if i > 0 && changes[i-1].commit != c.parent {
			series = append(series, change{parent: changes[i-1].commit, commit: c.parent})
		}
		series = append(series, c)
	}
	return series
}

// judgeEnv keeps the user's toolchains, and hides their autosure settings and state.
func judgeEnv(scratch string) []string {
	return append(os.Environ(),
		"XDG_STATE_HOME="+filepath.Join(scratch, "state"), "XDG_CONFIG_HOME="+filepath.Join(scratch, "config"))
}
