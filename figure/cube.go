package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

// A cube is a box of three axes, seen from above one corner.
type cube struct {
	names     []string
	low, high [3]float64
	// The edge k of the cube shows the axis[k] of the lens, which runs backward if it is flipped.
	axis    [3]int
	flipped [3]bool
}

// newCube fits the attractors closely if one is more than a point, and otherwise the runs too. Of its four corners
// it shows the one from which they look the largest.
func newCube(o *phase.Overview, lens *phase.Lens) *cube {
	var extents [3]extent
	var points [][]float64
	paths := slices.Clone(o.Runs)
	if slices.ContainsFunc(o.Attractors, func(a phase.Attractor) bool { return len(a.Orbit.Times) > 1 }) {
		paths = nil
	}
	for _, a := range o.Attractors {
		paths = append(paths, a.Orbit)
	}
	for _, path := range paths {
		for _, x := range path.States {
			points = append(points, lens.Project(x))
			for k, v := range points[len(points)-1] {
				extents[k].add(v)
			}
		}
	}
	b := cube{names: lens.Names, axis: [3]int{0, 1, 2}}
	for k, e := range extents {
		b.low[k], b.high[k] = widen(e.low, e.high, 0.08)
	}
	const clearlyLarger = 1.3 // so that the first corner stays where they all look alike
	best, largest := b, 0.0
	for range 4 {
		xs, ys := make([]float64, len(points)), make([]float64, len(points))
		for i, point := range points {
			at := b.place(point)
			xs[i], ys[i] = at[0], at[1]
		}
		wide, high := stat.Variance(xs, nil), stat.Variance(ys, nil)
		if size := wide * (wide*high - math.Pow(stat.Covariance(xs, ys, nil), 2)); size > clearlyLarger*largest {
			best, largest = b, size
		}
		b.axis, b.flipped = [3]int{b.axis[1], b.axis[0], 2}, [3]bool{b.flipped[1], !b.flipped[0], false}
	}
	return &best
}

// along returns where a value lies on an edge, from 0 to 1.
func (b *cube) along(edge int, value float64) float64 {
	k := b.axis[edge]
	if b.flipped[edge] {
		return (b.high[k] - value) / (b.high[k] - b.low[k])
	}
	return (value - b.low[k]) / (b.high[k] - b.low[k])
}

func (b *cube) holds(at []float64) bool {
	for k, v := range at {
		if !(v >= b.low[k] && v <= b.high[k]) {
			return false
		}
	}
	return true
}

func (b *cube) place(at []float64) [2]float64 {
	var u [3]float64
	for edge, k := range b.axis {
		u[edge] = b.along(edge, at[k])
	}
	return onPage(u)
}

// onPage projects a point of the unit cube. The corner nearest the eye is (1, 0, 1).
func onPage(u [3]float64) [2]float64 {
	const turn, tilt = 0.5, 0.38
	x, y, z := u[0]-0.5, u[1]-0.5, 0.85*(u[2]-0.5)
	depth := y*math.Cos(turn) - x*math.Sin(turn)
	return [2]float64{x*math.Cos(turn) + y*math.Sin(turn), z*math.Cos(tilt) + depth*math.Sin(tilt)}
}

// draw puts the floor and the two back walls in place of a panel's axes, with ticks along three outer edges.
func (b *cube) draw(p *Panel) {
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.9, 0.8, -0.8, 0.7 // the unit cube on the page, and room for its labels
	p.Bare, p.Aspect = true, (p.X.Max-p.X.Min)/(p.Y.Max-p.Y.Min)
	walls := [3]float64{0, 1, 0}
	edges := [3][3]float64{{0, 0, 0}, {1, 0, 0}, {0, 0, 0}}
	outward := [3]vg.Point{{X: -0.35, Y: -0.94}, {X: 0.9, Y: -0.55}, {X: -1}}
	for k, edge := range edges {
		ticks := roundTicks(b.low[b.axis[k]], b.high[b.axis[k]], 4, false)
		marks := []float64{0, 1}
		for _, tick := range ticks {
			edge[k] = b.along(k, tick.Value)
			marks = append(marks, edge[k])
			p.note(onPage(edge), outward[k].Scale(14), tick.Label, tickSize, 0)
		}
		for n, at := range marks {
			i, j := (k+1)%3, (k+2)%3
			var corner [3]float64
			corner[k], corner[i], corner[j] = at, walls[i], walls[j]
			one, other := corner, corner
			one[i], other[j] = 1-walls[i], 1-walls[j]
			style := draw.LineStyle{Color: lightGrey, Width: 0.6}
			if n < 2 {
				style.Color = blend(grey, white, 0.4)
			}
			p.lines("", []phase.Line{{onPage(one), onPage(corner), onPage(other)}}, style)
		}
		from, to := edge, edge
		from[k], to[k], edge[k] = 0, 1, 0.5
		start, end := onPage(from), onPage(to)
		p.lines("", []phase.Line{{start, end}}, draw.LineStyle{Color: black, Width: 2 * pixel})
		p.note(onPage(edge), outward[k].Scale(38), b.names[b.axis[k]], labelSize, math.Atan2(end[1]-start[1], end[0]-start[0]))
	}
}
