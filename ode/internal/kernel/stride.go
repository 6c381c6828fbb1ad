package kernel

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Strides reports whether whole steps are taken by [Program.Stride]. That holds the stages and no
// mask or test, so that a burst of them is as fast as can be. An event has to be looked for after each.
func (p *Program) Strides() bool { return p.Fixed() && p.Events.List == nil }

// burstOfStrides returns how many take about a millisecond, or else enough to make the copies that a burst needs cheap.
func (p *Program) burstOfStrides() float64 {
	const operations, latency, fewest = 1e7, 250, 64
	work := float64(p.Method.Evaluations) * (float64(p.Lanes)*(expr.Work(p.Rates...)+p.PastWork()) + latency)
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
		p.writePast(u, one, s)
	}
	u.set(one, p.Index, add(p.Index.node, one))
	u.set(one, p.Steps, add(p.Steps.node, one))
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
