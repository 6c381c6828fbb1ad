package sweep

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// compute fills the rows of the runs from first on.
func (p *Plan) compute(ctx context.Context, first int, rows []float64) error {
	count := len(rows) / p.width
	if p.only != nil {
		return (&batch{variant: p.only, first: first, rows: rows, stream: first}).run(ctx, count)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range p.batches(first, rows) {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			b := *b // so that its compiled program goes when it is done
			if b.variant, err = p.variantOf(b.members[0]); err != nil {
				return err
			}
			if err := b.compile(); err != nil {
				return err
			}
			return b.run(ctx, len(b.members))
		})
	}
	return group.Wait()
}

// A batch is the runs of one variant within a range of rows. The ensemble knows a run by its
// stream, which picks its noise. Streams are numbered variant by variant, so a batch's are consecutive.
type batch struct {
	*variant
	first   int // the run of the first row
	rows    []float64
	stream  int   // of the first member
	members []int // the runs, or nil if each has the number of its stream
}

func (p *Plan) batches(first int, rows []float64) (batches []*batch) {
	byVariant := map[int]*batch{}
	for run := first; run < first+len(rows)/p.width; run++ {
		variant, within := p.locate(run)
		b := byVariant[variant]
		if b == nil {
			b = &batch{first: first, rows: rows, stream: variant*p.perVariant + within}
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
	job := ode.Batch{First: b.stream, Count: count, Done: b.record, Progress: chunks.Reporter(ctx)}
	job.OnWarning = func(warning string) { b.diagnostics.warn(warning) }
	if b.bindings != nil {
		job.Inputs = b.inputs
	}
	if starts := b.study.Starts; starts != nil {
		job.Start = func(stream int, x []float64) {
			given := copy(x, starts.RawRowView(b.start.level(b.runOf(stream))))
			copy(x[given:], b.initial[given:]) // the states that the measures add
		}
	}
	if slices.ContainsFunc(b.study.Measures, func(m Measure) bool { return m.Kind == Count }) {
		for stream := b.stream; stream < b.stream+count; stream++ {
			clear(b.row(b.runOf(stream))[b.measureAt:b.timeAt])
		}
		job.OnEvent = b.countEvent
	}
	return b.ensemble.Run(ctx, job)
}

func (b *batch) inputs(stream int, values []float64) { b.inputsOf(b.runOf(stream), values) }

func (b *batch) countEvent(stream int, e ode.Event) error {
	if e.T >= b.sys.Start+b.study.Transient {
		for _, position := range b.measures.counters[e.Index] {
			b.row(b.runOf(stream))[b.measureAt+position]++
		}
	}
	return nil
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
		status = statusOfCause[o.Failure.Cause]
		fill(row[b.stateAt:b.timeAt], math.NaN())
		b.diagnostics.fail(run, o.Failure)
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
	for i, position := range b.measures.runningAt {
		measures[position] = o.Measures[i]
	}
	if b.readout != nil {
		inputs := make([]float64, len(b.defaults))
		b.inputs(o.Run, inputs)
		b.readout.read(measures, b.measures.finalAt, o, inputs)
	}
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}
