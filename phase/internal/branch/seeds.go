package branch

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// maxProven is the most states for which intervals are tried, which make up for few seeds.
const maxProven = 6

// A candidate is a state that is nearly at rest.
type candidate struct {
	state []float64
	share float64
	// attracts means that a run has led to it.
	attracts bool
}

// shares spreads values over the range, close to its ends but off round numbers, where bifurcations like to lie.
func shares(count int) []float64 {
	const inside = 1.3e-5
	values := floats.Span(make([]float64, count), inside, 1-inside)
	for k := 1; k < count-1; k++ {
		values[k] += math.Phi / 10 / float64(count)
	}
	return values
}

// start finds some equilibria, and from them the units and the symmetries.
func (s *search) start() {
	const values, starts = 5, 6
	found := s.byNewton(values, starts)
	if s.n > maxProven {
		found = append(found, s.byRuns()...)
	}
	s.zoom(found)
	if s.group == nil {
		s.group = s.symmetries(found)
	}
	s.admit(found)
}

// startMore is for when intervals cannot show that the first seeds were enough.
func (s *search) startMore() {
	const values, starts = 25, 32
	if s.n <= MaxDense {
		s.admit(s.byNewton(values, max(starts*maxProven/max(s.n, maxProven), 4)))
	}
	if s.n <= maxProven {
		s.admit(s.byRuns())
	}
}

// trialState returns the initial state, the state nearest 0, and then random ones. Some of those are near the initial
// state, as the box may be far wider than what happens in it. Once there are curves, most mix the elements of their
// nodes, since the saddles of a network lie between its other equilibria.
func (s *search) trialState(k int, random *rand.Rand) []float64 {
	x := slices.Clone(s.initial)
	for i := range x {
		anywhere := s.low[i] + random.Float64()*(s.high[i]-s.low[i])
		switch {
		case k == 1:
			x[i] = min(max(0, s.low[i]), s.high[i])
		case k > 1 && len(s.curves) > 0 && k%8 > 1:
			x[i] = s.unit[i] * (s.randomNode(random)[i] + s.randomNode(random)[i]) / 2
		case k > 1:
			x[i] += (anywhere - x[i]) * []float64{1, 0.1, 1, 0.01}[k%4]
		}
	}
	return x
}

func (s *search) randomNode(random *rand.Rand) []float64 {
	nodes := s.curves[random.IntN(len(s.curves))].nodes
	position := nodes[random.IntN(len(nodes))].position
	for _, generator := range s.group.Generators[:min(len(s.group.Generators), 3)] {
		if random.IntN(2) == 0 {
			position = generator.Apply(position)
		}
	}
	return position
}

// byNewton returns what Newton's method finds. A network has too many saddles for random starts to be of use.
func (s *search) byNewton(values, starts int) (found []candidate) {
	solver, random := newton.Solver{Tolerance: same / 100, Jacobians: 30, MaxStep: 1}, rand.New(rand.NewPCG(1, uint64(values)))
	problem := s.field.Equilibria(vector.Difference(s.high, s.low), 0, MaxDense, true)
	if s.n > MaxDense {
		starts = 2
	}
	for _, share := range shares(values) {
		s.at(s.position(s.initial, share))
		for k := range starts {
			if x := s.trialState(k, random); solver.Solve(s.ctx, problem, x).Converged {
				found = s.withNew(found, candidate{state: x, share: share}, 10*same)
			}
		}
	}
	return found
}

func (s *search) withNew(found []candidate, c candidate, tolerance float64) []candidate {
	metric := vector.Metric{Unit: s.unit}
	for i, other := range found {
		if other.share == c.share && metric.Within(other.state, c.state, tolerance) {
			found[i].attracts = other.attracts || c.attracts
			return found
		}
	}
	return append(found, c)
}

// byRuns returns the states at which runs come to rest.
func (s *search) byRuns() (found []candidate) {
	const values, starts, steps = 7, 12, 1000
	run, err := ode.NewIntegrator(s.sys.WithoutEvents().During(0, 0).WithSolver(model.Solver{Rtol: near}), nil, 1)
	if err != nil {
		return nil
	}
	run.MaxSteps = steps
	random := rand.New(rand.NewPCG(2, 2))
	for _, share := range shares(values) {
		limit := s.work + s.budget()/4/values
		for k, restless := 0, 0; k < starts && restless < 2 && s.work < limit; k++ {
			s.at(s.position(s.initial, share))
			run.Reset(0, ode.Start{State: s.trialState(k, random), Inputs: s.inputs})
			x := s.rest(run, share, limit)
			if s.work += s.workOf(run); x != nil {
				found = s.withNew(found, candidate{x, share, true}, beside/10)
			} else {
				restless++
			}
		}
	}
	return found
}

func (s *search) workOf(run *ode.Integrator) float64 {
	return float64(run.Counts(0).Evaluations) * float64(s.n*s.n)
}

// rest advances a run for ever longer times, and returns its state once that has nearly stopped. It returns nil if the
// run does not stop, or the work reaches a limit first.
func (s *search) rest(run *ode.Integrator, share, limit float64) []float64 {
	const firstTime, doublings = 10, 9 // in time constants
	x, metric := run.State(nil, 0), vector.Metric{Unit: s.unit}
	duration := firstTime / s.linearise(s.position(x, share)).size()
	for range doublings {
		if !(duration < math.MaxFloat64) || s.work+s.workOf(run) > limit || run.AdvanceBy(s.ctx, duration) != nil {
			break
		}
		before := x
		if x, duration = run.State(nil, 0), 2*duration; metric.Within(before, x, beside/10) {
			return x
		}
	}
	return nil
}

// zoom shrinks the units where the equilibria fill only a small part of the box, so that a wide box hides nothing.
func (s *search) zoom(found []candidate) {
	const room, most = 4, 1e3
	spread, metric := 0.0, vector.Metric{Unit: s.unit}
	for _, c := range found {
		if s.outside(s.position(c.state, c.share)) <= 0 {
			spread = max(spread, metric.Distance(c.state, found[0].state))
		}
	}
	if spread > 10*same {
		s.unit = vector.Scaled(min(max(room*spread, 1/most), 1), s.unit)
	}
}

// symmetries returns those that hold across the range.
func (s *search) symmetries(found []candidate) *symmetry.Group {
	const most = 6
	var witnesses [][]float64
	for k := 0; k < len(found); k += 1 + len(found)/most {
		witnesses = append(witnesses, s.position(found[k].state))
	}
	rate := func(dst, x []float64, trial int) {
		_, share := math.Modf(math.Phi * float64(trial+1))
		copy(dst, s.probe(append(slices.Clip(x), share)))
	}
	return symmetry.Find(rate, s.position(s.low), s.position(s.high), witnesses)
}

// probe returns something that every symmetry commutes with: the rates, and with delays also a sum that tells the lags apart.
func (f *Family) probe(position []float64) []float64 {
	rates := f.rate(position)
	for _, term := range f.linearise(position).terms() {
		rates[term.Row] += term.Weight * position[term.Column] * math.Cbrt(term.Lag)
	}
	return rates
}

// admit makes seeds of the candidates that are new.
func (s *search) admit(found []candidate) {
	for _, c := range found {
		position := s.position(s.wrapped(c.state), c.share)
		if s.outside(position) > beside || s.spent() {
			continue
		}
		if s.trySeed(position, c.attracts, position) {
			continue
		}
		// A bump on a ring is isolated only where it is centred on a unit or between two.
		ranked := vector.Scaled(-1, position[:s.n])
		order := make([]int, s.n)
		floats.Argsort(ranked, order)
		peak := along(order[0], s.n)
		on, between := s.trySeed(position, c.attracts, peak), s.trySeed(position, c.attracts, vector.Moved(peak, 1, along(order[min(1, s.n-1)], s.n)))
		if !on && !between && !c.attracts && s.linearise(position).neutralRest(s.ctx) {
			s.warn("some equilibria are not isolated, and are left out; a conserved quantity does that, and so do phases of which only the differences matter: write the model with one state fewer")
		}
	}
}

// neutralRest reports whether a position is an equilibrium with an eigenvalue that cannot be told from the imaginary axis.
func (l *linearisation) neutralRest(ctx context.Context) bool {
	found := l.spectrum(ctx)
	return l.atRest() && (found == nil || found.truncated || found.notStable > found.unstable)
}

// trySeed looks for an isolated equilibrium near a position, with the symmetries of a given vector.
func (s *search) trySeed(position []float64, attracts bool, like []float64) bool {
	subspace, _ := s.group.Isotropy(10*same, like)
	e, normal := s.equilibria(s.ctx, subspace), along(s.n, s.n+1)
	if position = e.settle(position, normal); position == nil {
		return false
	} else if s.known(position) {
		return true
	}
	again := e.settle(vector.Moved(position, near*float64(s.n)/math.Sqrt(e.shrink), append(vector.Generic(s.n, 0), 0)), normal)
	if again == nil || distance(again, position) > same {
		return false
	}
	found := seed{position: position}
	found.subspace, found.copies = s.group.Isotropy(same, position)
	if !attracts && s.n > maxProven {
		found.unstable = cmp.Or(s.linearise(position).spectrum(s.ctx), &spectrum{}).unstable
	}
	s.seeds = append(s.seeds, found)
	return true
}
