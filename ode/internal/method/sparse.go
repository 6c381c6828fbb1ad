package method

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// The most state elements for which a Jacobian is formed, whatever its entries or if few are not 0.
const (
	MaxDense  = 1000
	MaxSparse = 20_000
)

// These bound an unrolled step, and with it the time to compile it. They admit a full matrix
// of about 12 rows, or a band of hundreds.
const (
	maxUnrolledRates = 8000
	maxUnrolledLU    = 1200
	unrolledLUPerRow = 60
)

// These bound the time to find the sparsity of a larger system at about a second.
const (
	maxSparseRates = 1e7
	maxSparseLU    = 5e6
	maxPerRow      = 50 // entries, on average
	maxDerivatives = MaxDense * MaxDense
)

// sparseWorkEach is how many operations of vector code take as long as one of a sparse LU in Go.
const sparseWorkEach = 20

func (f *Field) findSparsity() *sparsity {
	n, small := f.x.Size(), f.Small()
	if n > MaxSparse || f.work > maxSparseRates || graph.Calls(f.rates...) || !small && f.hasFullProduct() {
		return nil
	}
	s, elements, column := &sparsity{}, map[node][]node{}, map[node]int{}
	for _, x := range f.x {
		for range x.Shape.Size() {
			element := expr.Var("element", nil)
			elements[x], column[element] = append(elements[x], element), len(s.x)
			s.x = append(s.x, element)
		}
	}
	s.rates = slices.Concat(expr.Scalarize(elements, f.rates...)...)
	entries := 0
	for _, rate := range s.rates {
		var columns []int
		for _, part := range expr.Order(rate) {
			if j, ok := column[part]; ok {
				columns = append(columns, j)
			}
		}
		s.pattern, entries = append(s.pattern, columns), entries+len(columns)
		if entries > maxPerRow*n || len(columns)*n > maxDerivatives {
			return nil
		}
	}
	mostUnrolled := maxUnrolledLU + unrolledLUPerRow*n
	mostSparse := int(min(maxSparseLU, denseWork(float64(n))/sparseWorkEach))
	s.lu = eliminate(s.pattern, max(mostUnrolled, mostSparse))
	if s.lu == nil {
		return nil
	}
	s.unrolled = small && s.lu.operations <= mostUnrolled
	if !s.unrolled {
		s.colour()
	}
	if s.colours*n > maxDerivatives {
		return nil
	}
	return s
}

// hasFullProduct sees a full weight matrix without taking the rates apart.
func (f *Field) hasFullProduct() bool {
	return slices.ContainsFunc(expr.Order(f.rates...), func(n node) bool {
		if n.Op != expr.OpDot {
			return false
		}
		products := n.Operations()
		for _, arg := range n.Args {
			if value, constant := arg.Value(); constant {
				products = products * floats.Count(func(x float64) bool { return x != 0 }, value.Data) / len(value.Data)
			}
		}
		return products > maxPerRow*f.x.Size()
	})
}

// colour gives each column the first colour that none in its rows has.
func (s *sparsity) colour() {
	rowsOf := make([][]int, len(s.x))
	for i, columns := range s.pattern {
		for _, j := range columns {
			rowsOf[j] = append(rowsOf[j], i)
		}
	}
	for j, rows := range rowsOf {
		taken := make([]bool, s.colours+1)
		for _, i := range rows {
			for _, other := range s.pattern[i] {
				if other < j {
					taken[s.colourOf[other]] = true
				}
			}
		}
		s.colourOf = append(s.colourOf, slices.Index(taken, false))
		s.colours = max(s.colours, s.colourOf[j]+1)
	}
}

// unrolled writes the factorisation out as a graph, which runs across lanes.
func (f *Field) unrolled(s *sparsity, shift node) (solve solver, radius node) {
	jacobian, state := slices.Repeat([]node{zero}, len(s.lu.slots)), map[node]node{}
	for i, element := range elementsOf(f.x) {
		state[s.x[i]] = element
		for _, j := range s.pattern[i] {
			jacobian[s.lu.slot(i, j)] = finiteOrZero(expr.Tangent(map[node]node{s.x[j]: one}, s.rates[i])[0])
		}
	}
	jacobian = expr.Substitute(state, jacobian...)
	products := vector{zero}
	for i, columns := range s.pattern {
		for _, j := range columns {
			if mirror, ok := s.lu.slots[position{j, i}]; ok {
				products = append(products, graph.Abs(mul(jacobian[s.lu.slot(i, j)], jacobian[mirror])))
			}
		}
	}
	lu := lists.Map(jacobian, expr.Neg)
	onGraphs.factor(s.lu, lu, shift)
	return func(b vector) vector {
		flat := elementsOf(b)
		onGraphs.solve(s.lu, lu, flat)
		return lists.Map(f.x, func(x node) node {
			part := flat[:x.Shape.Size()]
			flat = flat[len(part):]
			if len(x.Shape) == 0 {
				return part[0]
			}
			return expr.Reshape(expr.Stack(part...), x.Shape)
		})
	}, graph.Sqrt(products.Reduce("add"))
}

func elementsOf(v vector) (flat []node) {
	for _, array := range v {
		for i := range array.Shape.Size() {
			flat = append(flat, expr.At(array, i))
		}
	}
	return flat
}

// sparse takes a derivative for each colour in native code, and factors in Go, one lane at a time.
func (f *Field) sparse(s *sparsity, shift, live node) (solve solver, radius node) {
	n, slots := len(s.x), len(s.lu.slots)
	seeds := expr.Array{Shape: expr.Shape{n, s.colours}, Data: make([]float64, n*s.colours)}
	type source struct{ row, slot, mirror, derivative int } // of an entry of J
	var sources []source
	for i, columns := range s.pattern {
		seeds.Data[i*s.colours+s.colourOf[i]] = 1
		for _, j := range columns {
			mirror, ok := s.lu.slots[position{j, i}]
			if !ok {
				mirror = slots // which is 0 when it is read
			}
			sources = append(sources, source{i, s.lu.slot(i, j), mirror, i*s.colours + s.colourOf[j]})
		}
	}
	// The factors are followed by the square of the radius.
	factor := &expr.Routine{Name: "sparse LU", Run: func(lu []float64, args [][]float64) {
		live, shift, derivatives := args[0][0], args[1][0], args[2]
		if live == 0 {
			return
		}
		clear(lu)
		for _, from := range sources {
			lu[from.slot] = -derivatives[from.derivative]
		}
		byRow := make([]float64, n)
		for _, from := range sources {
			byRow[from.row] += math.Abs(lu[from.slot] * lu[from.mirror])
		}
		lu[slots] = floats.Max(byRow)
		onNumbers.factor(s.lu, lu, shift)
	}}
	substitute := &expr.Routine{Name: "sparse LU solve", Run: func(u []float64, args [][]float64) {
		if live, lu, b := args[0][0], args[1], args[2]; live != 0 {
			copy(u, b)
			onNumbers.solve(s.lu, lu, u)
		}
	}}
	lu := expr.Call(factor, expr.Shape{slots + 1}, live, shift, f.jacobianTimes(expr.Const(seeds)))
	return f.solverIn(substitute, live, lu), graph.Sqrt(expr.At(lu, slots))
}

// Small reports whether [Field.ImplicitCost] takes next to no time.
func (f *Field) Small() bool {
	return f.x.Size() <= MaxDense && f.work <= maxUnrolledRates
}
