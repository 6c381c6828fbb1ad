package orbit

import "math"

// A block is a small dense matrix, row by row, whose leading columns are eliminated by Gauss's method with partial
// pivoting. The rows below the eliminated ones are left as equations in the other columns. These blocks are too small
// and too many for LAPACK, and most of their entries are 0.
type block struct {
	shape
	entries []float64
	pivots  []int // one for each eliminated column
}

// A shape says how many columns of a block are eliminated, and how many of its first rows may serve as pivots.
type shape struct{ rows, columns, eliminated, candidates int }

// blocks holds blocks of one shape, and keeps its memory when their number changes.
type blocks struct {
	shape
	entries []float64
	pivots  []int
}

// reset makes so many blocks of zeros.
func (b *blocks) reset(count int, s shape) {
	b.shape = s
	b.entries, b.pivots = zeros(b.entries, count*s.rows*s.columns), zeros(b.pivots, count*s.eliminated)
}

func (b *blocks) at(i int) block {
	return block{b.shape, row(b.entries, i, b.rows*b.columns), row(b.pivots, i, b.eliminated)}
}

// sign returns that of the product of the determinants, from one block on.
func (b *blocks) sign(first int) float64 {
	sign := 1.0
	for i := first; i*b.eliminated < len(b.pivots); i++ {
		if block := b.at(i); block.negative() {
			sign = -sign
		}
	}
	return sign
}

// zeros returns so many zeros, in the buffer if it has room.
func zeros[T any](buffer []T, length int) []T {
	if length > cap(buffer) {
		return make([]T, length, max(length, 2*cap(buffer)))
	}
	clear(buffer[:length])
	return buffer[:length]
}

// row returns one of the rows of equal width that a slice holds.
func row[T any](all []T, i, width int) []T { return all[i*width : (i+1)*width : (i+1)*width] }

func (b *block) row(i int) []float64 { return row(b.entries, i, b.columns) }

// eliminate reports whether it found every pivot. It leaves the multipliers below the diagonal, and on it the
// reciprocals of the pivots.
func (b *block) eliminate() bool {
	a, width := b.entries, b.columns
	for c := range b.eliminated {
		best, largest := c, 0.0
		for r := c; r < b.candidates; r++ {
			if size := math.Abs(a[r*width+c]); size > largest {
				best, largest = r, size
			}
		}
		if largest == 0 {
			return false
		}
		pivot := b.row(c)
		if b.pivots[c] = best; best != c {
			other := b.row(best)
			for j := range pivot {
				pivot[j], other[j] = other[j], pivot[j]
			}
		}
		reciprocal, tail := 1/pivot[c], pivot[c+1:]
		pivot[c] = reciprocal
		waiting := 0 // rows are updated in pairs, which halves the loops
		for at := (c+1)*width + c; at < len(a); at += width {
			if a[at] == 0 {
				continue
			}
			if a[at] *= reciprocal; waiting == 0 {
				waiting = at
				continue
			}
			subtractFromTwo(a[waiting:], a[at:], tail)
			waiting = 0
		}
		if waiting != 0 {
			factor, target := a[waiting], a[waiting+1:][:len(tail)]
			for j, v := range tail {
				target[j] -= factor * v
			}
		}
	}
	return true
}

// subtractFromTwo takes a multiple of the tail from two rows, each of which begins with its multiplier.
func subtractFromTwo(first, second, tail []float64) {
	f, g := first[0], second[0]
	first, second = first[1:][:len(tail)], second[1:][:len(tail)]
	for j, v := range tail {
		first[j] -= f * v
		second[j] -= g * v
	}
}

// negative reports whether the determinant of the eliminated columns is.
func (b *block) negative() (is bool) {
	for c, r := range b.pivots {
		is = is != ((r != c) != (b.row(c)[c] < 0))
	}
	return is
}

// forward applies the elimination to a right-hand side, which has an element for each row.
func (b *block) forward(x []float64) {
	for c, r := range b.pivots {
		x[c], x[r] = x[r], x[c]
	}
	for r := 1; r < b.rows; r++ {
		x[r] -= dot(b.entries[r*b.columns:], x[:min(r, b.eliminated)])
	}
}

// backward solves for the eliminated unknowns. x has an element for each column: first what forward left for those,
// and then the values of the others.
func (b *block) backward(x []float64) {
	for r := b.eliminated - 1; r >= 0; r-- {
		from, rest := b.entries[r*b.columns+r:][:b.columns-r], x[r:b.columns]
		sum := rest[0]
		for j := len(rest) - 1; j > 0; j-- { // the newest unknown comes last, so that the rows overlap in the processor
			sum -= from[j] * rest[j]
		}
		x[r] = sum * from[0]
	}
}

// dot is the product of x with as much of a. Unlike gonum's, it is inlined.
func dot(a, x []float64) (sum float64) {
	a = a[:len(x)]
	for j, v := range x {
		sum += a[j] * v
	}
	return sum
}
