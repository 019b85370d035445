//go:build !linux

package mirror

// events has no source here that can prove it missed nothing, so every scan is whole.
type events struct{}

func watchEvents(string) *events      { return nil }
func (*events) watch(*folder, string) {}
func (*events) working() bool         { return false }
func (*events) collect() bool         { return true }
func (*events) close()                {}
