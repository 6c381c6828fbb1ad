package flow

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Turns returns how many whole periods an element's value lies above the first one of the region. It is 0 if that is no angle.
func (f *Flow) Turns(element int, value float64) float64 {
	const rounding = 1e-9 // a rest on the seam goes to the lower end, from either side
	if f.PeriodOf(element) == 0 {
		return 0
	}
	return math.Floor((value-f.Region.Min[element])/f.Period[element] + rounding)
}

// Wrap moves the angles of x into the first period of the region, and reports whether any moved.
func (f *Flow) Wrap(x []float64) (moved bool) {
	for i, period := range f.Period {
		if turns := f.Turns(i, x[i]); turns != 0 {
			x[i], moved = x[i]-turns*period, true
		}
	}
	return moved
}

// Wrapped returns the system's own elements of a path, with their angles wrapped. Where one crosses the seam, a time appears
// twice. If several do so in one step, the path has a gap there.
func (f *Flow) Wrapped(p *vector.Path) *vector.Path {
	elements := f.Own
	if f.Period == nil && elements == f.Size() {
		return p
	}
	wrapped := &vector.Path{}
	add := func(t float64, x, side []float64) {
		x = slices.Clone(x[:elements])
		for j := 0; j < elements; j++ {
			x[j] -= f.Turns(j, side[j]) * f.PeriodOf(j)
		}
		wrapped.Add(t, x)
	}
	for i := range p.Len() {
		before, x := p.At(max(i-1, 0)), p.At(i)
		for j := 0; j < elements && !p.Jumps(i); j++ {
			if from, to := f.Turns(j, before[j]), f.Turns(j, x[j]); from != to {
				share := (f.Region.Min[j] + max(from, to)*f.Period[j] - before[j]) / (x[j] - before[j])
				share = min(max(share, 0), 1)
				t, seam := p.Times[i-1]+share*(p.Times[i]-p.Times[i-1]), vector.Between(before, x, share)
				add(t, seam, before)
				add(t, seam, x)
				break
			}
		}
		add(p.Times[i], x, x)
	}
	return wrapped
}

// extend adds a step to a path of at most so many, unless it is empty. A steady rotation puts no limit on a step, so
// one is cut into arcs.
func (f *Flow) extend(p *vector.Path, t float64, x []float64, most int) {
	const arcsInTurn = 8
	from, began := p.Last(), p.Times[p.Len()-1]
	arcs := math.Ceil(arcsInTurn * f.Turning(from, x))
	for k := 1.0; k < arcs && t > began && p.Len() <= most; k++ {
		p.Add(began+(t-began)*k/arcs, vector.Between(from, x, k/arcs))
	}
	if p.Len() <= most && (t > began || !slices.Equal(from, x)) {
		p.Add(t, x)
	}
}

// Turning returns the most turns that any angle makes from one state to another.
func (f *Flow) Turning(from, to []float64) (turns float64) {
	for i, period := range f.Period {
		if period > 0 {
			turns = max(turns, math.Abs(to[i]-from[i])/period)
		}
	}
	return turns
}
