package network

import (
	"errors"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// assemble gathers the coefficients of the rates that were read.
func (r *reader) assemble() (*Network, error) {
	var units []*quantity
	// expanded returns the weights of the variables' elements in a scalar, and then those of the units.
	expanded := func(x scalar) interval.Box {
		row := make(interval.Box, r.columns+len(units))
		if x.of == nil {
			return row
		}
		x.of.expand(func(leaf *quantity, weight interval.Interval) {
			if leaf.column < 0 {
				leaf.column, units, row = len(row), append(units, leaf), append(row, interval.Point(0))
			}
			row[leaf.column] = interval.Add(row[leaf.column], weight)
		})
		for j, weight := range row {
			row[j] = interval.Mul(x.factor, weight)
		}
		return row
	}
	net, rows := &Network{}, make([]interval.Box, len(r.rates))
	for i, rate := range r.rates {
		rows[i], net.Constant = expanded(rate), append(net.Constant, rate.offset)
		if len(units) > MaxSize {
			return nil, errTooLarge
		}
		if !rows[i].Bounded() || !net.Constant[i:].Bounded() {
			return nil, errors.New("a coefficient of the rates is not finite")
		}
	}
	n, m := len(rows), max(len(units), 1)
	net.A, net.B, net.C = interval.NewMatrix(n, r.columns), interval.NewMatrix(n, m), interval.NewMatrix(m, r.columns)
	for i, row := range rows {
		setRow(net.A, i, row[:r.columns])
		setRow(net.B, i, row[r.columns:])
	}
	for k, unit := range units {
		setRow(net.C, k, expanded(whole(unit.argument))[:r.columns])
	}
	if units == nil {
		net.C.Set(0, 0, interval.Point(1))
	}
	net.Phi = activations(units)
	return net, nil
}

func setRow(m interval.Matrix, i int, row interval.Box) {
	for j, x := range row {
		m.Set(i, j, x)
	}
}

// activations writes each unit as a function of its argument.
func activations(units []*quantity) []*Activation {
	w := writer{enclose.NewScalar(), map[*quantity]*expr.Node{}}
	formulas := []*expr.Node{expr.Number(0)}
	if units != nil {
		formulas = nil
	}
	for _, unit := range units {
		formulas = append(formulas, w.quantity(unit))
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
