package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// A batch is the runs of one variant within a range of rows. The ensemble knows a run by its
// stream, which picks its noise. Streams are numbered variant by variant, so a batch's are consecutive.
type batch struct {
	*variant
	first   int // the run of the first row
	rows    []float64
	stream  int   // of the first member
	members []int // the runs, or nil if each has the number of its stream

	trains []trains  // of each member, while it runs
	levels []float64 // of the rhythms, for each member
}

func (l *layout) batches(first int, rows []float64) (batches []*batch) {
	byVariant := map[int]*batch{}
	for run := first; run < first+len(rows)/l.width; run++ {
		variant, within := l.locate(run)
		b := byVariant[variant]
		if b == nil {
			b = &batch{first: first, rows: rows, stream: variant*l.perVariant + within}
			byVariant[variant], batches = b, append(batches, b)
		}
		b.members = append(b.members, run)
	}
	return batches
}

func (b *batch) runOf(stream int) int {
	if b.members == nil {
		return stream
	}
	return b.members[stream-b.stream]
}

func (b *batch) row(run int) []float64 { return b.rows[(run-b.first)*b.width:][:b.width] }

func (b *batch) run(ctx context.Context, count int) error {
	if b.skipsRests() {
		return b.runSingly(ctx, count)
	}
	if b.firstPass != nil {
		if err := b.findLevels(ctx, count); err != nil {
			return err
		}
	}
	job := b.job(count, b.measures.sys)
	job.Done, job.Progress, job.OnWarning = b.record, progressOf(ctx, count), b.diagnostics.warn
	if slices.ContainsFunc(b.measures.listeners, func(l listener) bool { return l.records }) {
		b.trains = make([]trains, count)
		job.OnEvent = func(stream int, e ode.Event) error {
			b.measures.recordFiring(b.trainsOf(stream), e, b.sys.Start+b.study.Transient)
			return nil
		}
	}
	return b.ensemble.Run(ctx, job)
}

// progressOf returns what is told the share of some runs that is done, or nil if nobody asks.
func progressOf(ctx context.Context, runs int) func(share float64) {
	report, told := chunks.Reporter(ctx), 0.0
	if report == nil {
		return nil
	}
	return func(share float64) {
		report((share - told) * float64(runs))
		told = share
	}
}

// job gives the members their starts and inputs, for a system that extends the variant's.
func (b *batch) job(count int, sys *model.System) ode.Batch {
	job := ode.Batch{First: b.stream, Count: count}
	if len(sys.Inputs) > 0 {
		job.Inputs = func(stream int, values []float64) {
			b.inputsOf(b.runOf(stream), values)
			copy(values[len(b.defaults):], b.levelsOf(stream))
		}
	}
	if starts := b.study.Starts; starts != nil {
		initial := sys.Initial()
		job.Start = func(stream int, x []float64) {
			given := copy(x, starts.RawRowView(b.start.level(b.runOf(stream))))
			copy(x[given:], initial[given:])
		}
	}
	return job
}

func (b *batch) levelsOf(stream int) []float64 {
	if b.levels == nil {
		return nil
	}
	width := levelsPerRhythm * len(b.measures.rhythms.rises)
	return b.levels[(stream-b.stream)*width:][:width]
}

func (b *batch) findLevels(ctx context.Context, count int) error {
	r := b.measures.rhythms
	b.levels = make([]float64, count*levelsPerRhythm*len(r.rises))
	job := b.job(count, r.firstPass.sys)
	job.Done = func(o *ode.Outcome) error {
		r.levels(b.levelsOf(o.Run), o)
		return nil
	}
	return b.firstPass.Run(ctx, job)
}

func (b *batch) trainsOf(stream int) trains {
	all := &b.trains[stream-b.stream]
	if *all == nil {
		*all = b.measures.newTrains()
	}
	return *all
}

func (b *batch) record(o *ode.Outcome) error {
	run, status := b.runOf(o.Run), OK
	row := b.row(run)
	if o.Stopped {
		status = Stopped
	}
	if o.Failure == nil {
		b.recordResults(row, o)
	} else {
		status = Failed(o.Failure.Cause)
		fill(row[b.stateAt:b.timeAt], math.NaN())
		b.diagnostics.fail(run, o.Failure)
	}
	if b.trains != nil {
		b.trains[o.Run-b.stream] = nil
	}
	if b.study.StatesOnly {
		return nil
	}
	for i, a := range b.columns {
		row[i] = a.in(run)
	}
	row[b.timeAt], row[b.timeAt+1] = o.T, float64(status)
	return nil
}

func (b *batch) recordResults(row []float64, o *ode.Outcome) {
	states, measures := row[b.stateAt:b.measureAt], row[b.measureAt:b.timeAt]
	if b.scatter == nil {
		copy(states, o.Final)
	} else {
		fill(states, math.NaN())
		for i, column := range b.scatter {
			states[column] = o.Final[i]
		}
	}
	if len(measures) == 0 {
		return
	}
	run := b.runOf(o.Run)
	seen := &observations{running: o.Measures, finals: b.finalsOf(o, run), end: o.T}
	if b.trains != nil {
		seen.trains = b.trainsOf(o.Run)
	}
	if b.measures.readsInputs {
		seen.inputs = make([]float64, len(b.defaults))
		b.inputsOf(run, seen.inputs)
	}
	for i, value := range b.measures.values {
		measures[i] = value(seen)
	}
}

// A restingFamily can set [ode.Options.Resting] for a run, and so spare it most of its steps.
type restingFamily interface {
	SkipRests(sys *model.System, options *ode.Options)
}

// skipsRests reports whether the runs are quicker one by one, since an ensemble cannot skip. Nor can a run with running measures.
func (v *variant) skipsRests() bool {
	var options ode.Options
	if family, ok := v.sys.Family.(restingFamily); ok && v.measures.running == nil {
		family.SkipRests(v.measures.sys, &options)
	}
	return options.Resting != nil
}

func (b *batch) runSingly(ctx context.Context, count int) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for stream := b.stream; stream < b.stream+count && running.Err() == nil; stream++ {
		group.Go(func() error { return b.runAlone(running, stream) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (b *batch) runAlone(ctx context.Context, stream int) error {
	options := &ode.Options{From: b.startOf(b.runOf(stream), stream), Progress: progressOf(ctx, 1), OnWarning: b.diagnostics.warn}
	b.sys.Family.(restingFamily).SkipRests(b.sys.WithInputs(options.From.Inputs...), options)
	result, err := ode.Solve(ctx, b.sys, options)
	failure, failed := errors.AsType[*ode.Failure](err)
	if err != nil && !failed {
		return err
	}
	return b.record(&ode.Outcome{Run: stream, T: result.T, Final: result.Final, Failure: failure})
}
