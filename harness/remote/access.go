package remote

import (
	"context"
	"errors"
	"time"

	"github.com/autosure/autosure/harness/remote/host"
)

// A user's access is asked for again after these times. A refusal is kept longer, so that a crowd costs few requests.
const (
	grantLasts   = time.Minute
	refusalLasts = 30 * time.Minute
)

// access knows whose words are obeyed: those of people with write access.
type access struct {
	host *host.Host
	// pull is the pull request that they write on, or zero.
	pull  int64
	known map[host.User]grant
	// refused, if set, is told of each user who is not obeyed, and why.
	refused func(user host.User, why string)
}

type grant struct {
	may   bool
	until time.Time
}

func (a *access) mayWrite(ctx context.Context, user host.User) (bool, error) {
	before, asked := a.known[user]
	if time.Now().Before(before.until) {
		return before.may, nil
	}
	may, err := a.host.MayWrite(ctx, user, a.pull)
	why, lasts := "they have no write access", refusalLasts
	switch {
	case errors.Is(err, host.ErrAccessUnknown):
		why, lasts = err.Error(), refusalLasts/10 // it may tell once they have reviewed
	case err != nil:
		return false, err
	case may:
		lasts = grantLasts
	}
	if a.known == nil {
		a.known = map[host.User]grant{}
	}
	a.known[user] = grant{may, time.Now().Add(lasts)}
	if !may && (!asked || before.may) && a.refused != nil {
		a.refused(user, why)
	}
	return may, nil
}
