package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// replayed is a change with the round that autosure made of it.
type replayed struct {
	change
	state.RoundStatus
	// runs counts how often verify ran for the round.
	runs int
}

// replay plays changes that follow each other as the rounds of one run, up to the first that is not kept.
func (p *project) replay(changes []change) (rounds []replayed) {
	shared := must(os.MkdirTemp(p.scratch, "run-"))
	var commits strings.Builder
	for _, c := range changes {
		commits.WriteString(c.commit + "\n")
	}
	list, tally := filepath.Join(shared, "commits"), filepath.Join(shared, "runs")
	check(os.WriteFile(list, []byte(commits.String()), 0o644))
	check(os.WriteFile(tally, nil, 0o644))
	p.checkOut(changes[0].parent)
	status := p.autosure("run", "Replay", "--name", filepath.Base(shared), "--json", "--review", "off",
		"--rounds", strconv.Itoa(len(changes)), "--patience", "1", "--check-timeout", testTimeout.String(),
		"--allow-write", shared,
		"--agent-cmd", `git read-tree --reset -u "$(sed -n "${AUTOSURE_ROUND}p" `+text.ShellWord(list)+`)"`,
		"--verify", `echo "[$AUTOSURE_ROUND]" >>`+text.ShellWord(tally)+"\n"+p.verify)
	runs := string(must(os.ReadFile(tally)))
	for i, round := range status.Rounds {
		c := changes[i]
		if round.Attempt != "" && len(p.changedFiles(c.commit, string(round.Attempt))) > 0 {
			check(fmt.Errorf("round %d did not reproduce %s", round.N, c.commit))
		}
		rounds = append(rounds, replayed{c, round, strings.Count(runs, fmt.Sprintf("[%d]", round.N))})
		if round.Verdict != state.Kept {
			break
		}
	}
	return rounds
}

// autosure runs a loop, which must play a round, however it ends.
func (p *project) autosure(args ...string) (status state.RunStatus) {
	var stderr strings.Builder
	cmd := exec.Command("autosure", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, judgeEnv(p.scratch), &stderr
	out, _ := cmd.Output()
	if json.Unmarshal(out, &status) != nil || len(status.Rounds) == 0 {
		check(fmt.Errorf("autosure played no round on %s:\n%s%s", p.git("rev-parse", "HEAD"), out, &stderr))
	}
	return status
}
