//go:build !linux || !(amd64 || arm64)

package observe

func run(Setup, []string) (int, error) { return 0, ErrUnsupported }

func execFiltered([]string) error { return ErrUnsupported }
