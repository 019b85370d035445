// Package notify tells a person what happened, through a command or a webhook. Each message is
// spooled first and delivered in the background, so a channel that is slow or down costs a run nothing.
package notify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// maxText fits the smallest of the services, Discord's 2,000 characters and WeCom's 2,048 bytes.
	maxText = 1800
	// closeWait is how long a process that is done stays to see its messages delivered.
	closeWait  = 3 * time.Second
	firstRetry = 2 * time.Second
	lastRetry  = 5 * time.Minute
)

// Options say where messages go.
type Options struct {
	config.Notify
	// Root is the checkout, which holds .autosure/recovery.log.
	Root string
	// Spool is a private folder for messages that await delivery.
	Spool     string
	DedupeTTL time.Duration
}

// Message is one notification.
type Message struct {
	// Event is finish, block, circuit_open, wait, proposal or failure.
	Event string `json:"event"`
	Run   string `json:"run"`
	Text  string `json:"text"`
	// Key is the same for messages that report the same thing, such as a recovery.Fingerprint.
	// A message without one is never dropped as a repeat.
	Key string `json:"-"`
}

// Notifier delivers messages. It is safe for concurrent use, also beside other processes on one spool.
type Notifier struct {
	options  Options
	channels []*channel
	cancel   context.CancelFunc
	closing  chan struct{}
	workers  sync.WaitGroup
	close    sync.Once
	mu       sync.Mutex
}

// channel is one target, with a queue of its own so that it cannot hold up the other.
type channel struct {
	name    string
	deliver func(context.Context, Message) error
	wake    chan struct{}
}

// New starts delivering, beginning with what earlier processes left. With no target it does nothing.
func New(options Options) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	n := &Notifier{options: options, channels: options.channels(), cancel: cancel, closing: make(chan struct{})}
	for _, c := range n.channels {
		n.workers.Go(func() { n.serve(ctx, c) })
	}
	return n
}

func (o Options) channels() (all []*channel) {
	if o.Command != "" {
		all = append(all, &channel{"command", o.runCommand, make(chan struct{}, 1)})
	}
	if o.Webhook != "" {
		all = append(all, &channel{"webhook", o.post, make(chan struct{}, 1)})
	}
	return all
}

// Send queues a message, unless the same was queued within DedupeTTL. It waits for no channel.
func (n *Notifier) Send(m Message) {
	if len(n.channels) == 0 {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if m.Key != "" && n.options.repeats(m.Event+" "+m.Key) {
		return
	}
	// Redaction comes before the cut, which could otherwise leave half of a secret unrecognised.
	m.Text = text.Head(redact.Text(text.Plain(text.Head(m.Text, 64<<10))), maxText)
	for _, c := range n.channels {
		if err := n.options.spool(c.name, m); err != nil {
			n.options.log(c.name, m, err)
		}
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

// Close gives the channels a few seconds for what is queued. Delivery then goes on without this process.
func (n *Notifier) Close() {
	n.close.Do(func() {
		close(n.closing)
		defer time.AfterFunc(closeWait, n.cancel).Stop()
		n.workers.Wait()
		n.cancel()
	})
}

func (n *Notifier) serve(ctx context.Context, c *channel) {
	for pause := firstRetry; ; {
		wait := lastRetry
		if n.options.dispatch(ctx, c) == nil {
			pause = firstRetry
		} else {
			wait, pause = pause, min(2*pause, lastRetry)
		}
		select {
		case <-c.wake:
		case <-time.After(wait):
		case <-n.closing:
			if len(c.wake) > 0 {
				_ = n.options.dispatch(ctx, c) // What fails is in the log and the spool.
			}
			if ctx.Err() != nil {
				n.options.logLate(c.name)
			}
			return
		}
	}
}

// Flush delivers what is spooled, and says why it could not.
func Flush(ctx context.Context, options Options) (err error) {
	for _, c := range options.channels() {
		err = errors.Join(err, options.drain(ctx, c))
	}
	return err
}

// Undelivered counts the messages that await one of the configured targets.
func Undelivered(options Options) (count int) {
	for _, c := range options.channels() {
		count = max(count, len(options.queued(c.name)))
	}
	return count
}
