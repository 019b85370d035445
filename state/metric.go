package state

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
)

// Fingerprint stands for a text that must be recognised again but may hold a secret. Redaction leaves it alone.
type Fingerprint string

// FingerprintOf gives 48 bits of a hash, which tell a command's numbers apart.
func FingerprintOf(text string) Fingerprint {
	sum := sha256.Sum256([]byte(text))
	return Fingerprint(hex.EncodeToString(sum[:6]))
}

// Comma is what a comma in a number means.
type Comma string

// The meanings of a comma.
const (
	ThousandsComma Comma = "thousands"
	DecimalComma   Comma = "decimal"
)

// MetricForm says which number of a command's output is meant, and how it is written.
// The first reading fixes it, so that later readings can be compared with that one.
type MetricForm struct {
	// Name and Unit are for people, and may have been redacted. Every value, target and gain is in this unit.
	Name string `toml:"name"`
	Unit string `toml:"unit,omitempty"`
	// ID stands for the number's name and the format that it is printed in. Older records lack it and the next two
	// fields, which their next reading fills in from Name and Unit.
	ID Fingerprint `toml:"id,omitempty"`
	// Kind stands for what the unit measures, and Scale is the unit's size within that kind.
	Kind  Fingerprint `toml:"kind,omitempty"`
	Scale float64     `toml:"scale,omitempty"`
	Comma Comma       `toml:"comma,omitempty"` // empty until one has been seen
}

// Metric is all that a run knows about its metric. Its size does not grow with the rounds.
type Metric struct {
	MetricForm
	// Baseline is what the base measured at the start, and Best what the kept work measured when it was kept.
	Baseline float64 `toml:"baseline"`
	Best     float64 `toml:"best"`
	// Drift is how far later samples of the kept work lie from Best.
	Drift float64 `toml:"drift,omitempty"`
	// Samples counts the samples behind Level. It is 0 while Level rests on those that won, which may be lucky.
	Samples int `toml:"samples"`
	// Stale counts the rounds since the kept tree was last measured.
	Stale int   `toml:"stale,omitempty"`
	Noise Noise `toml:"noise"`
	// Gained adds up the paired gains of the kept rounds, and Pairs is the most pairs that one of them could afford.
	Gained float64 `toml:"gained,omitempty"`
	Pairs  int     `toml:"pairs,omitempty"`
	// Attempts tells how often the command fails on work that was kept.
	Attempts Attempts `toml:"attempts,omitempty"`
	// Others holds the other numbers that the command prints.
	Others []Number `toml:"others,omitempty"`
	// Guarded holds the base's measurement for each guard, by a fingerprint of the guard's name.
	Guarded map[Fingerprint]Number `toml:"guarded,omitempty"`
}

// Level estimates what the kept work would measure now.
func (m Metric) Level() float64 { return m.Best + m.Drift }

// Attempts counts the runs of a command, and those among them that gave no number.
type Attempts struct {
	Runs   int `toml:"runs,omitempty"`
	Failed int `toml:"failed,omitempty"`
}

// Plus adds other counts.
func (a Attempts) Plus(b Attempts) Attempts { return Attempts{a.Runs + b.Runs, a.Failed + b.Failed} }

// Number is what a run knows about a number that the metric command prints beside the metric.
type Number struct {
	MetricForm
	// Baseline is its first value on kept work, and Kept its latest.
	Baseline float64 `toml:"baseline"`
	Kept     float64 `toml:"kept"`
	// Noise is that of its first samples.
	Noise Noise `toml:"noise,inline"`
}

// Change compares a number of a candidate with that of other work, which was measured in turns with it.
type Change struct {
	Name string  `toml:"name" json:"name"`
	Unit string  `toml:"unit,omitempty" json:"unit"`
	From float64 `toml:"from" json:"from"`
	To   float64 `toml:"to" json:"to"`
	// Margin is half the width of the 95% confidence interval of To - From, and 0 without noise.
	Margin float64 `toml:"margin,omitempty" json:"margin"`
}

// Sigma is the standard deviation of one sample, and 0 for a deterministic metric.
func (m Metric) Sigma() float64 { return math.Sqrt(m.Noise.Variance) }

// Noise is the variance of one sample, pooled over the run.
type Noise struct {
	Variance float64 `toml:"variance"`
	Freedom  float64 `toml:"freedom"` // the degrees of freedom behind Variance
	Level    float64 `toml:"level"`   // the metric's value when the pool was begun
}

// Gain compares a run's result with its base, on samples that took no part in any verdict.
type Gain struct {
	Base   float64 `toml:"base" json:"base"`
	Result float64 `toml:"result" json:"result"`
	// Gain is positive when the result is better, whichever way the metric points.
	// Low and High bound its 95% confidence interval.
	Gain    float64 `toml:"gain" json:"gain"`
	Low     float64 `toml:"low" json:"low"`
	High    float64 `toml:"high" json:"high"`
	Samples int     `toml:"samples" json:"samples"` // a side
}

// Confirmed reports whether the whole interval lies on the better side.
func (g Gain) Confirmed() bool { return g.Low > 0 }

// Percent gives the gain as a share of the base. There is none when the base is 0.
func (g Gain) Percent() (percent float64, ok bool) {
	if g.Base == 0 {
		return 0, false
	}
	return 100 * g.Gain / math.Abs(g.Base), true
}
