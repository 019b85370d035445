package state

// withPhase completes a record of the first release, which stored no phase, from the keys that implied it.
func (v View) withPhase(run Run, file string) (Run, error) {
	old, err := Load[struct{ Loop struct{ Active bool } }](v, file)
	switch {
	case run.Status != Running:
		run.Phase = Ended
	case run.Recovery.Halted:
		run.Phase = Closing
	case old.Loop.Active:
		run.Phase = Looping
	case len(run.Messages) > 0:
		run.Phase = Answering
	case run.Attached:
		run.Phase = StandingBy
	default:
		run.Phase = Closing
	}
	run.NoGoal = run.Title == "Go on with the work in this conversation."
	// A repair that passed needed no claim to end.
	run.Loop.Claimed = run.Loop.Claimed || run.Reached == Repaired && !run.Loop.Continued
	return run, err
}
