package orbit

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A lead is a value of the parameter, with states whose runs may end on a cycle.
type lead struct {
	value  float64
	starts [][]float64
}

// searchValues spreads values over the range, with at least one between any two bifurcations that are not very close,
// since what attracts changes only at those.
func (v *survey) searchValues() (values []float64) {
	const widest, narrowest, offCentre = 1.0 / 8, 2e-3, 0.47
	shares := []float64{0, 1}
	for _, value := range v.Folds {
		shares = append(shares, v.Vary.Share(value))
	}
	for _, hopf := range v.Hopfs {
		shares = append(shares, v.Vary.Share(hopf.Value))
	}
	for _, p := range v.Points {
		shares = append(shares, v.Vary.Share(p.Value))
	}
	slices.Sort(shares)
	for i, gap := range differences(shares) {
		parts := math.Ceil(gap / widest)
		for k := 0.0; k < parts && gap > narrowest; k++ {
			values = append(values, v.Vary.Value(shares[i]+gap*(k+offCentre)/parts))
		}
	}
	return values
}

// try follows the families of the new cycles to which a lead's runs settle.
func (v *survey) try(l lead) {
	if share := v.Vary.Share(l.value); share < 0 || share > 1 {
		return
	}
	if v.search == nil {
		v.search = &simulation{runner: runner{ctx: v.ctx}, tracker: v.tracker, in: v.sys.integrator(roughRtol)}
	}
	known := v.stablePaths(l.value)
	for _, x := range l.starts {
		c := v.search.cycleFrom(x, v.inputsAt(l.value), known)
		if c == nil {
			continue
		}
		// A neutral cycle is one of a continuum at this value, which is no family in the parameter.
		if math.Abs(c.Leading()-1) > 10*neutral && v.goesOn() {
			v.fromCycle(c)
			v.followOffshoots()
		}
		known = append(v.stablePaths(l.value), c.Path)
	}
}

// stablePaths returns roughly the known stable cycles at a value.
func (v *survey) stablePaths(value float64) (paths []*vector.Path) {
	const halvings = 8
	for _, f := range v.families {
		for _, s := range f.steps {
			below := v.value(s.From.Info) < value
			if below == (v.value(s.To.Info) < value) || max(s.From.Info.growth(0), s.To.Info.growth(0)) > critical {
				continue
			}
			var between solution
			for share, h := 0.5, 0.25; h > 1.0/(1<<halvings); h /= 2 {
				if s.To.Info.problem.decode(&between, s.Interpolate(share)); (between.inputs[v.Vary.Input] < value) == below {
					share += h
				} else {
					share -= h
				}
			}
			if path := v.scheme.path(&between); path != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// A simulation makes rough runs to see whether they settle on a cycle.
type simulation struct {
	runner
	*tracker
	in      *ode.Integrator
	stretch vector.Path
}

var errEnough = errors.New("the stretch has its steps")

// advance runs so many steps from x, and reports whether the run can go on.
func (m *simulation) advance(x, inputs []float64, steps int) bool {
	const forever = 1e15 // a time that only a run at rest reaches
	m.stretch.Times, m.stretch.States = m.stretch.Times[:0], m.stretch.States[:0]
	m.in.OnStep = func(row *ode.Row) error {
		if m.stretch.Add(row.T, row.State); m.stretch.Len() > steps {
			return errEnough
		}
		return nil
	}
	m.run(m.in, x, inputs, nil, forever)
	m.in.OnStep = nil
	return m.stretch.Len() > steps
}

// cycleFrom returns the cycle on which the run from x settles, unless that is one of the known ones. It looks after
// stretches of doubling length, and gives up on a run that takes long or that has twice only seemed to repeat.
func (m *simulation) cycleFrom(x, inputs []float64, known []*vector.Path) *Cycle {
	const shortest, patient, longest, attempts = 24, 96, 4096, 2
	failures := 0
	for steps := shortest; steps < longest && failures < attempts && m.advance(x, inputs, steps); steps *= 2 {
		x = slices.Clone(m.stretch.Last())
		if m.rests(x, inputs) || slices.ContainsFunc(known, func(cycle *vector.Path) bool { return m.follows(cycle) }) {
			return nil
		}
		if steps < patient {
			continue
		}
		if guess, repeats := m.recurrence(x, inputs, steps); repeats {
			if c, _ := m.sys.Refine(m.runner.ctx, guess); c != nil {
				return c
			}
			failures++
		}
	}
	return nil
}

// rests reports whether the stretch ends so near a stable equilibrium that it will stay.
func (m *simulation) rests(x, inputs []float64) bool {
	const still, near = 0.05, 1e-3 // widths of the region
	if relativeSize(extentOf(m.stretch.Tail(m.stretch.Len()/4)), m.widths) > still {
		return false
	}
	return m.equilibriumNear(x, inputs, m.widths, near) == sink
}

// follows reports whether the stretch ends along a cycle.
func (m *simulation) follows(cycle *vector.Path) bool {
	const near = 0.01
	metric := vector.Metric{Unit: scaleOf(extentOf(cycle), m.widths), Period: m.sys.angles()}
	last := m.stretch.Len() - 1
	for _, i := range []int{last, last - last/8, last - last/4} {
		if len(approaches(cycle, m.stretch.At(i), metric, near)) == 0 {
			return false
		}
	}
	return true
}

// recurrence traces one more stretch finely, and returns the first return to its start that is about as close as any.
func (m *simulation) recurrence(x, inputs []float64, steps int) (guess Guess, repeats bool) {
	const near, chords, reach = 0.02, 2e-3, 0.3 // chords is the error of a path that is straight between its samples
	var path vector.Path
	if !m.trace(&path, m.in, x, inputs, m.stretch.Duration(), 3*steps) {
		return guess, false
	}
	extent := extentOf(&path)
	scale := scaleOf(extent, m.widths)
	for j, period := range m.sys.angles() {
		if period > 0 {
			scale[j] = min(scale[j], period)
		}
	}
	returns := approaches(&path, x, vector.Metric{Unit: scale, Period: m.sys.angles()}, near)
	returns = slices.DeleteFunc(returns, func(a approach) bool { return a.time == 0 })
	if len(returns) == 0 || relativeSize(extent, m.widths) < 100*roughRtol {
		return guess, false
	}
	closest := slices.MinFunc(returns, func(a, b approach) int { return cmp.Compare(a.gap, b.gap) })
	first := slices.IndexFunc(returns, func(a approach) bool { return a.gap < 2*closest.gap+chords })
	return Guess{State: x, Period: returns[first].time, Inputs: inputs, Scale: scale, Reach: reach}, true
}
