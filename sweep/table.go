package sweep

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/model"
)

// Table is the result of a study, with a row for each run. See [Plan.Columns]. Goroutines may read one at once.
type Table struct {
	Columns []string
	*mat.Dense

	plan *Plan
}

// Column returns the column of a name, or nil.
func (t *Table) Column(name string) []float64 {
	if j := slices.Index(t.Columns, name); j >= 0 {
		return mat.Col(nil, j, t)
	}
	return nil
}

// Run makes all runs of a study, which may be nil. A run that fails is marked in its row, and is no error.
func Run(ctx context.Context, sys *model.System, study *Study) (*Table, error) {
	p, err := NewPlan(sys, study)
	if err != nil {
		return nil, err
	}
	if p.runs > expr.MaxSize/p.width || memory.Check(p.runs*p.width) != nil {
		return nil, invalid("a table of %d runs is too large to keep in memory; stream the Work of a Plan", p.runs)
	}
	rows := make([]float64, p.runs*p.width)
	if err := p.compute(ctx, 0, rows); err != nil {
		return nil, err
	}
	return &Table{p.Columns(), mat.NewDense(p.runs, p.width, rows), p}, nil
}

// Means returns the means and standard errors over the repeats of a table from [Run], as
// [Plan.MeanColumns] describes them, or nil if there are none.
func (t *Table) Means() *Table {
	if t.plan == nil || !t.plan.hasMeans() {
		return nil
	}
	columns := t.plan.MeanColumns()
	var values []float64
	_ = t.plan.Averaged(func(row []float64) error {
		values = append(values, row...)
		return nil
	})(0, t.RawMatrix().Data)
	return &Table{Columns: columns, Dense: mat.NewDense(len(values)/len(columns), len(columns), values)}
}
