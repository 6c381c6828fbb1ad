package equilibrium

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Runs are sampled at times that grow geometrically, from a quarter of the system's time constant to some forty of them.
const (
	runsAtOnce               = 8
	runSamples               = 32
	firstSample, sampleRatio = 0.25, 1.18
)

// A runner makes short and rough runs. They only propose starts, so a failure just ends one early.
type runner struct {
	ensemble     *ode.Ensemble
	timeConstant float64
}

// newRunner returns nil if the system cannot be run.
func newRunner(sys *model.System, timeConstant float64) *runner {
	const tolerance = 1e-3
	end := timeConstant * firstSample * math.Pow(sampleRatio, runSamples)
	rough := sys.WithoutEvents().WithSolver(model.Solver{Rtol: tolerance}).During(0, end)
	ensemble, err := ode.NewEnsemble(rough, nil, runsAtOnce)
	if err != nil {
		return nil
	}
	return &runner{ensemble, timeConstant}
}

// run returns the samples of a run from each start, and the number of evaluations of the rates.
func (r *runner) run(ctx context.Context, starts [][]float64) (runs []*mat.Dense, evaluations int) {
	const maxSteps = 1000
	samples, counts := make([][]float64, len(starts)), make([]int, len(starts))
	_ = r.ensemble.Run(ctx, ode.Batch{ // the caller sees a cancellation in ctx
		Count: len(starts), MaxSteps: maxSteps, FirstLook: firstSample * r.timeConstant,
		Start: func(run int, x []float64) { copy(x, starts[run]) },
		Look: func(o *ode.Outcome) float64 {
			if !finite.All(o.Final) || len(samples[o.Run]) == runSamples*len(o.Final) {
				return o.T
			}
			samples[o.Run] = append(samples[o.Run], o.Final...)
			return o.T * sampleRatio
		},
		Done: func(o *ode.Outcome) error {
			counts[o.Run] = o.Evaluations
			return nil
		},
	})
	for i, start := range starts {
		rows := slices.Concat(start, samples[i])
		runs, evaluations = append(runs, mat.NewDense(len(rows)/len(start), len(start), rows)), evaluations+counts[i]
	}
	return runs, evaluations
}
