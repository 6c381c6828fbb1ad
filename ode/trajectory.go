package ode

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/model"
)

// Trajectory is a run in memory, with an entry for each row. Goroutines may read it at once.
type Trajectory struct {
	Times           []float64
	States, Outputs [][]float64 // flat
	Extra           [][]float64
	Events          []Event
	*Result

	// System gives the names that [Trajectory.Of] knows.
	System *model.System
}

// Collect is [Solve], and keeps the rows and the events in place of calling OnRow and OnEvent.
func Collect(ctx context.Context, sys *model.System, options *Options) (*Trajectory, error) {
	o, path := *cmp.Or(options, &Options{}), &Trajectory{System: sys}
	o.OnRow = func(row *Row) error {
		if rows := len(path.Times); rows&(rows-1) == 0 { // at each doubling
			if err := memory.Check(rows * len(row.State)); err != nil {
				return invalid("the rows after t = %g do not fit: %v; set Options.Every, or stream them with Solve", row.T, err)
			}
		}
		path.Times = append(path.Times, row.T)
		path.States = append(path.States, slices.Clone(row.State))
		path.Outputs = append(path.Outputs, slices.Clone(row.Outputs()))
		path.Extra = append(path.Extra, slices.Clone(row.Extra()))
		return nil
	}
	o.OnEvent = func(e Event) error {
		path.Events = append(path.Events, e)
		return nil
	}
	var err error
	if path.Result, err = Solve(ctx, sys, &o); path.Result == nil {
		return nil, err
	}
	if path.Tighter != (model.Solver{}) && o.OnStep == nil && o.OnSwitch == nil && o.Resting == nil {
		o.Solver = path.Tighter
		return Collect(ctx, sys, &o)
	}
	return path, err
}

// At returns the flat state in a row.
func (t *Trajectory) At(row int) []float64 { return t.States[row] }

// Column returns the course of one element of the flat state.
func (t *Trajectory) Column(element int) []float64 {
	return lists.Map(t.States, func(x []float64) float64 { return x[element] })
}

// Matrix returns a copy of the states, with a row for each time. It is nil if there are none.
func (t *Trajectory) Matrix() *mat.Dense {
	if len(t.States) == 0 {
		return nil
	}
	return mat.NewDense(len(t.States), len(t.States[0]), slices.Concat(t.States...))
}

// Of returns the course of a scalar expression in the system's names, such as "v[0]",
// "mean(W)" or "energy".
func (t *Trajectory) Of(expression string) ([]float64, error) {
	graph, err := t.System.Expression(expression)
	if err != nil {
		return nil, err
	}
	if graph.Shape.Size() != 1 {
		return nil, invalid("%q has shape %v; pick an element, or take its mean(...) or amax(...)", expression, graph.Shape)
	}
	if slices.ContainsFunc(t.System.Delays, func(d expr.Delay) bool { return graph.DependsOn(d.Var) }) {
		return nil, invalid("%q uses a delay, whose past the rows do not hold; ask for it through Options.Extra", expression)
	}
	values := make([]float64, len(t.Times))
	for i, time := range t.Times {
		values[i] = t.System.Eval(time, t.States[i], graph)[0].Data[0]
	}
	return values, nil
}
