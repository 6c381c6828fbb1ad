package sweep

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Cell holds the statistics of the finite values among some results.
type Cell struct {
	Count         int
	Min, Max, Sum float64

	squares float64 // of the deviations from the mean (Welford 1962)
}

// Mean is NaN for an empty cell.
func (c *Cell) Mean() float64 { return c.Sum / float64(c.Count) }

// StandardError is that of the mean. It is NaN with fewer than two values.
func (c *Cell) StandardError() float64 {
	return math.Sqrt(c.squares / float64(c.Count-1) / float64(c.Count))
}

func (c *Cell) add(x float64) {
	switch {
	case !finite.Is(x):
	case c.Count == 0:
		*c = Cell{Count: 1, Min: x, Max: x, Sum: x}
	default:
		before := c.Mean()
		c.Count, c.Sum = c.Count+1, c.Sum+x
		c.Min, c.Max = min(c.Min, x), max(c.Max, x)
		c.squares += (x - before) * (x - before) * float64(c.Count-1) / float64(c.Count)
	}
}

func (p *Plan) hasMeans() bool {
	from, to := p.results()
	return p.repeat.count > 1 && !p.study.StatesOnly && from < to
}

// MeanColumns names the numbers in a row of [Plan.Averaged], and is nil if the study has no repeats or
// has StatesOnly. The varied values and the start come first. Each measure, or without any each element of the
// final state, then has three: "max:v" for its mean over the repeats, "se:max:v" for the standard
// error of that, and "n:max:v" for the number of repeats in which it has a value.
func (p *Plan) MeanColumns() []string {
	if !p.hasMeans() {
		return nil
	}
	all := p.Columns()
	columns := slices.Clone(all[:len(p.columns)-1])
	from, to := p.results()
	for _, name := range all[from:to] {
		columns = append(columns, name, "se:"+name, "n:"+name)
	}
	return columns
}

// Averaged returns a sink for all the plan's rows in order, which emits a row of [Plan.MeanColumns] for each
// set of repeats. emit must not keep the row. Without such columns it emits nothing.
func (p *Plan) Averaged(emit func(row []float64) error) chunks.Sink {
	from, to := p.results()
	cells, wanted := make([]Cell, to-from), p.hasMeans()
	var means []float64
	return func(first int, rows []float64) error {
		for run := first; wanted && len(rows) > 0; run, rows = run+1, rows[p.width:] {
			for i := range cells {
				cells[i].add(rows[from+i])
			}
			if p.repeat.level(run) < p.repeat.count-1 {
				continue
			}
			means = append(means[:0], rows[:len(p.columns)-1]...)
			for _, c := range cells {
				means = append(means, c.Mean(), c.StandardError(), float64(c.Count))
			}
			if err := emit(means); err != nil {
				return err
			}
			clear(cells)
		}
		return nil
	}
}
