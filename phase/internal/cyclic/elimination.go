package cyclic

import (
	"math"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A Block is a small dense matrix, row by row, whose leading columns are eliminated by Gauss's method with partial
// pivoting. The rows below the eliminated ones are left as equations in the other columns. These blocks are too small
// and too many for LAPACK, and most of their entries are 0.
type Block struct {
	Shape
	entries []float64
	pivots  []int // one for each eliminated column
}

// A Shape says how many columns of a block are eliminated, and how many of its first rows may serve as pivots.
type Shape struct{ Rows, Columns, Eliminated, Candidates int }

// Blocks holds blocks of one shape, and keeps its memory when their number changes.
type Blocks struct {
	Shape
	entries []float64
	pivots  []int
}

// Reset makes so many blocks of zeros.
func (b *Blocks) Reset(count int, s Shape) {
	b.Shape = s
	b.entries, b.pivots = vector.Zeros(b.entries, count*s.Rows*s.Columns), vector.Zeros(b.pivots, count*s.Eliminated)
}

// At returns a block, which shares their memory.
func (b *Blocks) At(i int) Block {
	return Block{b.Shape, vector.Row(b.entries, i, b.Rows*b.Columns), vector.Row(b.pivots, i, b.Eliminated)}
}

// Sign returns that of the product of the determinants, from one block on.
func (b *Blocks) Sign(first int) float64 {
	sign := 1.0
	for i := first; i*b.Eliminated < len(b.pivots); i++ {
		block := b.At(i)
		for c, r := range block.pivots {
			if swapped, negative := r != c, block.Row(c)[c] < 0; swapped != negative {
				sign = -sign
			}
		}
	}
	return sign
}

// Row returns one, which shares the memory.
func (b *Block) Row(i int) []float64 { return vector.Row(b.entries, i, b.Columns) }

// Eliminate reports whether it found every pivot. It leaves the multipliers below the diagonal, and on it the
// reciprocals of the pivots.
func (b *Block) Eliminate() bool {
	a, width := b.entries, b.Columns
	for c := range b.Eliminated {
		best, largest := c, 0.0
		for r := c; r < b.Candidates; r++ {
			if size := math.Abs(a[r*width+c]); size > largest {
				best, largest = r, size
			}
		}
		if largest == 0 {
			return false
		}
		pivot := b.Row(c)
		if b.pivots[c] = best; best != c {
			other := b.Row(best)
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

// Forward applies the elimination to a right-hand side, which has an element for each row.
func (b *Block) Forward(x []float64) {
	for c, r := range b.pivots {
		x[c], x[r] = x[r], x[c]
	}
	for r := 1; r < b.Rows; r++ {
		x[r] -= vector.Dot(b.entries[r*b.Columns:], x[:min(r, b.Eliminated)])
	}
}

// Backward solves for the eliminated unknowns. x has an element for each column: first what forward left for those,
// and then the values of the others.
func (b *Block) Backward(x []float64) {
	for r := b.Eliminated - 1; r >= 0; r-- {
		from, rest := b.entries[r*b.Columns+r:][:b.Columns-r], x[r:b.Columns]
		sum := rest[0]
		for j := len(rest) - 1; j > 0; j-- { // the newest unknown comes last, so that the rows overlap in the processor
			sum -= from[j] * rest[j]
		}
		x[r] = sum * from[0]
	}
}
