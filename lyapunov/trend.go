package lyapunov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// slack is how much of a rise means nothing, near some value of the energy.
// Finding it is slow, so it is kept until it would decide a new trend.
type slack struct {
	near       float64
	step, rate float64
}

// margin allows for errors above the tolerance, which only estimates them, and not at all between steps.
const margin = 10

// judge looks at a sample that is above the last or has a positive rate.
func (w *Watch) judge(s Sample, x []float64) {
	if !finite.Is(s.Energy) {
		w.conclude(Undefined, s, x)
	}
	rise := s.Energy - w.last[0].Energy
	if w.course.Trend >= Rises {
		return
	}
	if w.system.Noisy() && s.T > w.last[0].T {
		if rise > 0 {
			w.conclude(Jitters, s, x)
		}
		rise = 0
	}
	if w.isWithinSlack(s, rise, w.span(s.T)) {
		return
	}
	w.slack = w.slackAt(s, x)
	switch {
	case s.Rate > w.slack.rate:
		w.conclude(Rises, s, x)
	case rise > w.slack.step:
		w.explainRise(s, x)
	}
	if w.course.Trend == StepTooLarge {
		// That is known now, so only a far larger rise is worth another look.
		w.slack.step, w.slack.near = max(w.slack.step, 2*rise), 0
	}
}

// isWithinSlack reports whether a sample and the rise to it are known to mean nothing in a run of some span.
func (w *Watch) isWithinSlack(s Sample, rise, span float64) bool {
	// Any slack is at least this, which is all that a run at rest needs.
	if least := 16 * roundoff * math.Abs(s.Energy); rise <= least && !(s.Rate*span > least) && span > 0 {
		return true
	}
	stale := math.Abs(s.Energy) < w.slack.near/1e3
	return !stale && rise <= w.slack.step && !(s.Rate > w.slack.rate)
}

// areUneventful reports whether the next samples could not change the trend.
func (w *Watch) areUneventful(energies, rates []float64) bool {
	last, span := w.last[0].Energy, w.span(w.last[0].T)
	for i, energy := range energies {
		if !finite.Is(energy) || w.course.Trend < Rises && !w.isWithinSlack(Sample{Energy: energy, Rate: rates[i]}, energy-last, span) {
			return false
		}
		last = energy
	}
	return true
}

func (w *Watch) conclude(trend Trend, s Sample, x []float64) {
	if trend > w.course.Trend {
		w.course.Trend, w.course.Witness, w.course.State = trend, s, slices.Clone(x)
	}
}

// explainRise bisects a step over which the energy rose although its rate is
// not positive at either end, in search of a positive rate or a jump between.
func (w *Watch) explainRise(s Sample, x []float64) {
	from, to, before := w.last[0], s, w.lastState
	after := x
	for range 30 {
		if from.T == to.T {
			break
		}
		between := floats.AddTo(make([]float64, len(x)), before, after)
		floats.Scale(0.5, between)
		middle := Sample{T: (from.T + to.T) / 2}
		values := w.system.Eval(middle.T, between, w.energy, w.rate)
		middle.Energy, middle.Rate = values[0].Data[0], values[1].Data[0]
		if middle.Rate > w.slack.rate && middle.Rate > w.slackAt(middle, between).rate {
			w.course.Trend, w.course.Witness, w.course.State = Rises, middle, between
			return
		}
		if middle.Energy-from.Energy > to.Energy-middle.Energy {
			to, after = middle, between
		} else {
			from, before = middle, between
		}
	}
	if to.Energy-from.Energy > (s.Energy-w.last[0].Energy)/1e3 {
		s.Rate = math.Inf(1)
		w.conclude(Rises, s, x)
	}
	w.conclude(StepTooLarge, s, x)
}

func (w *Watch) slackAt(s Sample, x []float64) slack {
	rounding := w.uncertainty(s.T, x, 0, 0, w.energy, w.rate)
	step := w.uncertainty(s.T, x, margin*w.settings.Rtol, margin*w.settings.Atol, w.energy)[0]
	// A rate that could not move the energy past its rounding in the whole run is no rise.
	if span := w.span(s.T); span > 0 {
		rounding[1] = max(rounding[1], rounding[0]/span)
	}
	return slack{near: math.Abs(s.Energy), step: step, rate: rounding[1] + w.rateError(s.T, x)}
}

func (w *Watch) span(t float64) float64 { return max(w.system.End, t) - w.system.Start }

// rateError returns how far the solver's error in the state may move the rate:
// a run can overshoot the edge of the region in which the energy falls.
func (w *Watch) rateError(t float64, x []float64) (total float64) {
	defer expr.Catch(new(error)) // a rate that has no gradient gets no allowance
	gradients := expr.Gradients(w.rate, w.system.Vars()...)
	for i, slope := range w.system.Eval(t, x, expr.Flatten(gradients...))[0].Data {
		if e := math.Abs(slope) * margin * (w.settings.Atol + w.settings.Rtol*math.Abs(x[i])); e <= math.MaxFloat64 {
			total += e
		}
	}
	return total
}

// uncertainty bounds, to first order, the error of scalar graphs at one state:
// each operation rounds, and the state is off by atol + rtol |x|. Terms that
// cancel still count, so an energy near 0 made of large terms is known to be noisy.
func (w *Watch) uncertainty(t float64, x []float64, rtol, atol float64, roots ...*expr.Node) []float64 {
	order := expr.Order(roots...)
	values, errors := map[*expr.Node][]float64{}, map[*expr.Node][]float64{}
	for i, value := range w.system.Eval(t, x, order...) {
		values[order[i]] = value.Data
	}
	for _, v := range w.system.Vars() {
		for _, value := range values[v] {
			errors[v] = append(errors[v], atol+(rtol+roundoff)*math.Abs(value))
		}
	}
	for _, n := range order {
		if len(n.Args) > 0 {
			errors[n] = propagated(n, values, errors)
		}
	}
	bounds := make([]float64, len(roots))
	for i, root := range roots {
		bounds[i] = floats.Sum(errors[root])
	}
	return bounds
}

// roundoff allows each operation the 4 ulp of the elementary functions.
const roundoff = 4 * 0x1p-52

// propagated returns the error of each element of n, from its own rounding and its arguments' errors.
func propagated(n *expr.Node, values, errors map[*expr.Node][]float64) []float64 {
	sums := n.Op == expr.OpDot || n.Op == expr.OpReduce && n.Func.Name == "add"
	vars := map[*expr.Node][]float64{}
	args := make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		args[i] = expr.Var(arg.Name, arg.Shape)
		vars[args[i]] = values[arg]
		if sums {
			vars[args[i]] = expr.Eval(vars, expr.Apply("abs", args[i]))[0].Data
		}
	}
	local := n.With(args...)
	terms := []*expr.Node{expr.Scale(roundoff, local)}
	for i, arg := range n.Args {
		if errors[arg] != nil && n.Op != expr.OpCall {
			change := expr.Const(expr.Array{Shape: arg.Shape, Data: errors[arg]})
			terms = append(terms, expr.Tangent(map[*expr.Node]*expr.Node{args[i]: change}, local)...)
		}
	}
	total := make([]float64, n.Shape.Size())
	for _, term := range expr.Eval(vars, terms...) {
		for i, e := range term.Data {
			e = math.Abs(e)
			if e <= math.MaxFloat64 { // an infinite slope would excuse anything
				total[i] += e
			}
		}
	}
	return total
}
