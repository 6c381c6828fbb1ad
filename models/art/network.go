package art

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
	"github.com/dynsim/dynsim/ode"
)

// Network is an ART network and what it is to be shown. Matrices have one pattern to a
// row. A nil or a 0 takes the default, as in a model file.
type Network struct {
	Family
	Patterns *mat.Dense
	Labels   []float64      // one for each pattern; they make it ARTMAP
	Table    *data.Examples // in place of both, as [data.LoadExamples] reads it; its targets make it ARTMAP
	// Test is classified after the last epoch, with learning off.
	Test       *mat.Dense
	TestLabels []float64

	Vigilance float64 // by default 0.75, and 0 in ARTMAP; see [NoVigilance]
	Beta      float64 // by default 1/n, for n inputs
	Nodes     int     // by default as many as the patterns need
	Epochs    int     // by default 1
	Rate      float64 // by default 1; below it learning is slow
	Levels    int     // of the thermometer coding; by default 8
	Sharpness float64 // of a distributed F2; by default 1

	// Templates and Range go on from an earlier run: see [Result.Memory] and [Task.Range].
	Templates, Range *mat.Dense
}

// Build returns the network's system, for [Run].
func (n Network) Build() (*model.System, error) {
	parameters := family.Given("vigilance", n.Vigilance, "patterns", n.Patterns, "test", n.Test, "templates", n.Templates,
		"range", n.Range, "labels", n.Labels, "test_labels", n.TestLabels, "beta", n.Beta, "nodes", n.Nodes,
		"epochs", n.Epochs, "rate", n.Rate, "levels", n.Levels, "sharpness", n.Sharpness)
	n.Map = n.Map || len(n.Labels) > 0 || n.Table != nil && n.Table.Targets != nil
	return family.Build(n, model.Spec{Family: n.Family, Parameters: parameters, Table: n.Table})
}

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
