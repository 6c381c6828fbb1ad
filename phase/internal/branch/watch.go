package branch

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A watch looks for the bifurcations along a curve. It counts unstable eigenvalues, so it sees several that cross at
// once, and does not see a neutral saddle.
type watch struct {
	// The count lies between these. An eigenvalue in the noise counts as it did before, if that is known.
	fewest, most int
	previous     step
}

// resolves reports whether the eigenvalues next to the imaginary axis change over a step as the last one foretold,
// so that two crossings that undo each other are not stepped over.
func (w *watch) resolves(st step) bool {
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
	eigenvalue      complex128
}

func rises(p *point) bool { return p.Tangent[len(p.Tangent)-1] > 0 }

func turns(st step) bool { return rises(st.From) != rises(st.To) }

// events returns those of the next step, in order.
func (w *watch) events(st step) (events []event) {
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
	index := func(p *point) int {
		if rises(p) {
			return 2*count(p) + 1
		}
		return 2 * count(p)
	}
	const width = 10 * same // a secant across it has an error near rounding
	for _, part := range st.Changes(index, width) {
		a, b := count(part.From), count(part.To)
		events = append(events, newEvent(part, min(a, b), max(a-b, b-a)))
	}
	return events
}

func newEvent(st step, first, crossing int) event {
	e := event{step: st, first: first, crossing: crossing}
	a, b := st.From.Info, st.To.Info
	before, after := st.From.Tangent[len(st.From.U)-1], st.To.Tangent[len(st.To.U)-1]
	if crossing > 0 {
		before, after = a.growth(first), b.growth(first)
	}
	share := min(max(before/(before-after), 0), 1)
	if math.IsNaN(share) || e.bent() {
		share = 0
	}
	e.position = vector.Between(a.position, b.position, share)
	if crossing > 0 && first < min(len(a.values), len(b.values)) {
		e.eigenvalue = complex(0, (1-share)*math.Abs(imag(a.values[first]))+share*math.Abs(imag(b.values[first])))
	}
	return e
}

// bent reports whether the event is a corner of the curve, up to which the steps have crept.
func (e event) bent() bool { return floats.Dot(e.From.Tangent, e.To.Tangent) < 0.99 }
