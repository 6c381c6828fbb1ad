package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// extended returns graphs of the taps in which a root is 0 where its argument is negative by no more
// than the error of the past. A signal that drains to 0 leaves polynomials that dip below it.
func (p *Past) extended(graphs vector) vector {
	if p == nil {
		return graphs
	}
	graphs = expr.Substitute(nil, graphs...) // so that equal nodes are one
	roots := inspect.Roots(graphs, p.variables())
	return expr.Rewrite(graphs, func(old, n node) node {
		if !slices.Contains(roots, old) {
			return n
		}
		base, blur := n.Args[0], zero
		for _, t := range p.taps {
			move := map[node]node{t.Var: expr.Broadcast(p.errorOf(t), t.Var.Shape)}
			blur = add(blur, abs(graph.Slopes(move, base)[0]))
		}
		return inspect.WithRadicand(n, expr.Min(expr.Max(base, zero), add(base, blur)))
	})
}

// errorOf bounds that of a tap, from the size that its signal has had.
func (p *Past) errorOf(t tap) node {
	const fewTolerances, ofFixedStep = 100, 1e-3
	e, peak := p.e, p.Peaks[t.signal].node
	switch {
	case e.Fixed():
		return expr.Scale(ofFixedStep, peak)
	case e.ScaledAtol:
		return expr.Scale(fewTolerances*e.Rtol, peak)
	}
	return expr.Scale(fewTolerances, add(num(e.Atol), expr.Scale(e.Rtol, peak)))
}

// notePeaks takes the start of a step into them.
func (p *Past) notePeaks(u *updates, mask, t node, x vector) {
	u.setAll(mask, p.Peaks, p.Peaks.nodes().Zip(expr.Max, p.e.magnitudes(p.e.bind(t, x, p.signals...))))
}
