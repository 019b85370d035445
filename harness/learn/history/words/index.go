package words

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// minShared is the fewest words that two texts must share to be alike.
const minShared = 2

// Index finds, among many short texts, those that are most like another.
type Index struct {
	size int
	// holders lists for each stem the texts that have it.
	holders map[string][]int
}

// NewIndex gives an Index of the texts.
func NewIndex(texts []string) Index {
	index := Index{len(texts), map[string][]int{}}
	for i, text := range texts {
		for _, stem := range stems(text) {
			index.holders[stem] = append(index.holders[stem], i)
		}
	}
	return index
}

// Nearest gives the positions of at most n texts, the most alike first. The rarer a shared word, the more it counts.
func (x Index) Nearest(text string, n int) []int {
	shared, score := map[int]int{}, map[int]float64{}
	for _, stem := range stems(text) {
		rarity := math.Log(1 + float64(x.size)/float64(max(1, len(x.holders[stem]))))
		for _, i := range x.holders[stem] {
			shared[i]++
			score[i] += rarity
		}
	}
	maps.DeleteFunc(score, func(i int, _ float64) bool { return shared[i] < minShared })
	nearest := slices.SortedFunc(maps.Keys(score), func(a, b int) int {
		return cmp.Or(cmp.Compare(score[b], score[a]), cmp.Compare(a, b))
	})
	return nearest[:min(n, len(nearest))]
}

func stems(text string) []string {
	var all []string
	for _, word := range Of(text) {
		all = append(all, Stem(word))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
