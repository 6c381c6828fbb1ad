// Package lists has what package slices lacks.
package lists

// Map applies f to each item.
func Map[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
