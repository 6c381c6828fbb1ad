package lyapunov

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// Survey samples an [Analysis] of two states on a grid, for a picture. Entry (i, j) of a matrix is at X[j], Y[i].
// Goroutines may share one.
type Survey struct {
	X, Y []float64
	// DX and DY are the rates.
	DX, DY *mat.Dense
	// V is the energy or, without one, the least of the quadratics over their levels. Rate is the rate of V, and is 0
	// where rounding hides its sign. Both are nil if there is no V.
	V, Rate *mat.Dense
	// Outside is negative in the proven regions of attraction, and crosses 0 smoothly at their edges.
	Outside *mat.Dense
}

// Survey samples the region of a system of two states at size by size points.
func (a *Analysis) Survey(sys *model.System, size int) (s *Survey, err error) {
	defer expr.Catch(&err)
	if sys.Size() != 2 || a.Equilibria == nil || len(a.Region.Min) != 2 || size < 2 {
		return nil, errors.New("a survey needs the system of two states without delays that was analysed, and at least two points a side")
	}
	grid := func(fill float64) *mat.Dense {
		return mat.NewDense(size, size, slices.Repeat([]float64{fill}, size*size))
	}
	s = &Survey{
		X: floats.Span(make([]float64, size), a.Region.Min[0], a.Region.Max[0]), DX: grid(0), Outside: grid(math.MaxFloat64),
		Y: floats.Span(make([]float64, size), a.Region.Min[1], a.Region.Max[1]), DY: grid(0),
	}
	sys = sys.Derive(func(d *model.System) { d.Energy = a.energyGraph })
	nodes, targets := sys.Rates(), []*mat.Dense{s.DX, s.DY}
	if sys.Energy != nil {
		rate, terms := energyRate(sys)
		s.V, s.Rate = grid(0), grid(0)
		nodes = append(nodes, sys.Energy, expr.If(expr.Less(expr.Scale(rounding, terms), expr.Apply("abs", rate)), rate, expr.Number(0)))
		targets = append(targets, s.V, s.Rate)
	}
	evaluate, err := field.Compile(sys, nodes...)
	if err != nil {
		return nil, err
	}
	var values []float64
	for i, y := range s.Y {
		for j, x := range s.X {
			values = evaluate.Append(values[:0], sys.Start, []float64{x, y})
			for k, value := range values {
				targets[k].Set(i, j, value)
			}
		}
	}
	for _, r := range a.Regions {
		s.disc(r)
		switch {
		case !r.Proven || math.IsInf(r.Level, 0):
		case r.Matrix == nil:
			s.flood(r)
		default:
			if s.V == nil {
				s.V, s.Rate = grid(math.Inf(1)), grid(0)
			}
			s.ellipse(r, sys.Energy == nil)
		}
	}
	if a.Energy != nil && a.Energy.Verdict == Proven && sys.Energy != nil {
		s.Rate.Apply(func(_, _ int, rate float64) float64 { return min(rate, 0) }, s.Rate)
	}
	return s, nil
}

// disc marks the ball of a region.
func (s *Survey) disc(r Attraction) {
	s.Outside.Apply(func(i, j int, outside float64) float64 {
		if r.Radius == 0 {
			return outside
		}
		return min(outside, math.Hypot(s.X[j]-r.Equilibrium[0], s.Y[i]-r.Equilibrium[1])/r.Radius-1)
	}, s.Outside)
}

// ellipse marks the region of a quadratic, and may make that the V of the points for which it is least.
func (s *Survey) ellipse(r Attraction, asV bool) {
	for i, y := range s.Y {
		for j, x := range s.X {
			dx, dy := x-r.Equilibrium[0], y-r.Equilibrium[1]
			px, py := r.Matrix.At(0, 0)*dx+r.Matrix.At(0, 1)*dy, r.Matrix.At(1, 0)*dx+r.Matrix.At(1, 1)*dy
			v := (px*dx + py*dy) / r.Level
			s.Outside.Set(i, j, min(s.Outside.At(i, j), v-1))
			if asV && v < s.V.At(i, j) {
				s.V.Set(i, j, v)
				s.Rate.Set(i, j, 2*(px*s.DX.At(i, j)+py*s.DY.At(i, j))/r.Level)
			}
		}
	}
}

// flood marks the points below a level of the energy that are joined to the equilibrium, and their neighbours.
func (s *Survey) flood(r Attraction) {
	size := len(s.X)
	seen := make([]bool, size*size)
	for queue := [][2]int{{floats.NearestIdx(s.Y, r.Equilibrium[1]), floats.NearestIdx(s.X, r.Equilibrium[0])}}; len(queue) > 0; queue = queue[1:] {
		i, j := queue[0][0], queue[0][1]
		if min(i, j) < 0 || max(i, j) >= size || seen[i*size+j] {
			continue
		}
		seen[i*size+j] = true
		height := s.V.At(i, j) - r.Level
		s.Outside.Set(i, j, min(s.Outside.At(i, j), height))
		if height < 0 {
			queue = append(queue, [2]int{i - 1, j}, [2]int{i + 1, j}, [2]int{i, j - 1}, [2]int{i, j + 1})
		}
	}
}
