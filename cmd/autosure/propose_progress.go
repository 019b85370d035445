package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// progressBar redraws one line on a terminal. Elsewhere it prints each stage once.
type progressBar struct {
	out   io.Writer
	width int
	last  string
}

func (b *progressBar) show(stage string, done, total int64) {
	const cells = 20
	line := stage
	if b.width > 0 && total > 0 {
		filled := int(cells * min(done, total) / total)
		line = fmt.Sprintf("[%s%s] %3d%% %s",
			strings.Repeat("#", filled), strings.Repeat("-", cells-filled), 100*min(done, total)/total, stage)
	}
	switch {
	case line == b.last:
	case b.width > 0:
		fmt.Fprint(b.out, "\r\x1b[K"+text.Head(text.Plain(line), b.width-1))
	default:
		fmt.Fprintln(b.out, text.Plain(line))
	}
	b.last = line
}

func (b *progressBar) clear() {
	if b.width > 0 && b.last != "" {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}

// say prints a line that stays.
func (b *progressBar) say(line string) {
	b.clear()
	fmt.Fprintln(b.out, text.Plain(line))
	b.last = ""
}
