package sweep

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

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
	options := &ode.Options{From: b.startOf(b.runOf(stream), stream), Progress: progressOf(ctx, 1)}
	options.OnWarning = func(warning string) { b.diagnostics.warn(warning) }
	b.sys.Family.(restingFamily).SkipRests(b.sys.WithInputs(options.From.Inputs...), options)
	result, err := ode.Solve(ctx, b.sys, options)
	failure, failed := errors.AsType[*ode.Failure](err)
	if err != nil && !failed {
		return err
	}
	return b.record(&ode.Outcome{Run: stream, T: result.T, Final: result.Final, Failure: failure})
}
