package vector

// Zeros returns so many zeros, in the buffer if it has room.
func Zeros[T any](buffer []T, length int) []T {
	if length > cap(buffer) {
		return make([]T, length, max(length, 2*cap(buffer)))
	}
	clear(buffer[:length])
	return buffer[:length]
}

// Row returns one of the rows of equal width that a slice holds.
func Row[T any](all []T, i, width int) []T { return all[i*width : (i+1)*width : (i+1)*width] }

// Dot is the product of x with as much of a. Unlike gonum's, it is inlined.
func Dot(a, x []float64) (sum float64) {
	a = a[:len(x)]
	for j, v := range x {
		sum += a[j] * v
	}
	return sum
}

// Diagonal returns a diagonal matrix, row by row.
func Diagonal(values []float64) []float64 {
	entries := make([]float64, len(values)*len(values))
	for i, v := range values {
		entries[i*len(values)+i] = v
	}
	return entries
}

// Indices returns 0 to count - 1.
func Indices(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}
