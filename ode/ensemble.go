package ode

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
)

// Ensemble is a system that is compiled once for many runs. A run's result depends on its
// number, start and inputs: not on the threads, or on which runs share a batch with it.
// The size of the whole study picks the lanes and the default method, so it can change a
// result within the tolerance. Goroutines may share an ensemble.
type Ensemble struct{ plan *plan }

// Batch is a range of an ensemble's runs. Its functions are called from several goroutines
// at once, for runs in no fixed order.
type Batch struct {
	First, Count int
	// Start writes a run's flat initial state. If it is nil, the system's is used.
	Start func(run int, x []float64)
	// Inputs writes the values of the system's inputs, flat and in order. If it is nil, they
	// have their defaults.
	Inputs func(run int, values []float64)
	// OnEvent, if set, is called for each firing. An error ends the batch.
	OnEvent func(run int, e Event) error
	// OnWarning, if set, gets the warnings of the runs as they arise. They are in the outcomes too.
	OnWarning func(string)
	// Done gets the end of each run, failed or not. An error ends the batch.
	Done func(*Outcome) error
	// Look, if set, decides how long each run lasts, in place of the end time. It gets a run after
	// the duration FirstLook, and returns the time of the next look. A time that is not past the
	// outcome's ends the run. A run that has failed or stopped gets no further look.
	Look      func(*Outcome) (until float64)
	FirstLook float64
	// Horizon, with Look, is how long runs are expected to last. It tells a stiff run that the implicit method is worth while.
	Horizon float64
	// MaxSteps is like [Integrator.MaxSteps].
	MaxSteps int
	// Progress, if set, gets the share of the batch that is done, several times a second and from one goroutine at a time.
	Progress func(done float64)
	// Workers is the number of goroutines, or 0 for one on each core.
	Workers int
}

// Outcome is the end of a run in an ensemble. It and its slices are valid only during the
// call that gets it.
type Outcome struct {
	Run int
	// Slot is below [Ensemble.Slots], and no two runs in progress share it, so it can index scratch space.
	Slot int
	T    float64
	// Final is the flat state at T. After a failure it is the last one reached.
	Final    []float64
	Measures []float64
	// Firings counts the firings of each of the system's events.
	Firings []int
	Stopped bool
	// Failure is nil if the run reached its end or was stopped by an event.
	Failure *Failure
	// Warnings are those of this run, without the ensemble's own.
	Warnings []string
	Counts
	// [Batch.Look] may change Final and set Moved, so that the run goes on from there.
	Moved bool
}

// Lanes returns the number of lanes that suits so many runs of a system. The settings may be nil.
func Lanes(sys *model.System, settings *Settings, runs int) int {
	c, _ := configure(sys, settings) // an error comes again from whoever uses the settings
	return c.lanesFor(sys, runs)
}

func (c *config) lanesFor(sys *model.System, runs int) int {
	const (
		fewestRuns   = 4   // that gain from a vector
		largestStiff = 200 // since every lane needs room for a Jacobian
		mostServed   = 32  // since a lane that waits for Go is served with all the others
		perIdle      = 25  // runs, for which one idle lane does not matter
	)
	lanes := engine.BestLanes(sizeOfRun(sys))
	if !c.fixed() || len(sys.Events) > 0 {
		lanes = min(lanes, mostServed)
	}
	mayBeStiff := c.Method == "auto" || c.Method == "rodas5p"
	if runs < fewestRuns || lanes == 1 || mayBeStiff && sys.Size() > largestStiff || c.evenSteps { // even steps differ from run to run
		return 1
	}
	// The order in which a sum is rounded follows the lanes, so their number must not follow the cores.
	const fewestWorkers = 4
	lanes = min(lanes, ((runs-1)/fewestWorkers/8+1)*8)
	if idle := lanes - 1 - (runs-1)%lanes; c.fixed() && lanes%32 == 0 && perIdle*idle > runs {
		return lanes / 2 // idle lanes in the last batch cost as much as runs
	}
	return lanes
}

// sizeOfRun is that of the state, or of a larger array that each run has for itself, such as a layer's response to all
// rows of a table. That does not count beside still larger weights, which lanes would read once for all.
func sizeOfRun(sys *model.System) int {
	own := expr.Dependents(sys.Rates(), sys.Vars()...)
	largest := slices.MaxFunc(expr.Order(sys.Rates()...), func(a, b *expr.Node) int { return a.Shape.Size() - b.Shape.Size() })
	if own[largest] {
		return max(sys.Size(), largest.Shape.Size())
	}
	return sys.Size()
}

// NewEnsemble prepares for a study of so many runs in all. The settings may be nil.
func NewEnsemble(sys *model.System, settings *Settings, runs int) (*Ensemble, error) {
	c, err := resolve(sys, settings)
	if err != nil {
		return nil, err
	}
	const manyRuns, arrays = 1000, 32 // a step of a high order holds so many of the state's size
	c.manyRuns = runs >= manyRuns
	p, err := newPlan(sys, c, c.lanesFor(sys, runs), viewing{whole: true})
	if err != nil {
		return nil, err
	}
	if err := memory.Check(arrays * sys.Size() * min(runs, orAllCores(0)*p.program.Lanes)); err != nil {
		return nil, invalid("the runs that go side by side do not fit: %v", err)
	}
	return &Ensemble{p}, nil
}

// Warnings returns what a user should know of the settings.
func (e *Ensemble) Warnings() []string { return slices.Clone(e.plan.warnings) }

// Slots returns the most runs that a batch with so many workers has in progress; 0 means one on each core.
func (e *Ensemble) Slots(workers int) int { return orAllCores(workers) * e.plan.program.Lanes }

func orAllCores(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}

// Run makes the runs of a batch. A run that fails is marked, and the others go on.
func (e *Ensemble) Run(ctx context.Context, b Batch) error {
	if b.Count < 0 || b.FirstLook < 0 || !finite.Is(b.FirstLook) {
		return invalid("Batch.Count and Batch.FirstLook must be 0 or more, not %d and %g", b.Count, b.FirstLook)
	}
	if err := e.plan.needSpan(); err != nil && b.Look == nil {
		return err
	}
	lanes := e.plan.program.Lanes
	group, ctx := errgroup.WithContext(ctx)
	var shared tally
	for k := range min(orAllCores(b.Workers), (b.Count+lanes-1)/lanes) {
		group.Go(func() error {
			w := worker{Batch: b, plan: e.plan, shared: &shared, firstSlot: k * lanes, runs: make([]int, lanes)}
			return w.work(ctx)
		})
	}
	return group.Wait()
}

// A tally is what the workers of a batch share.
type tally struct {
	claimed atomic.Int64 // runs
	mutex   sync.Mutex
	covered float64 // the runs' worth of time that they have reported
}

// A worker keeps the lanes of one integrator filled.
type worker struct {
	Batch
	plan       *plan // the ensemble's
	in         *Integrator
	shared     *tally
	next, stop int   // this worker's claim
	runs       []int // in each lane
	firstSlot  int
	start      Start
	outcome    Outcome

	delivered int
	told      float64 // its part of what is covered
	toldAt    time.Time
}

func (w *worker) work(ctx context.Context) error {
	w.use(ctx, w.plan)
	if w.Start != nil {
		w.start.State = make([]float64, w.plan.sys.Size())
	}
	w.start.Inputs = slices.Clone(w.plan.defaults)
	for filled := true; filled && w.in.driver.Err() == nil; {
		filled = false
		for i := range w.runs {
			if !w.in.driver.Lanes[i].Busy() && !w.goesOn(i) {
				if err := w.deliver(i); err != nil {
					return err
				}
				w.refill(ctx, i)
			}
			filled = filled || w.in.driver.Lanes[i].Status != drive.Idle
		}
		const betweenReports = 50 * time.Millisecond
		if w.Progress != nil && (!filled || time.Since(w.toldAt) > betweenReports) {
			w.tellProgress()
		}
		if filled {
			w.in.driver.Round()
		}
	}
	return w.in.driver.Err()
}

// use gives the worker an integrator with idle lanes.
func (w *worker) use(ctx context.Context, p *plan) {
	w.in = p.integrator()
	w.in.driver.Begin(ctx)
	w.in.driver.OnWarning, w.in.driver.MaxSteps = w.OnWarning, w.MaxSteps
	if w.Look != nil {
		w.in.driver.End = w.in.direction*w.in.start + w.Horizon
	}
	if w.OnEvent != nil {
		w.in.OnEvent = func(lane int, e Event) error { return w.OnEvent(w.runs[lane], e) }
	}
}

func (w *worker) tellProgress() {
	in, covered := w.in, float64(w.delivered)
	for i := range in.driver.Lanes {
		if in.driver.Lanes[i].Status != drive.Idle && w.Look == nil {
			covered += in.share(i)
		}
	}
	w.shared.mutex.Lock()
	defer w.shared.mutex.Unlock()
	w.shared.covered += covered - w.told
	w.Progress(min(w.shared.covered/float64(w.Count), 1))
	w.told, w.toldAt = covered, time.Now()
}

// goesOn shows a lane that has reached its target to Look, and reports whether that gave it another.
func (w *worker) goesOn(i int) bool {
	d := w.in.driver
	if w.Look != nil && d.Lanes[i].Status == drive.Active {
		if until := w.in.direction * w.Look(w.outcomeOf(i)); until > d.Lanes[i].T {
			if w.outcome.Moved {
				d.SetState(i, w.outcome.Final)
			}
			d.Aim(i, until)
		}
	}
	return d.Lanes[i].Busy()
}

func (w *worker) deliver(i int) error {
	in, status := w.in, w.in.driver.Lanes[i].Status
	if status == drive.Idle {
		return nil
	}
	if w.delivered++; w.Done == nil {
		return nil
	}
	if in.chosenDt && status <= drive.Stopped {
		if warning := in.judgeNoise(i, []float64{in.Time(i)}, in.State(nil, i)); warning != "" {
			in.driver.Warn(i, "%s", warning)
		}
	}
	return w.Done(w.outcomeOf(i))
}

func (w *worker) outcomeOf(i int) *Outcome {
	in, l, o := w.in, &w.in.driver.Lanes[i], &w.outcome
	// Field by field, as copying a whole outcome shows in the time of short runs.
	o.Run, o.Slot, o.T, o.Counts = w.runs[i], w.firstSlot+i, in.Time(i), Counts(l.Counts)
	o.Final, o.Measures = in.driver.Read(o.Final[:0], i, in.program.X...), in.Measures(o.Measures[:0], i)
	o.Firings, o.Warnings = l.Firings, l.Warnings
	o.Stopped, o.Failure, o.Moved = in.Stopped(i), in.failure(i), false
	return o
}

func (w *worker) refill(ctx context.Context, i int) {
	in := w.in
	if w.next == w.stop && w.stop < w.Count { // claim more
		w.stop = int(w.shared.claimed.Add(int64(in.Lanes())))
		w.next = w.stop - in.Lanes()
	}
	if w.next >= w.Count {
		in.Release(i)
		return
	}
	run := w.First + w.next
	w.next, w.runs[i] = w.next+1, run
	if w.Start != nil {
		w.Start(run, w.start.State)
	}
	if w.Inputs != nil {
		w.Inputs(run, w.start.Inputs)
	}
	if w.Look == nil && w.plan.evenSteps {
		w.use(ctx, w.plan.forDelays(ctx, Start{run, w.start.State, w.start.Inputs}))
		in = w.in
	}
	in.driver.Reset(i, in.direction*in.start, run, w.start.State, w.start.Inputs)
	target := in.direction * in.end
	if w.Look != nil {
		target = in.direction*in.start + w.FirstLook
	}
	in.driver.Aim(i, target)
}
