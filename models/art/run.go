package art

import (
	"context"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Run shows an ART system its patterns, by the algorithm that its family names. The
// options, which may be nil, are those of [ode.Solve]; the discrete algorithm uses only Progress.
func Run(ctx context.Context, system *model.System, options *ode.Options) (*Result, error) {
	var o ode.Options
	if options != nil {
		o = *options
	}
	task := TaskOf(system)
	if task == nil {
		return nil, expr.Errorf(expr.Pos{}, "this system is no ART model; build it with art.Network")
	}
	if task.Algorithm == Discrete {
		result, err := task.discrete(ctx, task.Presentations(), o.Progress)
		if err == nil {
			result.review()
		}
		return result, err
	}
	observer := Observe(system, &o)
	end, err := ode.Solve(ctx, system, &o)
	if err != nil {
		return nil, err
	}
	result, err := observer.Result(ctx, end)
	if err == nil {
		result.Warnings = append(end.Warnings, result.Warnings...)
	}
	return result, err
}
