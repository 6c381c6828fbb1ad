package equilibrium

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

const (
	// startsAtOnce are drawn from what was known before any of them, so that threads change no result.
	startsAtOnce = 16
	// The default search has seen enough once it has tried so many starts, and met each equilibrium so many times.
	// One that is as easy to find as the rarest of those is then unlikely to have been missed.
	fewestStarts, fewestVisits = 192, 4
	// searchOperations is its budget, a few seconds of one core, including the eigenvalues of what it finds.
	searchOperations = 7e10
	// It gives up sooner, when both so many starts and so much work in a row have found nothing new.
	barrenStarts, barrenOperations = 4 * startsAtOnce, searchOperations / 12
	// A set of equilibria rules out a full list, and each start may reach another member. The search then only takes
	// a sample, within these bounds.
	sampleOperations, sampleStarts = searchOperations / 14, 4 * fewestStarts

	maxStarts     = 50_000
	maxSlowPoints = 20
)

// A multistart searches for equilibria and slow points from many starts.
type multistart struct {
	proposer
	effort
	lastFind effort // when the last equilibrium was found

	prepare sync.Once
	speed   *field.Function // nil if only Newton's method is used
	gain    float64         // a typical size of the Jacobian
	extent  float64         // a typical distance between the states that runs visit
	workers []worker
}

// An effort counts starts, and the operations that they took.
type effort struct {
	count int
	spent float64
}

type worker struct {
	*Field
	speed *field.Function
}

// An outcome is an equilibrium, or a slow point if it has a speed, or nothing if it has no state.
type outcome struct {
	x           []float64
	speed, cost float64
}

func newMultistart(c *catalogue, box interval.Box) *multistart {
	return &multistart{proposer: proposer{catalogue: c, box: c.switches.extend(box), random: rand.New(rand.NewPCG(c.field.sys.Seed, 4))}}
}

// setUp measures the system by its first runs. Newton's method alone serves a small one, unless slow points are wanted.
func (m *multistart) setUp(ctx context.Context, slowPoints bool) {
	f := m.field
	direction, change := f.around(make([]float64, f.size), 1)[0], make([]float64, f.size)
	f.rates.Derivative(change, m.draw(1), direction)
	m.gain, m.extent = floats.Norm(change, 2)/floats.Norm(direction, 2), floats.Norm(f.Scale, 2)
	if (f.size > fewStates || slowPoints) && m.switches == nil && m.gain > 0 && m.gain < math.MaxFloat64 {
		m.speed, m.runner = compileSpeed(f.sys), newRunner(f.sys, 1/m.gain)
	}
	if m.speed != nil {
		m.findModes(ctx, -floats.Dot(change, direction)/floats.Dot(direction, direction))
	}
	for range min(runtime.GOMAXPROCS(0), startsAtOnce) {
		w := worker{Field: f.Clone()}
		if m.speed != nil {
			w.speed = m.speed.Clone()
		}
		m.workers = append(m.workers, w)
	}
	if m.runner == nil {
		return
	}
	m.spent += m.addRuns(ctx)
	m.extent = 0
	for _, run := range m.runs { // from a few time constants on, when what only decays has done so
		rows, _ := run.Dims()
		m.extent += floats.Distance(run.RawRowView(rows/2), m.runs[0].RawRowView(0), 2) / float64(len(m.runs))
	}
}

// tryAll searches from each of the user's starts.
func (m *multistart) tryAll(ctx context.Context, starts [][]float64) {
	for i, x := range starts {
		m.prepare.Do(func() { m.setUp(ctx, true) })
		starts[i] = m.switches.starts(x)[0]
	}
	for batch := range slices.Chunk(starts, startsAtOnce) {
		m.try(ctx, batch, false)
	}
}

// explore searches from the initial state and then from so many more starts, or with 0 until it has seen enough.
func (m *multistart) explore(ctx context.Context, starts int) {
	f, before := m.field, m.count
	m.count++
	m.record(ctx, outcome{x: f.near(ctx, f.sys.Initial())})
	if starts == 1 || starts == 0 && f.size > maxSearched {
		return
	}
	m.prepare.Do(func() { m.setUp(ctx, false) })
	for round := 0; ctx.Err() == nil; round++ {
		left := cmp.Or(starts, maxStarts) - (m.count - before)
		if left <= 0 || starts == 0 && m.seenEnough(ctx) {
			return
		}
		if m.runner != nil && round&(round-1) == 0 { // ever more rarely, as runs find less that is new
			m.spent += m.addRuns(ctx)
		}
		batch := make([][]float64, min(startsAtOnce, left))
		for i := range batch {
			batch[i] = m.propose(i)
		}
		m.try(ctx, batch, f.size <= maxProven && round%2 == 0)
	}
}

func (m *multistart) seenEnough(ctx context.Context) bool {
	if unanimous := len(m.known) == 1 && m.known[0].visits == m.count; unanimous && m.count > startsAtOnce && m.forms.globallyStable(ctx) {
		return true
	}
	if len(m.members) > 0 {
		return m.count >= sampleStarts || m.count > startsAtOnce && m.spent > sampleOperations
	}
	rare := slices.ContainsFunc(m.known, func(v visited) bool { return v.visits < fewestVisits })
	barren := m.count-m.lastFind.count >= barrenStarts && m.spent-m.lastFind.spent > barrenOperations
	return m.spent > searchOperations || m.count >= fewestStarts && (!rare || barren)
}

// try searches from some starts on all cores, by descent of the speed unless it is to use Newton's method alone.
func (m *multistart) try(ctx context.Context, starts [][]float64, newtonAlone bool) {
	outcomes := make([]outcome, len(starts))
	inParallel(len(starts), len(m.workers), func(slot, i int) {
		w := &m.workers[slot]
		before := w.operations
		if newtonAlone || m.speed == nil {
			outcomes[i] = w.solve(ctx, starts[i], i)
		} else {
			outcomes[i] = m.minimise(ctx, w, starts[i])
		}
		outcomes[i].cost = w.operations - before
	})
	for _, o := range outcomes {
		m.count++
		m.record(ctx, o)
	}
}

// solve uses Newton's method, after following the flow for one start in four.
func (w *worker) solve(ctx context.Context, x []float64, i int) outcome {
	if i%4 == 0 && w.pseudoTransient(ctx, x) || i%4 != 0 && w.Newton(ctx, x) {
		return outcome{x: x}
	}
	return outcome{}
}

// minimise descends the speed, and finishes by Newton's method where that is near 0.
func (m *multistart) minimise(ctx context.Context, w *worker, start []float64) outcome {
	const (
		// Newton's method finishes sooner than the descent would, but a slow point has only the descent.
		toApproach, toSettle = 100, 500 // iterations
		// A shorter step shows that no root is near, and each halving takes a linear solve.
		minDamping = 1.0 / 8
		// Speeds, as shares of a typical one: Newton's method takes over at the first, and a slow point is below the second.
		nearlyResting, slow = 1e-5, 0.03
		// A descent that nearly rests this close to a known equilibrium, as a share of the extent, would end at it.
		closeBy = 1e-3
	)
	d, typical := newDescent(w.speed, m.gain, start), m.gain*m.extent
	defer func() { w.operations += 2 * float64(d.evaluations) * w.evaluationCost() }()
	d.descend(ctx, nearlyResting*typical, toApproach)
	if !(d.currentSpeed() < slow*typical) {
		return outcome{}
	}
	for _, v := range m.known {
		if d.currentSpeed() <= nearlyResting*typical && floats.Distance(v.x, d.x, 2) < closeBy*m.extent {
			return outcome{x: v.x}
		}
	}
	if x := slices.Clone(d.x); (d.currentSpeed() == 0 || !d.stationary()) && w.dampedNewton(ctx, x, minDamping) {
		return outcome{x: x}
	}
	if d.descend(ctx, 0, toSettle); d.stationary() && !w.rests(d.x) {
		return outcome{x: d.x, speed: d.currentSpeed()}
	}
	return outcome{}
}

func (m *multistart) record(ctx context.Context, o outcome) {
	f := m.field
	if m.spent += o.cost; o.x == nil {
		return
	}
	f.wrap(o.x, m.region)
	if o.speed > 0 {
		const alike = 1e-3 // a minimum is located far less sharply than a root
		repeats := slices.ContainsFunc(m.slow, func(p SlowPoint) bool { return f.metric().Within(p.State, o.x, alike) })
		if !repeats && (m.region == nil || m.region.Contains(o.x)) {
			m.slow = append(m.slow, SlowPoint{State: o.x, Speed: o.speed})
		}
		return
	}
	if i := slices.IndexFunc(m.known, func(v visited) bool { return f.metric().Within(v.x, o.x, same) }); i >= 0 {
		m.known[i].visits++
		return
	}
	before := len(m.roots) + len(m.unproven)
	operations, factorised := f.operations, f.factorised
	if m.add(ctx, o.x) == member { // its dimension took many steps with singular Jacobians
		m.spent += float64(f.factorised-factorised) * f.shortestStepCost()
	}
	m.spent += f.operations - operations
	if len(m.roots)+len(m.unproven) > before {
		m.known, m.spent = append(m.known, visited{o.x, 1}), m.spent+f.classificationCost()
		m.lastFind = m.effort
	}
}

// slowPoints returns the slowest, with their eigenvalues.
func (m *multistart) slowPoints(ctx context.Context) []SlowPoint {
	slices.SortFunc(m.slow, func(a, b SlowPoint) int { return cmp.Compare(a.Speed, b.Speed) })
	most := min(maxSlowPoints, 1+int(searchOperations/4/m.field.classificationCost()))
	slow := m.slow[:min(len(m.slow), most)]
	inParallel(len(slow), len(m.workers), func(slot, i int) {
		slow[i].Eigenvalues = m.workers[slot].Classify(ctx, slow[i].State).Eigenvalues
	})
	return slow
}
