package shadow

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A shadow of a long oscillation must keep in phase, and so cannot be much looser than the run. But on a stable
// cycle one exact period gives the state at every later time, against which each checkpoint is then held.

const (
	// cycleShare is how much of the run's work the search for a cycle may take. Half of it goes to the transient.
	cycleShare = 1.0 / 16
	// cycleEvaluations is the least that the search needs: a few periods of a few hundred steps.
	cycleEvaluations = 10_000
	// cycleTolerance keeps the phase to four digits over a million periods.
	cycleTolerance = 1e-11
)

// followCycle returns the error of a run that ends on a stable cycle. It reports false unless that is right to its end.
func (f *follower) followCycle() (e Estimate, ok bool) {
	last := len(f.Run) - 1
	whole, tolerance := f.Run[last], min(cmp.Or(f.Tolerance, 1)/100, cycleTolerance)
	if !f.Autonomous || f.HasMemory || tolerance < finest || whole.Work < Negligible ||
		cycleShare*float64(whole.Evaluations) < cycleEvaluations || f.restsFrom() < last || trends(f.Run) {
		return e, false
	}
	f.tolerances = []float64{tolerance}
	c := cycle{solver: f.solver, tolerance: tolerance, budget: f.solver.Work() + cycleShare*whole.Work}
	k := f.resume()
	for ; f.solver.Work() < c.budget-cycleShare*whole.Work/2; k++ {
		gap, _ := f.compare(k + 1)
		if gap > Reliable || k+1 == last {
			return e, false
		}
		f.accept(k+1, gap)
	}
	c.t, c.x, c.end = f.Run[k].T, slices.Clone(f.x), whole.T
	kicked := slices.Clone(c.x)
	f.history.perturb(kicked, k, loosest, f.elements)
	if !c.guessPeriod((whole.T-f.Run[0].T)/float64(whole.Steps), f.sizes()) || !c.refinePeriod() || !c.attracts(kicked) {
		return e, false
	}
	for i, x := range c.statesAt(f.Run[k+1:]) {
		if x == nil {
			return e, false
		}
		f.errors[k+1+i], _ = f.widest(x, f.Run[k+1+i].State)
	}
	return Estimate{Until: whole.T, Error: floats.Max(f.errors)}, floats.Max(f.errors) <= Reliable
}

// trends reports whether some element rises or falls throughout the later half of a run, as none does on a cycle.
func trends(run []Checkpoint) bool {
	late := run[halfwayTo(run, len(run)-1):]
	for j, first := range late[0].State {
		sense := cmp.Compare(late[len(late)-1].State[j], first)
		if sense != 0 && slices.IsSortedFunc(late, func(a, b Checkpoint) int { return sense * cmp.Compare(a.State[j], b.State[j]) }) {
			return true
		}
	}
	return false
}

// A cycle is the periodic orbit through the state x at the time t, if there is one.
type cycle struct {
	solver            Solver
	tolerance, budget float64
	t, end            float64
	x                 []float64

	period float64
	// normal is that of a Poincaré section through x. Its product with an offset from x is the time since the crossing.
	normal []float64
	// own measures each element against the largest magnitude that it has on the cycle, since a tiny one may be growing.
	own vector.Metric
}

// advance returns nil once the budget or the run is at its end.
func (c *cycle) advance(t float64) []float64 {
	if c.solver.Work() > c.budget || !(math.Abs(t-c.t) < math.Abs(c.end-c.t)) {
		return nil
	}
	return c.solver.Advance(t)
}

func (c *cycle) timePast(x []float64) float64 { return floats.Dot(c.normal, vector.Difference(x, c.x)) }

// guessPeriod samples the orbit until it crosses the section near its start. The step is that of the run.
func (c *cycle) guessPeriod(step float64, sizes vector.Metric) bool {
	const chord, brief = 0.05, 1e-4 // between samples, as a share of the sizes; and the share of a step that gives the velocity
	c.solver.Restart(c.t, c.x, c.tolerance, 0)
	t := c.t + brief*step
	x := c.advance(t)
	if x == nil {
		return false
	}
	velocity := vector.Scaled(1/(t-c.t), vector.Difference(x, c.x))
	c.normal = slices.Clone(velocity)
	floats.Div(c.normal, sizes.Unit)
	floats.Div(c.normal, sizes.Unit)
	floats.Scale(1/floats.Dot(c.normal, velocity), c.normal)
	c.own.Unit = slices.Repeat([]float64{math.SmallestNonzeroFloat64}, len(x))
	for before := slices.Clone(x); ; copy(before, x) {
		if x = c.advance(t + step); x == nil {
			return false
		}
		for j, element := range x {
			c.own.Unit[j] = max(c.own.Unit[j], math.Abs(element))
		}
		from, to := c.timePast(before)/step, c.timePast(x)/step
		if share := from / (from - to); from < 0 && to >= 0 && sizes.Distance(vector.Between(before, x, share), c.x) < Reliable {
			c.period = t + share*step - c.t
			return true
		}
		t, step = t+step, step*min(max(chord/sizes.Distance(x, before), 0.5), 2)
	}
}

// refinePeriod makes a step of Newton's method at each further return, until the orbit closes to within the solver's error.
func (c *cycle) refinePeriod() bool {
	const closed = 100 // tolerances
	for turns := 2.0; ; turns++ {
		x := c.advance(c.t + turns*c.period)
		if x == nil {
			return false
		}
		c.period -= c.timePast(x) / turns
		if c.own.Within(x, c.x, closed*cycleTolerance) {
			return true
		}
	}
}

// attracts reports whether the run from a perturbed start comes back to the cycle, at whatever phase.
func (c *cycle) attracts(start []float64) bool {
	c.solver.Restart(c.t, start, c.tolerance, 0)
	for t := c.t + c.period; ; {
		x := c.advance(t)
		if x == nil || c.own.Within(x, c.x, diedOut) {
			return x != nil
		}
		t += c.period - min(max(c.timePast(x)/c.period, -0.5), 0.5)*c.period
	}
}

// statesAt returns the states at the times of some checkpoints, from one period. A state is nil after a failure.
func (c *cycle) statesAt(run []Checkpoint) [][]float64 {
	phase := func(k int) float64 { return math.Mod(run[k].T-c.t, c.period) }
	order, states := vector.Indices(len(run)), make([][]float64, len(run))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(phase(a)), math.Abs(phase(b))) })
	c.solver.Restart(c.t, c.x, c.tolerance, 0)
	for _, k := range order {
		states[k] = slices.Clone(c.solver.Advance(c.t + phase(k)))
	}
	return states
}
