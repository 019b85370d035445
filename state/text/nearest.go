package text

// Nearest gives the word that is closest to typed, and how many edits lie between them.
// Swapping two neighbouring characters counts as one edit.
func Nearest(typed string, words []string) (nearest string, edits int) {
	folded := []rune(Fold(Head(typed, 256)))
	for i, word := range words {
		if d := distance(folded, []rune(word)); i == 0 || d < edits {
			nearest, edits = word, d
		}
	}
	return nearest, edits
}

func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			replace := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			d[i][j] = min(replace, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
