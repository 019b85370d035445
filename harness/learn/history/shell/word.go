package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/shell"
)

func (s *splitter) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

// word gives the value of a word in which the shell would expand nothing, and otherwise its source.
func (s *splitter) word(w *syntax.Word, role Role) Word {
	var value strings.Builder
	for _, part := range w.Parts {
		text, ok := literal(part)
		if !ok {
			return Word{Role: role, Text: s.text(w)}
		}
		value.WriteString(text)
	}
	return Word{Role: role, Text: value.String(), Literal: true}
}

func literal(part syntax.WordPart) (string, bool) {
	switch p := part.(type) {
	case *syntax.Lit:
		return p.Value, !strings.ContainsAny(p.Value, `*?[{\`) && !strings.HasPrefix(p.Value, "~")
	case *syntax.SglQuoted:
		return p.Value, !p.Dollar
	case *syntax.DblQuoted:
		if len(p.Parts) == 0 {
			return "", true
		}
		lit, ok := p.Parts[0].(*syntax.Lit)
		if ok && len(p.Parts) == 1 {
			return lit.Value, !strings.Contains(lit.Value, `\`)
		}
	}
	return "", false
}

// String gives the word as it is written in a command.
func (w Word) String() string {
	needsQuotes := w.Text == "" || strings.ContainsAny(w.Text, " \t\r\n\"'`\\$&|;<>()*?[]{}#~!") ||
		w.Role == Program && (strings.Contains(w.Text, "=") || syntax.IsKeyword(w.Text))
	if !w.Literal || !needsQuotes {
		return w.Text
	}
	return shell.SingleQuoted(w.Text)
}

// String gives the step as a command.
func (s Step) String() string {
	parts := make([]string, len(s.Words))
	for i, w := range s.Words {
		parts[i] = w.String()
	}
	return strings.Join(parts, " ")
}
