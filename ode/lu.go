package ode

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
)

// These bound the operations of a generated step, and with them the time to compile it. They
// admit a full matrix of about 12 rows, or a band of hundreds.
const (
	maxRateWork   = 4000
	maxSolveWork  = 1200 // in the factorisation and the solves
	solveWorkEach = 60   // more for each row
)

// An elimination is the order of the pivots of a sparse matrix, and what each one touches.
type elimination []pivot

type pivot struct {
	at            int
	rows, columns []int // that come later, and have an entry in its column or row
}

// eliminate orders the diagonal for little fill, by Markowitz's rule. pattern lists each
// row's columns. It returns nil if the code would be too long.
func eliminate(pattern [][]int) elimination {
	n := len(pattern)
	inRow, inColumn, left := make([]map[int]bool, n), make([]map[int]bool, n), make([]int, n)
	for i := range n {
		inRow[i], inColumn[i], left[i] = map[int]bool{}, map[int]bool{}, i
	}
	link := func(i int, columns []int) {
		for _, j := range columns {
			if i != j {
				inRow[i][j], inColumn[j][i] = true, true
			}
		}
	}
	for i, columns := range pattern {
		link(i, columns)
	}
	fill := func(i int) int { return len(inRow[i]) * len(inColumn[i]) }
	var order elimination
	for operations := 0; len(left) > 0; {
		at := slices.MinFunc(left, func(a, b int) int { return fill(a) - fill(b) })
		p := pivot{at, slices.Sorted(maps.Keys(inColumn[at])), slices.Sorted(maps.Keys(inRow[at]))}
		if operations += fill(at) + len(rodas5p.c)*(len(p.rows)+len(p.columns)+1); operations > maxSolveWork+solveWorkEach*n {
			return nil
		}
		for _, i := range p.rows {
			delete(inRow[i], at)
			link(i, p.columns)
		}
		for _, j := range p.columns {
			delete(inColumn[j], at)
		}
		left = slices.DeleteFunc(left, func(i int) bool { return i == at })
		order = append(order, p)
	}
	return order
}

// sparse is a matrix of scalar graphs.
type sparse map[[2]int]node

func (m sparse) at(i, j int) node {
	if entry := m[[2]int{i, j}]; entry != nil {
		return entry
	}
	return zero
}

// factor returns a solver for shift I - jacobian. It never exchanges rows: a poor pivot spoils
// the error estimate, and the shorter step that follows has a larger diagonal.
func (order elimination) factor(jacobian sparse, shift node) func(b []node) []node {
	lu := sparse{}
	for ij, entry := range jacobian {
		lu[ij] = expr.Neg(entry)
	}
	inverse := make([]node, len(order))
	for _, p := range order {
		inverse[p.at] = div(one, add(shift, lu.at(p.at, p.at)))
		for _, i := range p.rows {
			lu[[2]int{i, p.at}] = mul(lu.at(i, p.at), inverse[p.at])
			for _, j := range p.columns {
				lu[[2]int{i, j}] = sub(lu.at(i, j), mul(lu.at(i, p.at), lu.at(p.at, j)))
			}
		}
	}
	return func(b []node) []node {
		for _, p := range order {
			for _, i := range p.rows {
				b[i] = sub(b[i], mul(lu.at(i, p.at), b[p.at]))
			}
		}
		for _, p := range slices.Backward(order) {
			for _, j := range p.columns {
				b[p.at] = sub(b[p.at], mul(lu.at(p.at, j), b[j]))
			}
			b[p.at] = mul(b[p.at], inverse[p.at])
		}
		return b
	}
}

// A structure is rates taken apart into scalars, with the order in which to factor their Jacobian.
type structure struct {
	rates, x []node
	pattern  [][]int
	order    elimination // nil if the system is too large or too full
}

func (p *plan) structureOf(rates vector) (s structure) {
	if p.size > MaxStiffSize || work(rates...) > maxRateWork || slices.ContainsFunc(expr.Order(rates...), func(n node) bool { return n.Op == expr.OpCall }) {
		return s
	}
	elements, position := map[node][]node{}, map[node]int{}
	for _, v := range p.x {
		for range v.Shape.Size() {
			element := expr.Var("element", nil)
			elements[v.node], position[element] = append(elements[v.node], element), len(s.x)
			s.x = append(s.x, element)
		}
	}
	s.rates, s.pattern = slices.Concat(expr.Scalarize(elements, rates...)...), make([][]int, p.size)
	for i, rate := range s.rates {
		for _, n := range expr.Order(rate) {
			if j, ok := position[n]; ok {
				s.pattern[i] = append(s.pattern[i], j)
			}
		}
	}
	s.order = eliminate(s.pattern)
	return s
}

// elements lists the scalars of a vector, and assemble undoes that.
func (v vector) elements() (flat []node) {
	for _, array := range v {
		for i := range array.Shape.Size() {
			flat = append(flat, expr.At(array, i))
		}
	}
	return flat
}

func (p *plan) assemble(flat []node) vector {
	return mapped(p.x, func(v variable) node {
		part := flat[:v.Shape.Size()]
		if flat = flat[len(part):]; len(v.Shape) == 0 {
			return part[0]
		}
		return expr.Reshape(expr.Stack(part...), v.Shape)
	})
}

// sparseLinearisation writes the factorisation out as a graph, which runs across lanes.
func (p *plan) sparseLinearisation(rates vector) (l linearisation, ok bool) {
	s := p.structureOf(rates)
	if s.order == nil {
		return l, false
	}
	var places [][2]int
	var entries []node
	state := map[node]node{}
	for i, element := range p.x.nodes().elements() {
		state[s.x[i]] = element
		for _, j := range s.pattern[i] {
			places = append(places, [2]int{i, j})
			entries = append(entries, finiteOrZero(expr.Tangent(map[node]node{s.x[j]: one}, s.rates[i])[0]))
		}
	}
	jacobian, products := sparse{}, vector{zero}
	for k, entry := range expr.Substitute(state, entries...) {
		jacobian[places[k]] = entry
	}
	for _, ij := range places {
		products = append(products, abs(mul(jacobian[ij], jacobian.at(ij[1], ij[0]))))
	}
	l.radius = sqrt(products.reduce("add"))
	l.factor = func(shift node) func(vector) vector {
		solve := s.order.factor(jacobian, shift)
		return func(b vector) vector { return p.assemble(solve(b.elements())) }
	}
	return l, true
}

// denseLinearisation leaves the factorisation to gonum, one lane at a time.
func (p *plan) denseLinearisation(rates vector, live node) (l linearisation) {
	sys := *p.rolled
	sys.States = slices.Clone(sys.States)
	for i, rate := range rates {
		sys.States[i].Rate = rate
	}
	jacobian, err := sys.Jacobian()
	if err != nil {
		panic(err) // an *expr.Error, which the kernel catches
	}
	jacobian = finiteOrZero(jacobian)
	l.radius = sqrt(expr.ReduceAll("max", expr.Reduce("add", abs(mul(jacobian, expr.Transpose(jacobian))), 1)))
	l.factor = func(shift node) func(vector) vector {
		lu := expr.Call(factorRoutine, expr.Shape{p.size + 1, p.size}, live, shift, jacobian)
		return func(b vector) vector {
			u, first := expr.Call(solveRoutine, expr.Shape{p.size}, live, lu, expr.Flatten(b...)), 0
			return mapped(p.x, func(v variable) node {
				first += v.Shape.Size()
				return expr.Reshape(expr.Slice(u, 0, first-v.Shape.Size(), first), v.Shape)
			})
		}
	}
	return l
}

// factorRoutine gives the LU factors of shift I - jacobian, and then a row of pivots.
var factorRoutine = &expr.Routine{Name: "LU", Run: func(out []float64, args [][]float64) {
	live, shift, jacobian := args[0][0], args[1][0], args[2]
	if live == 0 {
		return
	}
	n := len(out) - len(jacobian)
	floats.ScaleTo(out[:n*n], -1, jacobian)
	for i := range n {
		out[i*n+i] += shift
	}
	pivots := make([]int, n)
	lapack64.Getrf(blas64.General{Rows: n, Cols: n, Stride: n, Data: out[:n*n]}, pivots)
	for i, pivot := range pivots {
		out[n*n+i] = float64(pivot)
	}
}}

// solveRoutine substitutes along rows, which is several times faster than Getrs on one column.
var solveRoutine = &expr.Routine{Name: "LU solve", Run: func(x []float64, args [][]float64) {
	live, lu, n := args[0][0], args[1], len(x)
	if live == 0 {
		return
	}
	copy(x, args[2])
	for i, pivot := range lu[n*n:] {
		x[i], x[int(pivot)] = x[int(pivot)], x[i]
		x[i] -= floats.Dot(lu[i*n:i*n+i], x[:i])
	}
	for i := n - 1; i >= 0; i-- {
		x[i] = (x[i] - floats.Dot(lu[i*n+i+1:(i+1)*n], x[i+1:])) / lu[i*n+i]
	}
}}

// estimateImplicitCost returns roughly how many explicit steps an implicit one costs.
func (p *plan) estimateImplicitCost() float64 {
	if p.structureOf(p.rates).order != nil {
		return 1 + min(float64(p.size)/8, 3)
	}
	n, rate := float64(p.size), work(p.rates...)
	// gonum takes about as long over a multiply-add as vector code takes over four operations.
	return 1 + (n*rate+4*(n*n*n/3+8*n*n))/(float64(p.explicit.last)*(rate+8*n))
}
