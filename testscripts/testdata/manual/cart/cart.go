// Package cart is the project of the manual's examples.
package cart

// Item is a line of an order. Prices are in cents.
type Item struct{ Price, Count int }

// Total gives the price of all items.
func Total(items ...Item) int {
	sum := 0
	for _, item := range items {
		sum += item.Price * item.Count
	}
	return sum
}
