package mine

import "strconv"

// One shape can stand for several steps, as in "./tool build" and "./tool pack", or two copies
// between different folders. Only their use across conversations tells them apart.

// constantMark precedes the part of a shape that depends on what else history holds.
const constantMark = "\x01"

// shapesOf gives each action's shape.
func shapesOf(actions []action) []string {
	shapes, verbs := make([]string, len(actions)), make([]string, len(actions))
	for i, a := range actions {
		fixed := fixedWords(a.step)
		shapes[i] = shapeOf(a.step, fixed)
		at := scriptVerb(a.step, fixed)
		if at >= 0 {
			verbs[i] = a.step.Words[at].Text
		}
	}
	splitByVerb(actions, shapes, verbs)
	splitByConstants(actions, shapes)
	return shapes
}

// spread counts, for a shape, the conversations that use a word and the words that a conversation uses.
type spread struct {
	seen          map[use]bool
	conversations map[use]int // by shape and word
	words         map[use]int // by shape and conversation
}

type use struct{ shape, conversation, word string }

func newSpread() spread { return spread{map[use]bool{}, map[use]int{}, map[use]int{}} }

func (s spread) add(u use) {
	if !s.seen[u] {
		s.seen[u] = true
		s.conversations[use{shape: u.shape, word: u.word}]++
		s.words[use{shape: u.shape, conversation: u.conversation}]++
	}
}

// splitByVerb takes a script's first argument for a subcommand if conversations mostly give the
// script several, and those come back in others.
func splitByVerb(actions []action, shapes, verbs []string) {
	s := newSpread()
	for i, a := range actions {
		if verbs[i] != "" {
			s.add(use{shapes[i], a.conversation, verbs[i]})
		}
	}
	votes := map[string]int{}
	for u := range s.seen {
		if s.conversations[use{shape: u.shape, word: u.word}] >= minConversations &&
			s.words[use{shape: u.shape, conversation: u.conversation}] > 1 {
			votes[u.shape] += 2
		}
		votes[u.shape]--
	}
	for i := range shapes {
		if votes[shapes[i]] > 0 {
			shapes[i] += "\x00" + verbs[i]
		}
	}
}

// splitByConstants sets apart the uses of a shape that have an argument which every conversation
// gives it, when others do not have that argument.
func splitByConstants(actions []action, shapes []string) {
	s, uses := newSpread(), map[use]int{}
	placed := func(i int) []string {
		words := []string{""} // stands for any use
		for at, w := range actions[i].step.Words {
			words = append(words, strconv.Itoa(at)+" "+w.Text)
		}
		return words
	}
	for i, a := range actions {
		for _, word := range placed(i) {
			s.add(use{shapes[i], a.conversation, word})
			uses[use{shape: shapes[i], word: word}]++
		}
	}
	for i, shape := range shapes {
		all := use{shape: shape}
		for _, word := range placed(i) {
			u := use{shape: shape, word: word}
			n := s.conversations[u]
			if n >= minConversations && n == s.conversations[all] && uses[u] < uses[all] {
				shapes[i] += constantMark + word
			}
		}
	}
}
