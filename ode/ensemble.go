package ode

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
)

// Ensemble is a system that is compiled once for many runs. A run's result depends on its
// number, start and inputs: not on the threads, or on which runs share a batch with it.
// The size of the whole study picks the lanes and the default method, so it can change a
// result within the tolerance.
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
	// MaxSteps is like [Integrator.MaxSteps].
	MaxSteps int
	// Progress, if set, is told several times a second how many runs' worth of time has been covered since its last call.
	Progress func(runs float64)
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
}

// Lanes returns the number of lanes that suits so many runs of a system. The settings may be nil.
func Lanes(sys *model.System, settings *Settings, runs int) int {
	c, _ := configure(sys, settings) // an error comes again from whoever uses the settings
	return c.lanesFor(sys, runs)
}

func (c *config) lanesFor(sys *model.System, runs int) int {
	lanes := engine.BestLanes(sys.Size())
	if !c.fixed() || len(sys.Events) > 0 {
		lanes = min(lanes, 32) // a lane that waits for Go is served with all the others
	}
	mayBeStiff := c.Method == "auto" || c.Method == "rodas5p"
	if runs < 4 || lanes == 1 || mayBeStiff && sys.Size() > 200 { // every lane would need room for a Jacobian
		return 1
	}
	// The order in which a sum is rounded follows the lanes, so their number must not follow the cores.
	const fewestWorkers = 4
	lanes = min(lanes, ((runs-1)/fewestWorkers/8+1)*8)
	if idle := lanes - 1 - (runs-1)%lanes; c.fixed() && lanes%32 == 0 && 25*idle > runs {
		return lanes / 2 // idle lanes in the last batch cost as much as runs
	}
	return lanes
}

// NewEnsemble prepares for a study of so many runs in all. The settings may be nil.
func NewEnsemble(sys *model.System, settings *Settings, runs int) (*Ensemble, error) {
	c, err := configure(sys, settings)
	if err != nil {
		return nil, err
	}
	c.manyRuns = runs >= 1000
	p, err := newPlan(sys, c, c.lanesFor(sys, runs), 0)
	if err != nil {
		return nil, err
	}
	return &Ensemble{p}, nil
}

// Warnings returns what a user should know of the settings.
func (e *Ensemble) Warnings() []string { return e.plan.warnings }

// Slots returns the most runs that a batch with so many workers has in progress; 0 means one on each core.
func (e *Ensemble) Slots(workers int) int { return orAllCores(workers) * e.plan.program.Lanes() }

func orAllCores(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}

// Run makes the runs of a batch. A run that fails is marked, and the others go on.
func (e *Ensemble) Run(ctx context.Context, b Batch) error {
	if err := e.plan.needSpan(); err != nil && b.Look == nil {
		return err
	}
	lanes := e.plan.program.Lanes()
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for k := range min(orAllCores(b.Workers), (b.Count+lanes-1)/lanes) {
		group.Go(func() error {
			w := worker{Batch: b, in: e.plan.integrator(), taken: &taken, firstSlot: k * lanes, runs: make([]int, lanes)}
			return w.work(ctx)
		})
	}
	return group.Wait()
}

// A worker keeps the lanes of one integrator filled.
type worker struct {
	Batch
	in         *Integrator
	taken      *atomic.Int64 // runs of the batch that workers have claimed
	next, stop int           // this worker's claim
	runs       []int         // in each lane
	firstSlot  int
	start      Start
	outcome    Outcome

	delivered int
	told      float64 // the sum of what Progress got
	toldAt    time.Time
}

func (w *worker) work(ctx context.Context) error {
	in := w.in
	in.ctx, in.onWarning, in.MaxSteps = ctx, w.OnWarning, w.MaxSteps
	if w.Start != nil {
		w.start.State = make([]float64, in.size)
	}
	if w.Inputs != nil {
		w.start.Inputs = make([]float64, in.inputs.size())
	}
	if w.OnEvent != nil {
		in.OnEvent = func(lane int, e Event) error { return w.OnEvent(w.runs[lane], e) }
	}
	for in.err == nil {
		filled := false
		for i := range in.lanes {
			if l := &in.lanes[i]; !l.busy() && !w.goesOn(i) {
				if err := w.deliver(i); err != nil {
					return err
				}
				w.refill(i)
			}
			filled = filled || in.lanes[i].status != idle
		}
		if w.Progress != nil && (!filled || time.Since(w.toldAt) > 50*time.Millisecond) {
			w.tellProgress()
		}
		if !filled {
			break
		}
		in.round()
	}
	return in.err
}

func (w *worker) tellProgress() {
	in, covered := w.in, float64(w.delivered)
	in.eachLane(func(i int, _ *lane) { covered += (in.Time(i) - in.start) / (in.end - in.start) })
	w.Progress(covered - w.told)
	w.told, w.toldAt = covered, time.Now()
}

func (w *worker) deliver(i int) error {
	in, l := w.in, &w.in.lanes[i]
	if l.status == idle {
		return nil
	}
	w.delivered++
	if w.Done == nil {
		return nil
	}
	if in.chosenDt && l.failure == nil {
		if warning := in.judgeNoise(i, []float64{in.Time(i)}, in.State(nil, i)); warning != "" {
			in.warn(i, "%s", warning)
		}
	}
	return w.Done(w.outcomeOf(i))
}

// goesOn shows a lane that has reached its target to Look, and reports whether that gave it another.
func (w *worker) goesOn(i int) bool {
	l := &w.in.lanes[i]
	if w.Look == nil || l.status != active {
		return false
	}
	until := w.in.direction * w.Look(w.outcomeOf(i))
	if until > l.t {
		w.in.aim(i, until)
	}
	return until > l.t
}

func (w *worker) outcomeOf(i int) *Outcome {
	in, l, o := w.in, &w.in.lanes[i], &w.outcome
	*o = Outcome{
		Run: w.runs[i], Slot: w.firstSlot + i, T: in.Time(i), Final: in.read(o.Final[:0], in.x, i), Measures: in.Measures(o.Measures[:0], i),
		Firings: l.firings, Stopped: l.status == stopped, Failure: l.failure, Warnings: l.warnings, Counts: l.Counts,
	}
	return o
}

func (w *worker) refill(i int) {
	in := w.in
	if lanes := len(in.lanes); w.next == w.stop && w.stop < w.Count { // claim more
		w.stop = int(w.taken.Add(int64(lanes)))
		w.next = w.stop - lanes
	}
	if w.next >= w.Count {
		in.Release(i)
		return
	}
	run := w.First + w.next
	w.next, w.runs[i], w.start.Run = w.next+1, run, run
	if w.Start != nil {
		w.Start(run, w.start.State)
	}
	if w.Inputs != nil {
		w.Inputs(run, w.start.Inputs)
	}
	in.Reset(i, w.start)
	if w.Look != nil {
		in.aim(i, in.direction*in.start+w.FirstLook)
	} else {
		in.aim(i, in.direction*in.end)
	}
}
