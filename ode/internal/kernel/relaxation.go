package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// One run of a small system leaves the vector unit idle, and waits for each elementary function in turn. Waveform
// relaxation fills it: guess the rates at all stages of a block of strides, find the states that they lead to, and compute
// the rates there side by side. Rates that no longer change solve the method's own equations, so they give its result
// but for rounding. If the step is short beside the system's time scales, extrapolating the last block guesses
// them so well that one step of Newton's method is enough.

const (
	// linearSweeps are the Picard iterations that solve the linear equations of Newton's step.
	linearSweeps = 3
	// converged is the share of a state by which the last correction may move a stage. What it leaves is about rounding.
	converged = 32 * Epsilon
)

// newRelaxation returns nil for a system that cannot gain.
func (p *Program) newRelaxation(logged vector) *Relaxation {
	const mostWork = 200 // in the rates, beyond which their own operations keep the processor busy
	rates := strict(p.Rates, p.undefined)
	isPlain := p.Strides() && p.Lanes == 1 && p.Past == nil && !p.Noisy() && p.Measures == nil && len(p.boundaries) == 0
	if !isPlain || expr.Work(rates...)*float64(block/p.Engine.Width()) > mostWork {
		return nil
	}
	moving := expr.Dependents(rates, p.X.nodes()...)
	isSlow := func(n node) bool {
		return moving[n] && n.Op == expr.OpApply && (n.Has(expr.EdgeAtZero) || n.Func.Period > 0)
	}
	isUnfit := func(n node) bool { return n.Op == expr.OpCall || len(n.Shape) > 2 || moving[n] && inspect.IsRough(n) }
	if nodes := expr.Order(slices.Concat(rates, logged)...); !slices.ContainsFunc(nodes, isSlow) || slices.ContainsFunc(nodes, isUnfit) {
		return nil
	}
	r := &Relaxation{Log: p.newLog(block, logged), Blocks: p.like(zero)}
	for range p.Method.Stages {
		r.Guesses = append(r.Guesses, p.newLog(block, rates).Values...)
	}
	r.Kernel = p.kernel(func(u *updates) { p.relax(u, r, rates) })
	return r
}

// A stage is the time and the state at which the strides of a block compute their rates.
type stage struct {
	t node
	x vector
}

// stagesFor takes the strides of a block with given rates at their stages. It returns those stages, and how far each stride moves.
func (e *Equations) stagesFor(rates vector) (stages []stage, moves vector) {
	index := add(e.Index.node, expr.Range(block))
	from := func(starts vector) (ends vector) {
		s := &method.Trial{T: e.gridTime(index), Dt: num(e.Dt), End: e.gridTime(add(index, one)), X: starts}
		stages = nil
		e.Method.Try(s, method.FieldOf(func(t node, x vector) vector {
			stages = append(stages, stage{t, x})
			return rates[(len(stages)-1)*len(x):][:len(x)]
		}))
		return s.Next
	}
	first := vector(lists.Map(e.X.nodes(), func(n node) node { return alongLog(n, block) }))
	moves = from(first.Zeros())
	from(first.Plus(alongBlock(moves, isEarlier)))
	return stages, moves
}

func (p *Program) relax(u *updates, r *Relaxation, rates vector) {
	x, offsets := p.X.nodes(), p.newState().nodes()
	linear := rates.Plus(expr.Tangent(x.Bindings(nil, nil, offsets), rates...))
	// iterate returns the rates at the stages that k leads to: exactly, or to first order about other stages.
	iterate := func(k vector, about []stage) (next vector) {
		stages, _ := p.stagesFor(k)
		for i, s := range stages {
			graphs, bound := rates, p.bindings(s.t, s.x)
			if about != nil {
				graphs, bound = linear, slices.Concat(x, offsets).Bindings(p.T.node, s.t, slices.Concat(about[i].x, s.x.Minus(about[i].x)))
			}
			next = append(next, expr.Batch(block, bound, graphs...)...)
		}
		return next
	}
	guessed, _ := p.stagesFor(r.Guesses.nodes())
	before := iterate(r.Guesses.nodes(), nil)
	for range linearSweeps {
		before = iterate(before, guessed)
	}
	k := iterate(before, nil)
	stages, moves := p.stagesFor(k)
	var faults vector
	for i := range k {
		size := add(abs(stages[0].x[i%len(x)]), expr.Scale(p.Dt, abs(k[i])))
		faults = append(faults, not(atMost(abs(sub(k[i], before[i])), expr.Scale(converged/p.Dt, size))))
	}
	done := not(expr.Sum(expr.Flatten(faults...)))
	u.setAll(one, r.Guesses, either(done, alongBlock(k, extrapolated), k))
	u.setAll(one, r.Values, expr.Batch(block, p.bindings(stages[0].t, stages[0].x), r.graphs...))
	u.setAll(done, p.X, x.Plus(lists.Map(moves, func(n node) node { return expr.Reduce("add", n, len(n.Shape)-1) })))
	u.set(done, p.Index, add(p.Index.node, num(block)))
	u.set(done, r.Blocks, sub(r.Blocks.node, one))
	u.stop = and(done, atMost(r.Blocks.node, one))
}

// alongBlock gives each stride a weighted sum over those of the block.
func alongBlock(v vector, weight func(from, to int) float64) vector {
	weights := make([]float64, block*block)
	for i := range weights {
		weights[i] = weight(i/block, i%block)
	}
	matrix := expr.Const(expr.Array{Shape: expr.Shape{block, block}, Data: weights})
	return lists.Map(v, func(n node) node { return expr.MatMul(n, matrix) })
}

func isEarlier(from, to int) float64 { return float64(min(max(to-from, 0), 1)) }

// extrapolated is Lagrange's weight for a stride of the next block.
func extrapolated(from, to int) float64 {
	above, below := 1, 1
	for other := range block {
		if other != from {
			above, below = above*(block+to-other), below*(from-other)
		}
	}
	return float64(above / below)
}
