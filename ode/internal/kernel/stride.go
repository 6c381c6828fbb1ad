package kernel

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Strides reports whether whole steps are taken by [Program.Stride]. That holds the stages and no
// mask or test, so that a burst of them is as fast as can be. An event has to be looked for after each.
func (p *Program) Strides() bool { return p.Fixed() && p.Events.List == nil }

// burstOfStrides returns how many take about a millisecond, or else enough to make the copies that a burst needs cheap.
func (p *Program) burstOfStrides() float64 {
	const operations, latency, fewest = 1e7, 250, 64
	work := float64(p.Method.Evaluations) * (float64(p.Lanes)*(expr.Work(p.Rates...)+p.Past.Work()) + latency)
	return max(fewest, math.Floor(operations/work))
}

func (p *Program) stride(u *updates) {
	s := &method.Trial{T: p.gridTime(p.Index.node), Dt: num(p.Dt), End: p.gridTime(add(p.Index.node, one)), X: p.X.nodes()}
	if p.Past == nil {
		p.Method.Try(s, p.Field())
	} else {
		p.delayedStride.try(s)
	}
	p.addNoise(s)
	p.confine(s, nil)
	u.setAll(one, p.X, s.Next)
	p.Measures.take(u, one, pathOf(s))
	if p.Past != nil {
		p.Past.write(u, one, s)
	}
	u.set(one, p.Index, add(p.Index.node, one))
	u.set(one, p.Steps, add(p.Steps.node, one))
}

// A Log is what a kernel leaves of its latest strides, so that Go can show them without a call for each.
type Log struct {
	Kernel Kernel
	// Values has the states and then the tracked graphs at the start of each stride. Strides are the last axis.
	Values Variables
	Length int
}

func (e *Equations) newLog(length int, graphs vector) Log {
	values := graph.Map(graphs, func(n node) Variable { return e.like(expr.Zeros(alongLog(n, length).Shape)) })
	return Log{Values: values, Length: length}
}

// alongLog repeats a graph for each entry of a log.
func alongLog(n node, length int) node {
	if length == 1 {
		return n
	}
	return expr.Broadcast(expr.Expand(n, len(n.Shape)), append(slices.Clone(n.Shape), length))
}

// loggedStrides returns the log whose kernel takes a stride, and enters its start at [Program.Entry].
func (p *Program) loggedStrides(tracked vector) Log {
	// Each stride rewrites the whole log, which a small system has idle vector units for.
	const width, mostElements = 8, 256
	graphs, length := slices.Concat(p.X.nodes(), tracked), 1
	if graphs.Size()*width <= mostElements && !slices.ContainsFunc(graphs, func(n node) bool { return len(n.Shape) == expr.MaxRank }) {
		length = min(mostElements/graphs.Size()/width, 4) * width
	}
	log := p.newLog(length, graphs)
	log.Kernel = p.kernel(func(u *updates) {
		p.stride(u)
		isDue := one
		if length > 1 {
			isDue = expr.Equal(expr.Range(length), p.Entry.node)
		}
		values := p.bind(p.gridTime(p.Index.node), p.X.nodes(), graphs...)
		u.setAll(isDue, log.Values, graph.Map(values, func(n node) node { return alongLog(n, length) }))
		u.set(one, p.Entry, add(p.Entry.node, one))
	})
	return log
}

// Routine returns the Go function that is the whole system, if its strides are faster without a
// kernel. Leaving native code for each call of a small function costs more than the arithmetic of a stage.
func (p *Program) Routine() *expr.Routine {
	const small = 32
	call := p.Rates[0]
	if len(p.Rates) > 1 || call.Shape.Size() > small || p.noise != nil || p.Measures != nil || !slices.Equal(call.Args, []node{p.T.node, p.X[0].node}) {
		return nil
	}
	return call.Routine
}
