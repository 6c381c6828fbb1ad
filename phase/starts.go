package phase

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
)

// Starts is a numbered set of flat states. At writes one into x, and may be called from several goroutines at once.
type Starts interface {
	Len() int
	At(i int, x []float64)
}

// A Grid has a start in the middle of each cell of a view, row by row from the bottom left. For one state it has one row.
type Grid struct {
	View
	Columns, Rows int
}

// Grid returns so many cells along each side of the view. One state gets a single row, of eight times as many.
func (v *View) Grid(cells int) Grid {
	if v.X == v.Y {
		return Grid{*v, 8 * cells, 1}
	}
	return Grid{*v, cells, cells}
}

// Len implements [Starts].
func (g Grid) Len() int { return g.Columns * g.Rows }

// At implements [Starts].
func (g Grid) At(i int, x []float64) {
	// A hair off the middle keeps starts off a line of symmetry, which often divides two basins.
	copy(x, g.Through)
	x[g.Y] = g.Min[1] + (g.Max[1]-g.Min[1])*(float64(i/g.Columns)+0.5003)/float64(g.Rows)
	x[g.X] = g.Min[0] + (g.Max[0]-g.Min[0])*(float64(i%g.Columns)+0.5007)/float64(g.Columns)
}

// Random is starts that are spread evenly over a region. Each depends on its number and the seed alone.
type Random struct {
	// Region is the flow's if it is left empty.
	Region equilibrium.Region
	Count  int
	Seed   uint64
}

// Random returns starts in the flow's region, with the system's seed: 10,000, or fewer for more than 12 states.
func (f *Flow) Random() Random {
	r := Random{Region: f.Region, Count: 10_000, Seed: f.System.Seed}
	if f.System.Size() > fewStates {
		r.Count = 1000
		if len(f.System.Events) > 0 {
			r.Count = 100
		}
	}
	return r
}

// Len implements [Starts].
func (r Random) Len() int { return r.Count }

// At implements [Starts].
func (r Random) At(i int, x []float64) {
	var source rand.PCG
	source.Seed(r.Seed, uint64(i))
	source.Seed(source.Uint64(), source.Uint64()) // so that neighbouring numbers give unrelated streams
	for j, low := range r.Region.Min {
		x[j] = low + (r.Region.Max[j]-low)*math.Ldexp(float64(source.Uint64()>>11), -53)
	}
}

// List is starts that are given one by one.
type List [][]float64

// Len implements [Starts].
func (l List) Len() int { return len(l) }

// At implements [Starts].
func (l List) At(i int, x []float64) { copy(x, l[i]) }

// mostStarts is the most starts in one census.
const mostStarts = 1 << 28

// own checks some starts, and returns a copy that shares no memory with the caller's, and in which Random has a region.
func (f *Flow) own(starts Starts) (Starts, error) {
	switch s := starts.(type) {
	case nil:
		return nil, invalid("there are no starts; give a Grid, a Random or a List")
	case *Grid:
		return f.own(*s)
	case *Random:
		return f.own(*s)
	case Grid:
		if min(s.Columns, s.Rows) < 1 || s.Columns > mostStarts/s.Rows {
			return nil, invalid("a grid must have from 1 to %d cells, not %d by %d", mostStarts, s.Columns, s.Rows)
		}
		s.Through = slices.Clone(s.Through)
		return s, f.checkView(s.View)
	case Random:
		if s.Region.Min == nil && s.Region.Max == nil {
			s.Region = f.Region
		}
		if f.checkState(s.Region.Min) != nil || f.checkState(s.Region.Max) != nil {
			return nil, invalid("Random.Region must have %d finite bounds in each of Min and Max; leave it empty for the flow's", f.System.Size())
		}
		s.Region.Min, s.Region.Max = slices.Clone(s.Region.Min), slices.Clone(s.Region.Max)
		starts = s
	case List:
		for i, x := range s {
			if err := f.checkState(x); err != nil {
				return nil, fmt.Errorf("start %d: %w", i, err)
			}
		}
	}
	if n := starts.Len(); n < 1 || n > mostStarts {
		return nil, invalid("the number of starts must be from 1 to %d, not %d", mostStarts, n)
	}
	return starts, nil
}
