package main

import (
	"time"
)

// large times a round beside the baseline, and the commands that follow a run, on awkward inputs.
func large(f *fixture) {
	commands := []string{"show 2", "report", "audit", "apply", "prune"}
	header(append([]string{"Input", "Round", "Shell loop's round"}, commands...)...)
	for _, input := range []struct {
		name          string
		files, rounds int
		prepare, edit string
	}{
		{"100 files", 100, 20, "true", edit},
		{"The Go distribution's source", 100, 10, `cp -R "$(go env GOROOT)/src" go; chmod -R u+w go`, edit},
		{"200 folders deep", 100, 20, `d=$(printf 'a/%.0s' $(seq 200)); mkdir -p $d; echo > $d/f`,
			edit + `; echo x >> $(printf "a/%.0s" $(seq 200))f`},
		{"200,000 ignored files", 100, 20, "echo deps > .gitignore",
			edit + `; test -d deps || for i in $(seq 200); do ` +
				`mkdir -p deps/$i; (cd deps/$i; seq 1000 | xargs touch); done`},
		{"5,000 files change a round", 10_000, 4, "true", `for f in d[0-4]/*/*; do echo $AUTOSURE_ROUND >> $f; done`},
		{"A 200 MB file changes a round", 100, 3, "true", `head -c 200000000 /dev/urandom > big`},
	} {
		var dirs [2]string
		for i := range dirs {
			dirs[i] = f.repo(input.files)
			f.sh(dirs[i], input.prepare)
			f.sh(dirs[i], "git add -A; git -c gc.auto=0 commit -q --allow-empty -m Prepare; git gc -q")
			f.sh(dirs[i], "sleep 1.1; git status; sync")
		}
		cells := []string{
			input.name,
			ms(median(f.intervals(dirs[0], autosureLoop(input.rounds, input.edit)))),
			ms(median(f.intervals(dirs[1], "git config gc.auto 0; "+shellLoop(input.rounds, input.edit)))),
		}
		for _, command := range commands {
			cells = append(cells, ms(f.time(dirs[0], "autosure "+command+" >/dev/null").Round(100*time.Microsecond)))
		}
		row(cells...)
		f.sh(f.dir, "rm -rf "+dirs[0]+" "+dirs[1])
	}
}
