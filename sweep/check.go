package sweep

import (
	"context"

	"github.com/dynsim/dynsim/ode"
)

// CheckStep makes the first and the last run of a study with a fixed step, and has them estimate
// their error. It returns their warnings, which name a step that would do if this one is too large.
func (p *Plan) CheckStep(ctx context.Context) ([]string, error) {
	if _, own := p.sys.Family.(interface{ ChecksItself() }); own { // ode would make the runs, and not judge them
		return nil, nil
	}
	if solver, err := ode.Resolve(p.sys); err != nil || solver.Rtol > 0 {
		return nil, err
	}
	first, err := p.checkRun(ctx, 0)
	if err != nil || p.runs == p.repeat.count {
		return first, err
	}
	last, err := p.checkRun(ctx, p.runs-p.repeat.count)
	return append(first, last...), err
}

func (p *Plan) checkRun(ctx context.Context, run int) (warnings []string, err error) {
	v := p.only
	if v == nil {
		if v, err = p.variantOf(run); err != nil {
			return nil, err
		}
	}
	options := &ode.Options{CheckStep: true, From: v.startOf(run, run)}
	options.OnWarning = func(warning string) {
		if p.runs > 1 {
			warning = p.name(run) + ": " + warning
		}
		warnings = append(warnings, warning)
	}
	if result, err := ode.Solve(ctx, v.sys, options); result == nil {
		return nil, err
	}
	return warnings, ctx.Err() // a run that fails says so in its row
}
