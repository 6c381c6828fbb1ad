package branch

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// An eigenvalueMonitor looks for the bifurcations along a curve. It counts unstable eigenvalues, so it sees several that cross at
// once, and does not see a neutral saddle.
type eigenvalueMonitor struct {
	// The count lies between these. An eigenvalue in the noise counts as it did before, if that is known.
	fewest, most int
	previous     step
}

// resolves reports whether the eigenvalues next to the imaginary axis change over a step as the last one foretold,
// so that two crossings that undo each other are not stepped over.
func (w *eigenvalueMonitor) resolves(st step) bool {
	const surprise, shortest = 0.3, near / 10
	before, after := st.From.Info, st.To.Info
	if st.Length() < shortest || before.truncated && after.truncated {
		return true
	}
	for _, k := range []int{before.unstable - 1, before.notStable} {
		if k < 0 || math.IsInf(before.growth(k)+after.growth(k), 0) {
			continue
		}
		foretold := before.growth(k)
		if w.previous.From != nil && !math.IsInf(w.previous.From.Info.growth(k), 0) {
			foretold += (foretold - w.previous.From.Info.growth(k)) * st.Length() / w.previous.Length()
		}
		if math.Abs(after.growth(k)-foretold) > surprise*max(math.Abs(before.growth(k)), math.Abs(after.growth(k)))+before.noise {
			return false
		}
	}
	return true
}

// An event is a very short step over which the curve turns back, or eigenvalues cross the imaginary axis.
type event struct {
	step
	position []float64
	// The eigenvalues that cross have the indices from first on.
	first, crossing int
	omega           float64
}

func rises(p *point) bool { return p.Tangent[len(p.Tangent)-1] > 0 }

func turns(st step) bool { return rises(st.From) != rises(st.To) }

// events returns those of the next step, in order.
func (w *eigenvalueMonitor) events(st step) (events []event) {
	w.previous = st
	end, first, last := st.To.Info, 0, 0
	switch {
	case end.unstable > w.most:
		first, last = w.most, end.unstable
		w.fewest, w.most = end.unstable, end.unstable
	case end.notStable < w.fewest:
		first, last = end.notStable, w.fewest
		w.fewest, w.most = end.notStable, end.notStable
	default:
		w.fewest, w.most = max(w.fewest, end.unstable), min(w.most, end.notStable)
	}
	if st.From.Info.truncated && end.truncated {
		return nil
	}
	count := func(p *point) (k int) {
		for k = first; k < last && p.Info.growth(k) > 0; {
			k++
		}
		return k
	}
	width := 10 * same // a secant across it has an error near rounding
	if len(end.position) > MaxDense+1 {
		width = near / 3 // each further digit costs a network much
	}
	across := func(part step) event {
		a, b := count(part.From), count(part.To)
		return event{step: part, first: min(a, b), crossing: max(a-b, b-a)}
	}
	differ := func(part step) bool { return turns(part) || across(part).crossing > 0 }
	for _, part := range st.ChangesNear(differ, width, func(part step) float64 { return across(part).secant() }) {
		events = append(events, across(part).located())
	}
	return events
}

// secant returns the share of the step at which the critical eigenvalue, or else the slope, is 0.
func (e event) secant() float64 {
	before, after := e.From.Tangent[len(e.From.U)-1], e.To.Tangent[len(e.To.U)-1]
	if e.crossing > 0 {
		before, after = e.From.Info.growth(e.first), e.To.Info.growth(e.first)
	}
	return min(max(before/(before-after), 0), 1)
}

// located returns the event with its position and its frequency.
func (e event) located() event {
	a, b, share := e.From.Info, e.To.Info, e.secant()
	if math.IsNaN(share) || e.bent() {
		share = 0
	}
	e.position = vector.Between(a.position, b.position, share)
	if e.crossing > 0 && e.first < min(len(a.values), len(b.values)) {
		e.omega = (1-share)*math.Abs(imag(a.values[e.first])) + share*math.Abs(imag(b.values[e.first]))
	}
	return e
}

// bent reports whether the event is a corner of the curve, up to which the steps have crept.
func (e event) bent() bool { return floats.Dot(e.From.Tangent, e.To.Tangent) < 0.99 }

// oscillates reports whether complex pairs cross. Rounding may split a double real eigenvalue by the root of the noise.
func (e event) oscillates() bool {
	return e.crossing > 1 && e.omega > max(math.Sqrt(e.From.Info.noise*radius(e.From.Info.values))/100, 10*e.From.Info.noise)
}
