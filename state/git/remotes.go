package git

import (
	"context"
	"strings"
)

// Sources gives the address that each remote is fetched from, by name. People often disable pushing to an upstream.
func (r *Repo) Sources(ctx context.Context) (map[string]string, error) {
	out, err := r.run(ctx, "remote")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for name := range strings.FieldsSeq(string(out)) {
		address, err := r.run(ctx, "remote", "get-url", "--", name)
		if err != nil {
			return nil, err
		}
		sources[name] = strings.TrimSpace(string(address))
	}
	return sources, nil
}
