package network

import (
	"errors"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// An assembler numbers the units and the pools as it meets them.
type assembler struct {
	columns      int
	units, pools []*quantity
	poolPlaces   map[*quantity]int
}

// weights returns those of the variables' elements in a scalar followed by those of the units, and apart from them
// those of the pools. Either ends with the last that has been met so far.
func (a *assembler) weights(x scalar) (row, pooled interval.Box) {
	row, pooled = make(interval.Box, a.columns+len(a.units)), make(interval.Box, len(a.pools))
	if x.of == nil {
		return row, pooled
	}
	x.of.expand(func(leaf *quantity, weight interval.Interval) {
		weight = interval.Mul(x.factor, weight)
		if leaf.pool && !leaf.unit {
			if _, met := a.poolPlaces[leaf]; !met {
				a.poolPlaces[leaf] = len(pooled)
				a.pools, pooled = append(a.pools, leaf), append(pooled, interval.Point(0))
			}
			pooled[a.poolPlaces[leaf]] = interval.Add(pooled[a.poolPlaces[leaf]], weight)
			return
		}
		if leaf.column < 0 {
			leaf.column = len(row)
			a.units, row = append(a.units, leaf), append(row, interval.Point(0))
		}
		row[leaf.column] = interval.Add(row[leaf.column], weight)
	})
	return row, pooled
}

// assemble gathers the coefficients of the rates that were read.
func (r *reader) assemble() (*Network, error) {
	a, net, n := assembler{columns: r.columns, poolPlaces: map[*quantity]int{}}, &Network{}, len(r.rates)
	rows, pooled := make([]interval.Box, n), make([]interval.Box, n)
	for i, rate := range r.rates {
		rows[i], pooled[i] = a.weights(rate)
		net.Constant = append(net.Constant, rate.offset)
		if max(len(a.units), len(a.pools)) > MaxSize {
			return nil, errTooLarge
		}
	}
	for _, pool := range a.pools {
		row, _ := a.weights(whole(&quantity{column: -1, terms: pool.terms}))
		if rows = append(rows, row); len(a.units) > MaxSize {
			return nil, errTooLarge
		}
	}
	coefficients := slices.Concat(rows, pooled, []interval.Box{net.Constant})
	if slices.ContainsFunc(coefficients, func(row interval.Box) bool { return !row.Bounded() }) {
		return nil, errors.New("a coefficient of the rates is not finite")
	}
	m := max(len(a.units), 1)
	net.A, net.B = matrixOf(rows[:n], 0, r.columns), matrixOf(rows[:n], r.columns, m)
	if len(a.pools) > 0 {
		through := matrixOf(pooled, 0, len(a.pools)).Mul(matrixOf(rows[n:], r.columns, m))
		for i := range n * m {
			net.B.Set(i/m, i%m, interval.Add(net.B.At(i/m, i%m), through.At(i/m, i%m)))
		}
	}
	arguments := []interval.Box{{interval.Point(1)}}
	for k, unit := range a.units {
		row, _ := a.weights(whole(unit.argument))
		arguments = append(arguments[:k], row)
	}
	net.C, net.Phi = matrixOf(arguments, 0, r.columns), activations(a.units)
	return net, nil
}

// matrixOf returns some columns of the rows, with 0 where a row is too short.
func matrixOf(rows []interval.Box, first, columns int) interval.Matrix {
	m := interval.NewMatrix(len(rows), columns)
	for i, row := range rows {
		for j, x := range row[first:min(len(row), first+columns)] {
			m.Set(i, j, x)
		}
	}
	return m
}

// activations writes each unit as a function of its argument.
func activations(units []*quantity) []*Activation {
	w := writer{enclose.NewScalar(), map[*quantity]*expr.Node{}}
	formulas := []*expr.Node{expr.Number(0)} // of a linear system
	for k, unit := range units {
		formulas = append(formulas[:k], w.quantity(unit))
	}
	var phi []*Activation
	known := map[*expr.Node]*Activation{}
	for _, formula := range expr.Substitute(nil, formulas...) { // which merges equal formulas
		if known[formula] == nil {
			known[formula] = newActivation(w.graph, formula)
		}
		phi = append(phi, known[formula])
	}
	return phi
}

type writer struct {
	graph *enclose.Graph
	done  map[*quantity]*expr.Node
}

func (w writer) scalar(x scalar) *expr.Node {
	if x.of == nil {
		return w.graph.Symbol(x.offset)
	}
	return expr.Add(expr.Mul(w.graph.Constant(x.factor), w.quantity(x.of)), w.graph.Constant(x.offset))
}

func (w writer) quantity(q *quantity) *expr.Node {
	switch {
	case q.argument == q:
		return w.graph.Inputs[0]
	case w.done[q] != nil:
	case q.call.f != nil:
		w.done[q] = w.call(q.call)
	default:
		w.done[q] = expr.Number(0)
		for _, t := range q.terms {
			w.done[q] = expr.Add(w.done[q], w.scalar(scalar{of: t.of, factor: t.weight}))
		}
	}
	return w.done[q]
}

func (w writer) call(c call) *expr.Node {
	if above, below := c.args[0], c.args[1]; c.f.Name == "div" && above.of == below.of && below.factor.Mig() > 0 {
		// Long division leaves z once in z/(k + z), whose enclosure is then exact, and bounded for an unbounded z.
		quotient := interval.Div(above.factor, below.factor)
		remainder := interval.Sub(above.offset, interval.Mul(quotient, below.offset))
		return expr.Add(w.graph.Symbol(quotient), expr.Div(w.graph.Symbol(remainder), w.scalar(below)))
	}
	args := make([]*expr.Node, c.f.Arity)
	for i := range args {
		args[i] = w.scalar(c.args[i])
	}
	return expr.Apply(c.f.Name, args...)
}
