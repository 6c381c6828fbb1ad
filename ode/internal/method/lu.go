package method

import (
	"maps"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// An elimination is the plan of a sparse LU factorisation. The entries of the matrix and of its
// factors have slots in one list, in which those of the diagonal come first.
type elimination struct {
	slots      map[position]int
	pivots     []pivot
	operations int // in the factorisation and the solves of one step
}

type position struct{ row, column int }

type pivot struct {
	at           int
	below, right []entry // in its column and in its row, among those of later pivots
	updates      []int   // the slot that each pair of those changes
}

type entry struct{ index, slot int }

// slot returns that of a position, which is new if the position is.
func (e *elimination) slot(row, column int) int {
	slot, known := e.slots[position{row, column}]
	if !known {
		slot = len(e.slots)
		e.slots[position{row, column}] = slot
	}
	return slot
}

// eliminate orders the diagonal for little fill, by Markowitz's rule. pattern lists each
// row's columns. It returns nil if a step would take more than so many operations.
func eliminate(pattern [][]int, most int) *elimination {
	n := len(pattern)
	e := &elimination{slots: map[position]int{}}
	inRow, inColumn, fill := make([]map[int]bool, n), make([]map[int]bool, n), make([]int, n)
	for i := range n {
		inRow[i], inColumn[i] = map[int]bool{}, map[int]bool{}
		e.slot(i, i)
	}
	link := func(i, j int) (slot int) {
		if i != j {
			inRow[i][j], inColumn[j][i] = true, true
		}
		return e.slot(i, j)
	}
	recount := func(i int) { fill[i] = len(inRow[i]) * len(inColumn[i]) }
	for i, columns := range pattern {
		for _, j := range columns {
			link(i, j)
		}
	}
	for i := range n {
		recount(i)
	}
	for range n {
		p := pivot{at: slices.Index(fill, slices.Min(fill))}
		rows, columns := slices.Sorted(maps.Keys(inColumn[p.at])), slices.Sorted(maps.Keys(inRow[p.at]))
		e.operations += fill[p.at] + len(rodas5p.c)*(len(rows)+len(columns)+1)
		if e.operations > most {
			return nil
		}
		for _, i := range rows {
			delete(inRow[i], p.at)
			p.below = append(p.below, entry{i, e.slot(i, p.at)})
			for _, j := range columns {
				p.updates = append(p.updates, link(i, j))
			}
		}
		for _, j := range columns {
			delete(inColumn[j], p.at)
			p.right = append(p.right, entry{j, e.slot(p.at, j)})
		}
		for _, i := range slices.Concat(rows, columns) {
			recount(i)
		}
		fill[p.at], e.pivots = math.MaxInt, append(e.pivots, p)
	}
	return e
}

// An arithmetic lets one factorisation work on numbers, and write itself out as graphs.
type arithmetic[T any] struct {
	mul        func(a, b T) T
	subMul     func(a, b, c T) T // a - b c
	inverseSum func(a, b T) T    // 1/(a + b)
}

var onNumbers = arithmetic[float64]{
	mul:        func(a, b float64) float64 { return a * b },
	subMul:     func(a, b, c float64) float64 { return a - b*c },
	inverseSum: func(a, b float64) float64 { return 1 / (a + b) },
}

var onGraphs = arithmetic[node]{
	mul:        mul,
	subMul:     func(a, b, c node) node { return sub(a, mul(b, c)) },
	inverseSum: func(a, b node) node { return div(one, add(a, b)) },
}

// factor turns the entries of a matrix A into the factors of shift I + A. It never exchanges rows:
// a poor pivot spoils the error estimate, and the shorter step that follows has a larger diagonal.
func (do arithmetic[T]) factor(e *elimination, lu []T, shift T) {
	for _, p := range e.pivots {
		lu[p.at] = do.inverseSum(shift, lu[p.at])
		for i, below := range p.below {
			lu[below.slot] = do.mul(lu[below.slot], lu[p.at])
			for j, right := range p.right {
				slot := p.updates[i*len(p.right)+j]
				lu[slot] = do.subMul(lu[slot], lu[below.slot], lu[right.slot])
			}
		}
	}
}

// solve turns a right-hand side into the solution.
func (do arithmetic[T]) solve(e *elimination, lu, b []T) {
	for i := range e.pivots {
		p := &e.pivots[i]
		for _, below := range p.below {
			b[below.index] = do.subMul(b[below.index], lu[below.slot], b[p.at])
		}
	}
	for i := range slices.Backward(e.pivots) {
		p := &e.pivots[i]
		for _, right := range p.right {
			b[p.at] = do.subMul(b[p.at], lu[right.slot], b[right.index])
		}
		b[p.at] = do.mul(b[p.at], lu[p.at])
	}
}

// A sparsity says which entries of a Jacobian can differ from 0, and how to factor it.
type sparsity struct {
	x, rates []*expr.Node // taken apart into scalars
	pattern  [][]int      // the columns of each row
	lu       *elimination
	unrolled bool // whether the factorisation is short enough to write out

	// Columns of one colour share no row, so one derivative gives them all.
	colourOf []int
	colours  int
}
