package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// This file has what a step does for the past: it lands on breakpoints, answers for the errors of
// what it reads and writes, and leaves its polynomials.

// An arrival is the first breakpoint that has not yet come through a lag.
type arrival struct{ lag, time, order node }

func (e *Equations) arrivals() (arrivals []arrival) {
	p := e.Past
	await := func(lag, time, order node) {
		arrivals = append(arrivals, arrival{lag, choose(less(p.startKey(lag), time), time, infinity), order})
	}
	for _, lag := range p.lags {
		if row := p.rowAtStart(lag); e.Lands(0, 0) {
			await(lag, p.cell(row, breakColumn), p.cell(row, orderColumn))
		}
	}
	for _, t := range p.taps {
		if p.Jumped.Slot != nil {
			await(t.Lag, p.term(t, p.rowAtStart(t.Lag), zero, p.Terms), zero)
		}
	}
	return arrivals
}

// noteJumps marks the elements of the signals that differ in the state x.
func (e *Equations) noteJumps(u *updates, x vector) {
	if p := e.Past; p != nil && p.Jumped.Slot != nil {
		u.set(one, p.Jumped, or(p.Jumped.node, expr.Flatten(p.signals.Zip(differs, e.bind(e.T.node, x, p.signals...))...)))
	}
}

// landing returns the time that a step from T must not pass.
func (e *Equations) landing(velocity vector) node {
	if e.Past == nil {
		return e.Until.node
	}
	return expr.Min(e.Until.node, e.nextArrival(velocity))
}

// nextArrival returns when the next breakpoint arrives. For a lag that changes, it stops
// short of an iteration of Newton's method, which the next steps complete.
func (e *Equations) nextArrival(velocity vector) node {
	p := e.Past
	var ends []node
	changeOf := func(lag node) node { return graph.Slopes(e.bindings(one, velocity), lag)[0] }
	for _, a := range e.arrivals() {
		change := changeOf(a.lag)
		wait := div(sub(add(a.time, a.lag), e.T.node), sub(one, change))
		if !change.Equals(0) { // by more than the error of Newton's method
			wait = mul(wait, sub(one, expr.Scale(0.5, graph.Sqrt(div(wait, add(wait, a.lag))))))
		}
		ends = append(ends, choose(less(zero, wait), add(e.T.node, wait), infinity))
	}
	for _, lag := range p.lags {
		if e.Fixed() && e.Method.Order > 2 { // no error control keeps a short step from being extrapolated far
			const mostGrowth, firstShare = 4, 1. / 1024
			last := p.cell(p.Head.node, speedColumn)
			trusted := expr.Max(choose(last, div(num(mostGrowth), last), zero), num(firstShare*e.Dt))
			isZero := and(atMost(lag, zero), expr.Equal(changeOf(lag), zero))
			ends = append(ends, choose(isZero, infinity, add(e.T.node, expr.Max(lag, trusted))))
		}
	}
	return graph.Least(ends...)
}

// fitSignals returns the terms of the polynomials that agree with the signals at the Chebyshev points of a trial.
func (e *Equations) fitSignals(s *method.Trial) (terms []vector) {
	p := e.Past
	powers, first := mat.NewDense(p.Terms, p.Terms, nil), e.bind(s.T, s.X, p.signals...)
	changes := make([]vector, p.Terms)
	for i := range p.Terms {
		x := -0.5 * math.Cos(math.Pi*float64(i)/float64(p.Terms-1))
		for k := range p.Terms {
			powers.Set(i, k, math.Pow(x, float64(k)))
		}
		changes[i] = e.signalsAt(s, x+0.5).Minus(first)
	}
	var weights mat.Dense
	_ = weights.Inverse(powers) // the points differ
	for k := range p.Terms {
		terms = append(terms, graph.Sum(weights.RawRowView(k)[1:], changes[1:]))
	}
	terms[0] = terms[0].Plus(first)
	return terms
}

func (e *Equations) signalsAt(s *method.Trial, fraction float64) vector {
	if fraction == 1 {
		return e.bind(s.End, s.Next, e.Past.signals...)
	}
	return e.bind(add(s.T, expr.Scale(fraction, s.Dt)), s.At(num(fraction)), e.Past.signals...)
}

// errorWithPast returns the square of a trial's error with the past, in units of the tolerance.
func (e *Equations) errorWithPast(s *method.Trial, tolerance func(size node) node) node {
	p := e.Past
	if p.taps == nil {
		return zero
	}
	// Such an error reaches the state only through the rates, and so in part.
	const leeway, probe = 10, 0.37
	terms, errors := e.fitSignals(s), []node(nil)
	first, last, inside := e.bind(s.T, s.X, p.signals...), e.signalsAt(s, 1), e.signalsAt(s, probe)
	weights := e.magnitudes(first).Zip(func(a, b node) node { return div(num(1./leeway), tolerance(expr.Max(a, b))) }, e.magnitudes(last))
	for i, signal := range p.signals {
		if signal.Op != expr.OpVar { // the polynomial of a state is the method's own
			fitted := horner(p.Terms, num(probe), func(k int) node { return terms[k][i] })
			errors = append(errors, mul(weights[i], vector{sub(fitted, inside[i])}.Norm()))
		}
	}
	for _, t := range p.taps {
		at := e.bind(s.End, s.Next, t.Lag, t.Var)
		lag, used := at[0], at[1]
		fraction := sub(one, div(lag, s.Dt))
		fitted := horner(p.Terms, fraction, func(k int) node { return expr.Gather(expr.Flatten(terms[k][t.signal]), t.Element) })
		errors = append(errors, vector{mul(weights[t.signal], choose(less(zero, fraction), sub(fitted, used), zero))}.Norm())

		read := vector{sub(expr.Gather(t.search, p.key(s.End, lag)), p.rowAtStart(t.Lag))}.Norm()
		errors = append(errors, expr.Apply("pow", expr.Scale(1./mostRead, read), num(float64(e.Method.Order))))
	}
	return graph.Square(vector(errors).Reduce("max"))
}

// lagsOutOfReach returns flags for where the lags at T and X are negative, or go back to what is not kept.
func (e *Equations) lagsOutOfReach() vector {
	p := e.Past
	return lists.Map(p.lags, func(lag node) node {
		if lag.IsConst() {
			return zero
		}
		then, grain := sub(e.T.node, lag), p.grain(e.T.node, abs(lag))
		forgotten := and(less(e.Origin.node, then), less(add(then, grain), p.Oldest.node))
		return or(not(atMost(expr.Neg(grain), lag)), forgotten)
	})
}

// guardLags makes a trial NaN if it ends with a lag that is out of reach.
func (e *Equations) guardLags(s *method.Trial) {
	if e.Past != nil {
		spoil(s, some(e.bind(s.End, s.Next, e.lagsOutOfReach()...)...))
	}
}

// writePast leaves the polynomials of a step.
func (e *Equations) writePast(u *updates, mask node, s *method.Trial) {
	p := e.Past
	if p.taps != nil {
		columns := slices.Concat(e.fitSignals(s)...)
		if p.Jumped.Slot != nil {
			columns = append(columns, expr.Broadcast(infinity, p.Jumped.Shape))
		}
		u.set(mask, p.Newest, expr.Flatten(columns...))
	}
	sizes := e.magnitudes(e.bind(s.T, s.X, p.signals...))
	u.setAll(mask, p.Peaks, p.Peaks.nodes().Zip(expr.Max, sizes))
	u.set(mask, p.Head, add(p.Head.node, one))
}

// completePast comes last in the kernel of a step.
func (e *Equations) completePast(u *updates, s *method.Trial, accepted node) {
	p := e.Past
	if p == nil {
		return
	}
	e.writePast(u, accepted, s)
	u.set(accepted, p.Start, s.T)
	u.set(accepted, p.Dt, s.Dt)
	orders := lists.Map(e.arrivals(), func(a arrival) node {
		lag := e.bind(s.End, s.Next, a.lag)[0]
		return choose(atMost(a.time, add(sub(s.End, lag), p.grain(s.End, lag))), a.order, infinity)
	})
	u.set(accepted, p.Arrived, graph.Least(orders...))
	longest := expr.Max(p.Longest.node, e.bind(s.End, s.Next, p.lags...).Reduce("max"))
	u.set(accepted, p.Longest, longest)
	if !p.Steady { // it may grow
		const room = 4
		longest = expr.Max(expr.Scale(room, longest), num(LongestLag(e.System)))
	}
	u.set(accepted, p.Oldest, expr.Max(p.Oldest.node, sub(s.T, longest)))
	trial := map[node]node{p.from: s.T, p.length: s.Dt}
	u.rewrite(func(values []node) []node { return expr.Substitute(trial, p.expand(values)...) })
	u.readsNearby = p.Steady && !e.Fixed()
}
