package orbit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A simulation makes rough runs to see whether they settle on a cycle.
type simulation struct {
	*tracker
	in      *ode.Integrator // compiled when first needed
	stretch vector.Path
	// doubt says why the last run may have a cycle although none was found.
	doubt string
}

// leastMotion is that which the error of a rough run cannot cause, in widths of the region.
const leastMotion = 100 * roughRtol

var errEnough = errors.New("the stretch has its steps")

// advance runs so many steps from x, and reports whether the run can go on.
func (m *simulation) advance(x, inputs []float64, steps int) bool {
	const forever = 1e15 // a time that only a run at rest reaches
	const perhapsStiff = 512
	m.stretch.Times, m.stretch.States = m.stretch.Times[:0], m.stretch.States[:0]
	if m.sys.smooth && steps <= perhapsStiff {
		return m.stepByMerson(&m.stretch, x, inputs, steps)
	}
	if m.in == nil {
		m.in = m.sys.integrator(roughRtol)
	}
	m.in.OnStep = func(row *ode.Row) error {
		if m.stretch.Add(row.T, row.State); m.stretch.Len() > steps {
			return errEnough
		}
		return nil
	}
	m.runs.run(m.in, x, inputs, nil, forever)
	last := m.stretch.Len() - 1
	if last < steps {
		return false
	}
	// The last state may be one just before a reset, from which a new run would miss that.
	if !m.stretch.Jumps(last) {
		m.stretch = *m.stretch.Part(0, last)
	}
	return true
}

// cycleFrom returns the cycle on which the run from x settles, unless that is one of the known ones. It looks after
// stretches of doubling length, and gives up on a run that takes long.
func (m *simulation) cycleFrom(x, inputs []float64, known []*vector.Path) *point {
	const shortest, patient, longest = 16, 128, 2048 // steps in a stretch
	// How closely the run must repeat: ever more so after each false guess, as one on a torus does only by chance.
	const roughly, exactly, tighten = 0.05, 1e-3, 10
	near := roughly
	failed := 0.0 // the period of the last guess
	m.doubt = ""
	for steps := shortest; steps <= longest && m.spent() < 1 && m.advance(x, inputs, steps); steps *= 2 {
		x = slices.Clone(m.stretch.Last())
		if m.rests(x, inputs) || slices.ContainsFunc(known, m.follows) {
			return nil
		}
		if steps < patient {
			continue
		}
		guess, lap, back := m.recurrence(x, inputs, near)
		if back.turns == nil {
			continue
		}
		found := m.solve(guess, lap, vector.Scaled(-1, back.turns))
		switch {
		case found != nil && !found.Info.neutral(): // a continuum at one value is no family in the parameter
			// Chaos passes by unstable cycles without end, so one of those counts only if the run stays on it.
			if found.Info.growth(0) < 0 || m.staysOn(found.Info) {
				return found
			}
			near = max(near/tighten, exactly)
		case back.gap < exactly && math.Abs(failed/guess.Period-1) < exactly:
			m.doubt = fmt.Sprintf("repeats with the period %.4g but gives no family, as in a continuum of cycles", guess.Period)
			return nil
		case back.gap < exactly:
			failed = guess.Period
		case !m.extrapolateSpiral(x, lap):
			near /= tighten
		}
	}
	if !m.sys.continuous && m.stretch.Len() >= longest && m.slides() {
		m.doubt = "crawls, as when it slides along a jump of the rates"
	}
	return nil
}

// staysOn reports whether the stretch ends with several laps of a cycle.
func (m *simulation) staysOn(c *cycle) bool {
	const laps = 8
	return laps*c.period() < m.stretch.Duration() && m.follows(m.scheme.path(c.solution))
}

// slides reports whether the stretch moves on, but in all its steps never turns.
func (m *simulation) slides() bool {
	const straight = 0.9
	way := vector.Metric{Unit: m.widths}.Distance(m.stretch.At(0), m.stretch.Last())
	return way > leastMotion && resetTimes(&m.stretch) == nil && way > straight*relativeSize(m.stretch.Extent(), m.widths)
}

// extrapolateSpiral moves the end of a slow spiral far on, inward or outward, and reports whether the stretch is one. Near a Hopf
// point it would take thousands of turns.
func (m *simulation) extrapolateSpiral(x []float64, lap *vector.Path) bool {
	const oneTurn, leap = 48, 4 // the first in steps
	if !m.sys.smooth || m.sys.angles() != nil || lap.Len() > min(oneTurn, m.stretch.Len()/2) {
		return false
	}
	low, high := lap.Range()
	factor := float64(leap)
	if scaledNorm(lap.Extent(), m.widths) < scaledNorm(m.stretch.Part(0, lap.Len()).Extent(), m.widths) {
		factor = 1 / factor
	}
	copy(x, vector.Between(vector.Between(low, high, 0.5), x, factor))
	return true
}

// rests reports whether the stretch ends so near a stable equilibrium that it will stay: very near, or near enough for
// a smooth flow to be almost linear.
func (m *simulation) rests(x, inputs []float64) bool {
	const near, veryNear, linear = 0.05, 1e-3, 0.05 // the first two in widths of the region
	metric := vector.Metric{Unit: m.widths}
	if !metric.Within(x, m.stretch.At(m.stretch.Len()*3/4), 2*near) {
		return false
	}
	beside := m.equilibriumNear(x, inputs, m.widths, near)
	return beside.stability == equilibrium.Stable && (beside.distance < veryNear || m.sys.smooth && beside.nonlinearity < linear)
}

// follows reports whether the stretch ends along a cycle.
func (m *simulation) follows(cycle *vector.Path) bool {
	const near = 0.02
	if cycle == nil {
		return false
	}
	metric := vector.Metric{Unit: Scale(cycle.Extent(), m.widths), Period: m.sys.angles()}
	last := m.stretch.Len() - 1
	for _, i := range []int{last, last - last/8, last - last/4} {
		if len(approaches(cycle, m.stretch.At(i), metric, near)) == 0 {
			return false
		}
	}
	return true
}

// recurrence looks back along the stretch for its first return to its end that is about as close as any. Without a
// return, the approach has no turns.
func (m *simulation) recurrence(x, inputs []float64, near float64) (guess Guess, lap *vector.Path, back approach) {
	const chords, reach = 5e-3, 0.3 // chords is the error of a path that is straight between its steps
	extent := m.stretch.Tail(m.stretch.Len() / 2).Extent()
	scale := Scale(extent, m.widths)
	for j, period := range m.sys.angles() {
		if period > 0 {
			scale[j] = min(scale[j], period)
		}
	}
	end, metric := m.stretch.Duration(), vector.Metric{Unit: scale, Period: m.sys.angles()}
	away := m.stretch.Len() - 1 // a return needs the run to have been away since
	for away > 0 && metric.Within(m.stretch.At(away), x, reach) {
		away--
	}
	returns := approaches(m.stretch.Part(0, away+1), x, metric, near)
	if len(returns) == 0 || relativeSize(extent, m.widths) < leastMotion {
		return guess, nil, back
	}
	slices.Reverse(returns)
	closest := slices.MinFunc(returns, byGap)
	first := returns[slices.IndexFunc(returns, func(a approach) bool { return a.gap < 2*closest.gap+chords })]
	from, _ := slices.BinarySearch(m.stretch.Times, first.time)
	lap = m.stretch.Part(max(from-1, 0), m.stretch.Len())
	return Guess{State: x, Period: end - first.time, Inputs: inputs, Scale: scale, Reach: reach}, lap, first
}

// solve returns the cycle near a guess, with its least period, or nil.
func (m *simulation) solve(guess Guess, lap *vector.Path, turns []float64) *point {
	const collapsed = 0.1 // a cycle of a lesser share of the guess's size is an equilibrium
	start := m.scheme.solutionNear(guess, lap, turns)
	p := m.problemAt(start)
	if p == nil {
		return nil
	}
	if m.sys.size > mostDense { // its lone node is solved already, and has no better mesh
		return m.checked(continuation.Describe[*cycle](p, p.origin(), p.axis(0)))
	}
	found := continuation.Correct[*cycle](p, p.origin(), p.axis(0), tolerance)
	if found == nil || !m.measure(found.Info) || m.size(found.Info) < collapsed*relativeSize(guess.Scale, m.widths) {
		return nil
	}
	if found = m.settle(found); found == nil {
		return nil
	}
	if laps := laps(m.scheme, found.Info, m.sys.angles()); laps > 1 {
		guess.State, guess.Period = found.Info.node(0), found.Info.period()/laps
		return m.solve(guess, m.scheme.path(found.Info.solution), vector.Scaled(1/laps, turns))
	}
	return found
}
