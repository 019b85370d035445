package numbers

import (
	"math"
	"strings"
)

// countedUnits may carry a multiplier, as in Kops.
var countedUnits = []string{"ops", "op", "req", "it", "Hz", "bps", "bit", "bits", "FLOPS", "FLOP", "tok", "elem"}

// IsRate reports whether unit is an amount for each unit of time, such as ops/s, of which more is usually better.
func IsRate(unit string) bool {
	kind, _ := measureOf(unit)
	return strings.HasSuffix(kind, "/<time>") && !IsTime(unit) || kind == "<Hz>" || kind == "<bp>" || kind == "<FLOPS>"
}

// IsTime reports whether unit is a time, or a time for each operation, of which less is usually better.
func IsTime(unit string) bool {
	kind, _ := measureOf(unit)
	return strings.HasPrefix(kind, "<time>")
}

// measureOf gives what a unit measures and its size, so that units of one kind can be converted.
// A unit that is not known is a kind of its own.
func measureOf(unit string) (kind string, size float64) {
	if above, below, isRate := strings.Cut(unit, "/"); isRate {
		kind, size = measureOf(above)
		perKind, perSize := measureOf(below)
		return kind + "/" + perKind, size / perSize
	}
	if size := seconds(unit); size != 0 {
		return "<time>", size
	}
	if size := bytesIn(unit); size != 0 {
		return "<size>", size
	}
	for _, counted := range countedUnits {
		if prefix, ok := strings.CutSuffix(unit, counted); ok && (prefix == "" || multiplier(prefix) != 0) {
			return "<" + strings.TrimSuffix(counted, "s") + ">", max(1, multiplier(prefix))
		}
	}
	return unit, 1
}

func multiplier(prefix string) float64 {
	switch prefix {
	case "k", "K":
		return 1e3
	case "M":
		return 1e6
	case "G":
		return 1e9
	}
	return 0
}

func seconds(unit string) float64 {
	if unit == "M" {
		return 0
	}
	switch strings.ToLower(unit) {
	case "ps":
		return 1e-12
	case "ns", "nsec", "nanosecond", "nanoseconds":
		return 1e-9
	case "us", "µs", "μs", "usec", "microsecond", "microseconds", "微秒":
		return 1e-6
	case "ms", "msec", "millisecond", "milliseconds", "毫秒":
		return 1e-3
	case "s", "sec", "secs", "second", "seconds", "秒":
		return 1
	case "m", "min", "mins", "minute", "minutes", "分钟":
		return 60
	case "h", "hr", "hrs", "hour", "hours", "小时":
		return 3600
	}
	return 0
}

func bytesIn(unit string) float64 {
	if unit == "Mb" || unit == "Gb" || unit == "Kb" {
		return bytesIn(strings.ToUpper(unit)) / 8
	}
	unit = strings.ToLower(unit)
	for _, word := range []string{"bytes", "byte", "b"} {
		prefix, ok := strings.CutSuffix(unit, word)
		if !ok {
			continue
		}
		base := 1000.0
		if len(prefix) == 2 && prefix[1] == 'i' {
			prefix, base = prefix[:1], 1024
		}
		if prefix == "" {
			return 1
		}
		if power := strings.Index("kmgt", prefix); len(prefix) == 1 && power >= 0 {
			return math.Pow(base, float64(power+1))
		}
	}
	return 0
}
