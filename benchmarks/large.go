package main

import (
	"time"
)

// large times a round beside the baseline, and the commands that follow a run, on awkward inputs.
func large(l *lab) {
	commands := []string{"show 2", "report", "audit", "apply", "prune"}
	header(append([]string{"Input", "Round", "Shell loop's round"}, commands...)...)
	for _, input := range []struct {
		name          string
		files, rounds int
		prepare, edit string
	}{
		{"100 files", 100, 20, "true", edit},
		{"The Go distribution's source", 100, 10, `cp -R "$(go env GOROOT)/src" go; chmod -R u+w go`, edit},
		{"200 folders deep", 100, 20, `d=$(printf 'a/%.0s' $(seq 200)); mkdir -p $d; echo > $d/f`, edit + `; echo x >> $(printf "a/%.0s" $(seq 200))f`},
		{"200,000 ignored files", 100, 20, "echo deps > .gitignore",
			edit + `; test -d deps || for i in $(seq 200); do mkdir -p deps/$i; (cd deps/$i; seq 1000 | xargs touch); done`},
		{"5,000 files change a round", 10_000, 4, "true", `for f in d[0-4]/*/*; do echo $AUTOSURE_ROUND >> $f; done`},
		{"A 200 MB file changes a round", 100, 3, "true", `head -c 200000000 /dev/urandom > big`},
	} {
		var dirs [2]string
		for i := range dirs {
			dirs[i] = l.repo(input.files)
			l.sh(dirs[i], input.prepare+"; git add -A; git -c gc.auto=0 commit -q --allow-empty -m Prepare; git gc -q; sleep 1.1; git status; sync")
		}
		cells := []string{
			input.name,
			ms(median(l.intervals(dirs[0], autosureLoop(input.rounds, input.edit)))),
			ms(median(l.intervals(dirs[1], "git config gc.auto 0; "+shellLoop(input.rounds, input.edit)))),
		}
		for _, command := range commands {
			cells = append(cells, ms(l.time(dirs[0], "autosure "+command+" >/dev/null").Round(100*time.Microsecond)))
		}
		row(cells...)
		l.sh(l.dir, "rm -rf "+dirs[0]+" "+dirs[1])
	}
}
