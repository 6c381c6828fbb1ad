package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// This file has what a step does for the past: it lands on breakpoints, answers for the errors of
// what it reads and writes, and leaves its polynomials.

// chooseOrders follows a breakpoint until it is too smooth to harm the method, or has split into too many.
func (p *Past) chooseOrders() {
	const mostLandings = 200 // for one breakpoint, after the first arrivals
	const highestOrder = 4   // the jumps of higher derivatives are left to error control
	p.FirstOrder, p.lastOrder = 1, min(float64(p.e.Method.Order-1), highestOrder)
	if p.e.Fixed() {
		p.lastOrder = max(float64(p.e.Method.Order-2), 0)
	}
	if slices.ContainsFunc(p.e.System.States, func(s model.State) bool { return s.History != nil }) {
		p.FirstOrder = 0
	}
	lags := p.distinctLags
	for p.lastOrder > 1 && combin.GeneralizedBinomial(lags+p.lastOrder-1, p.lastOrder) > mostLandings {
		p.lastOrder--
	}
	resets := slices.ContainsFunc(p.e.System.Events, func(e model.Event) bool { return len(e.Set) > 0 })
	if resets && p.byColumn && lags > fewLags && (!p.e.Fixed() || lags <= ManyLags) {
		p.Jumped, p.lastOrder = p.e.like(expr.Zeros(expr.Shape{p.Elements})), 0
	}
}

// DistinctLags counts those of a system. Each that is not constant counts as different.
func DistinctLags(sys *model.System) float64 {
	varying, distinct := 0, map[float64]bool{}
	for _, delay := range sys.Delays {
		values, known := delay.Lag.Value()
		if !known {
			varying += delay.Lag.Shape.Size()
		}
		for _, value := range values.Data {
			distinct[value] = true
		}
	}
	return float64(varying + len(distinct))
}

// ManyLags is the number of distinct ones above which each carries so little weight that error control copes with its kinks.
const ManyLags = 500

// A jump is still worth a step of its own at a tight tolerance, unless they are tooManyLags. With over
// fewLags, the kinks that follow from every spike would be too many as well.
const fewLags, tooManyLags = 20, 1e4

// Lands reports whether steps with a tolerance are to land on the arrivals of a breakpoint of an order.
func (p *Past) Lands(order, rtol float64) bool {
	if p.distinctLags > ManyLags {
		return order == 0 && p.distinctLags <= tooManyLags && !p.e.Fixed() && rtol <= resolvesKinks
	}
	return order <= p.lastOrder
}

// SuitsFixedSteps reports whether there are so many lags that strides are far faster than adaptive steps.
func (p *Past) SuitsFixedSteps() bool { return p != nil && p.Steady && p.distinctLags > ManyLags }

// Work returns roughly the operations that one evaluation of the rates spends on reading the past.
func (p *Past) Work() float64 {
	const perStep, perElement, inStrides = 1000, 60, 3
	if p == nil {
		return 0
	} else if p.e.Fixed() && p.Steady && len(p.e.System.Events) == 0 {
		return inStrides * float64(p.variables().Size())
	}
	return perStep + perElement*float64(p.variables().Size())
}

func (p *Past) startKey(lag node) node { return add(sub(p.e.T.node, lag), p.grain(p.e.T.node, lag)) }

func (p *Past) rowAtStart(lag node) node { return expr.Gather(p.search, p.startKey(lag)) }

// An arrival is the first breakpoint that has not yet come through a lag.
type arrival struct{ lag, time, order node }

func (p *Past) arrivals() (arrivals []arrival) {
	await := func(lag, time, order node) {
		arrivals = append(arrivals, arrival{lag, choose(less(p.startKey(lag), time), time, infinity), order})
	}
	for _, lag := range p.lags {
		if row := p.rowAtStart(lag); p.Lands(0, 0) {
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
func (p *Past) noteJumps(u *updates, x vector) {
	if p != nil && p.Jumped.Slot != nil {
		u.set(one, p.Jumped, or(p.Jumped.node, expr.Flatten(p.signals.Zip(differs, p.e.bind(p.e.T.node, x, p.signals...))...)))
	}
}

// landing returns the time that a step from T must not pass.
func (e *Equations) landing(velocity vector) node {
	if e.Past == nil {
		return e.Until.node
	}
	return expr.Min(e.Until.node, e.Past.latestEnd(velocity))
}

// latestEnd returns when the next breakpoint arrives. For a lag that changes, it stops
// short of an iteration of Newton's method, which the next steps complete.
func (p *Past) latestEnd(velocity vector) node {
	e, ends := p.e, []node(nil)
	changeOf := func(lag node) node { return graph.Slopes(e.bindings(one, velocity), lag)[0] }
	for _, a := range p.arrivals() {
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

// fit returns the terms of the polynomials that agree with the signals at the Chebyshev points of a trial.
func (p *Past) fit(s *method.Trial) (terms []vector) {
	powers, first := mat.NewDense(p.Terms, p.Terms, nil), p.e.bind(s.T, s.X, p.signals...)
	changes := make([]vector, p.Terms)
	for i := range p.Terms {
		x := -0.5 * math.Cos(math.Pi*float64(i)/float64(p.Terms-1))
		for k := range p.Terms {
			powers.Set(i, k, math.Pow(x, float64(k)))
		}
		changes[i] = p.signalsAt(s, x+0.5).Minus(first)
	}
	var weights mat.Dense
	_ = weights.Inverse(powers) // the points differ
	for k := range p.Terms {
		terms = append(terms, graph.Sum(weights.RawRowView(k)[1:], changes[1:]))
	}
	terms[0] = terms[0].Plus(first)
	return terms
}

func (p *Past) signalsAt(s *method.Trial, fraction float64) vector {
	if fraction == 1 {
		return p.e.bind(s.End, s.Next, p.signals...)
	}
	return p.e.bind(add(s.T, expr.Scale(fraction, s.Dt)), s.At(num(fraction)), p.signals...)
}

// mostRead is how many past steps an adaptive one may read through one lag. A brief feature took
// more than that to follow, so no step can miss it.
const mostRead = 12

// estimate returns the square of a trial's error with the past, in units of the tolerance.
func (p *Past) estimate(s *method.Trial, tolerance func(size node) node) node {
	if p.taps == nil {
		return zero
	}
	// Such an error reaches the state only through the rates, and so in part.
	const leeway, probe = 10, 0.37
	e, terms, errors := p.e, p.fit(s), []node(nil)
	first, last, inside := e.bind(s.T, s.X, p.signals...), p.signalsAt(s, 1), p.signalsAt(s, probe)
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

// outOfReach returns flags for where the lags at T and X are negative, or go back to what is not kept.
func (p *Past) outOfReach() vector {
	return graph.Map(p.lags, func(lag node) node {
		if lag.IsConst() {
			return zero
		}
		then, grain := sub(p.e.T.node, lag), p.grain(p.e.T.node, abs(lag))
		forgotten := and(less(p.e.Origin.node, then), less(add(then, grain), p.Oldest.node))
		return or(not(atMost(expr.Neg(grain), lag)), forgotten)
	})
}

// guard makes a trial NaN if it ends with a lag that is out of reach.
func (p *Past) guard(s *method.Trial) {
	if p != nil {
		spoil(s, some(p.e.bind(s.End, s.Next, p.outOfReach()...)...))
	}
}

// write leaves the polynomials of a step.
func (p *Past) write(u *updates, mask node, s *method.Trial) {
	if p.taps != nil {
		columns := slices.Concat(p.fit(s)...)
		if p.Jumped.Slot != nil {
			columns = append(columns, expr.Broadcast(infinity, p.Jumped.Shape))
		}
		u.set(mask, p.Newest, expr.Flatten(columns...))
	}
	p.notePeaks(u, mask, s.T, s.X)
	u.set(mask, p.Head, add(p.Head.node, one))
}

// complete comes last in the kernel of a step.
func (p *Past) complete(u *updates, s *method.Trial, accepted node) {
	if p == nil {
		return
	}
	p.write(u, accepted, s)
	u.set(accepted, p.Start, s.T)
	u.set(accepted, p.Dt, s.Dt)
	orders := graph.Map(p.arrivals(), func(a arrival) node {
		lag := p.e.bind(s.End, s.Next, a.lag)[0]
		return choose(atMost(a.time, add(sub(s.End, lag), p.grain(s.End, lag))), a.order, infinity)
	})
	u.set(accepted, p.Arrived, graph.Least(orders...))
	longest := expr.Max(p.Longest.node, p.e.bind(s.End, s.Next, p.lags...).Reduce("max"))
	u.set(accepted, p.Longest, longest)
	if !p.Steady { // it may grow
		const room = 4
		longest = expr.Max(expr.Scale(room, longest), num(LongestLag(p.e.System)))
	}
	u.set(accepted, p.Oldest, expr.Max(p.Oldest.node, sub(s.T, longest)))
	trial := map[node]node{p.from: s.T, p.length: s.Dt}
	u.rewrite(func(values []node) []node { return expr.Substitute(trial, p.expand(values)...) })
	u.readsNearby = p.Steady && !p.e.Fixed()
}
