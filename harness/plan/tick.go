package plan

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// edit replaces decoded[start:end], which starts and ends with a visible ASCII character.
type edit struct {
	start, end int
	with       string
}

// Tick gives the plan's file with the tasks at these indexes ticked, and every box whose parts then all are.
// Every other byte is as it was.
func (p *Plan) Tick(tasks ...int) []byte {
	var edits []edit
	for _, i := range tasks {
		edits = append(edits, p.Tasks[i].ticks...)
	}
	for _, n := range p.completed(tasks) {
		edits = append(edits, n.box.tick)
	}
	return p.splice(edits)
}

// Untick gives the plan's file with the boxes of these tasks emptied, and those of which they are a part.
func (p *Plan) Untick(tasks ...int) []byte {
	var edits []edit
	for _, i := range tasks {
		edits = append(edits, p.Tasks[i].unticks...)
		for n := p.Tasks[i].node; n != nil && n.parent != nil; n = n.parent {
			if n.parent.box.ticked() {
				edits = append(edits, n.parent.box.untick())
			}
		}
	}
	return p.splice(edits)
}

func (b *box) untick() edit { return edit{b.tick.start, b.tick.end, "[ ]"} }

// Completes gives the first lines of the boxes that are ticked together with a task, after those that are done.
func (p *Plan) Completes(task int, done []int) (titles []string) {
	before := p.completed(done)
	for _, n := range p.completed(append(slices.Clone(done), task)) {
		if !slices.Contains(before, n) {
			titles = append(titles, n.title)
		}
	}
	return titles
}

// completed gives the open boxes above these tasks that have no other part left, optional ones aside.
func (p *Plan) completed(tasks []int) (parents []*node) {
	ticked, seen := map[edit]bool{}, map[*node]bool{}
	var above []*node
	for _, i := range tasks {
		for _, tick := range p.Tasks[i].ticks {
			ticked[tick] = true
		}
		for n := p.Tasks[i].node; n != nil && n.parent != nil; n = n.parent {
			if !seen[n.parent] && n.parent.box.open() {
				above = append(above, n.parent)
			}
			seen[n.parent] = true
		}
	}
	slices.SortFunc(above, func(a, b *node) int { return b.first - a.first }) // parts before the whole
	for _, n := range above {
		whole := true
		n.walk(func(part *node) bool {
			if part.box == nil || part.box.ticked() || ticked[part.box.tick] {
				return true
			}
			whole = whole && part.whyAside(false) == whyOptional
			return false
		})
		if whole {
			ticked[n.box.tick], parents = true, append(parents, n)
		}
	}
	return parents
}

// splice makes edits in the file as it is saved. Decoding moves offsets, but keeps
// every visible ASCII character, so a place is found by counting those.
func (p *Plan) splice(edits []edit) []byte {
	width, unit := 1, func(b []byte) uint16 { return uint16(b[0]) }
	encode := func(out []byte, c uint16) []byte { return append(out, byte(c)) }
	switch {
	case bytes.HasPrefix(p.data, []byte{0xff, 0xfe}):
		width, unit, encode = 2, binary.LittleEndian.Uint16, binary.LittleEndian.AppendUint16
	case bytes.HasPrefix(p.data, []byte{0xfe, 0xff}):
		width, unit, encode = 2, binary.BigEndian.Uint16, binary.BigEndian.AppendUint16
	}
	visible := func(c uint16) bool { return ' ' < c && c <= '~' }
	read, saved := 0, -width
	locate := func(offset int) int {
		for ; read <= offset; read++ {
			for more := visible(uint16(p.decoded[read])); more; more = !visible(unit(p.data[saved:])) {
				saved += width
			}
		}
		return saved
	}
	var out []byte
	copied := 0
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	for _, e := range slices.Compact(edits) {
		out = append(out, p.data[copied:locate(e.start)]...)
		for _, c := range []byte(e.with) {
			out = encode(out, uint16(c))
		}
		copied = locate(e.end-1) + width
	}
	return append(out, p.data[copied:]...)
}
