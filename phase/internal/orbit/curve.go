package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A curve follows the cycles that meet one more condition, in two parameters.
type curve struct {
	*tracker
	kind    Type
	largest float64 // of the sizes so far
}

// staysCritical checks the multiplier at the end of a step. Along a canard that moves so much faster than the parameters
// that only its order is a fair check. It also keeps the steps to a Bautin point short enough to interpolate.
func (c *curve) staysCritical(s step) bool {
	const mostGrowth, leastShrunk = 5, 0.8
	return !(math.Abs(s.To.Info.leastGrowth(c.kind)) > mostGrowth) && c.size(s.To.Info) > leastShrunk*c.size(s.From.Info)
}

func (c *curve) endless() bool { return c.kind == Homoclinic || c.kind == SNIC }

// A curvePoint is a place in the plane, with the type that the curve has there.
type curvePoint struct {
	place [2]float64
	kind  Type
}

func (c *curve) place(inputs []float64) [2]float64 {
	return [2]float64{inputs[c.varied[0].Input], inputs[c.varied[1].Input]}
}

func (c *curve) curvePointAt(on *cycle) curvePoint {
	const near = 0.1 // the parameters converge well before the cycle reaches the saddle
	m := curvePoint{c.place(on.inputs), c.kind}
	if c.endless() {
		if m.kind = Homoclinic; c.equilibriumPassed(on, near) != equilibrium.Saddle {
			m.kind = SNIC
		}
	}
	return m
}

// oneWay follows the curve until it leaves the plane, closes, or its cycles vanish or reach an infinite period.
func (c *curve) oneWay(start *point) (marks []curvePoint, closed bool) {
	const pieces, steps = 4, 300 // a step is cut in pieces for a smooth picture
	// The parameters go as the square of the size to a Bautin point, and as the size itself to a Bogdanov-Takens point.
	const besideBautin, besideBogdanovTakens = 0.02, 1e-3 // shares of the largest size
	vanished := besideBautin
	c.largest = c.size(start.Info)
	if c.endless() {
		vanished = besideBogdanovTakens
	}
	c.follow(start, func(s step) bool {
		end, p := c.curvePointAt(s.To.Info), s.To.Info.problem
		for k := 1.0; k < pieces; k++ {
			marks = append(marks, curvePoint{c.place(p.decode(&p.current, s.Interpolate(k/pieces)).inputs), end.kind})
		}
		if closed = s.From != start && c.comesRound(s, start); closed {
			marks = append(marks[:len(marks)-pieces+1], c.curvePointAt(start.Info))
			return false
		}
		marks, c.largest = append(marks, end), max(c.largest, c.size(s.To.Info))
		return c.size(s.To.Info) > vanished*c.largest && c.size(s.To.Info) < hugeSize && (c.endless() || !c.stands(s)) && len(marks) < pieces*steps
	})
	return marks, closed
}

// coordinates tell the cycles of a curve apart whatever their meshes.
func (c *curve) coordinates(on *cycle) []float64 {
	place := c.place(on.inputs)
	return []float64{c.varied[0].Share(place[0]), c.varied[1].Share(place[1]), math.Log(on.period()), math.Log(c.size(on))}
}

func (c *curve) comesRound(s step, start *point) bool {
	const detour = 1.05
	from, to, goal := c.coordinates(s.From.Info), c.coordinates(s.To.Info), c.coordinates(start.Info)
	return floats.Distance(from, goal, 2)+floats.Distance(goal, to, 2) < detour*floats.Distance(from, to, 2)
}

// stands reports whether the period grows while the parameters no longer move, as where folds end on a homoclinic curve.
func (c *curve) stands(s step) bool {
	const still = 1e-5
	change := vector.Difference(c.coordinates(s.To.Info), c.coordinates(s.From.Info))
	return math.Hypot(change[0], change[1]) < still*change[2]
}
