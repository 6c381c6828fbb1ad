package figure

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// wrap brings an angle within half a period of 0. A period of 0 leaves it as it is.
func wrap(angle, period float64) float64 {
	if period == 0 {
		return angle
	}
	return math.Remainder(angle, period)
}

// wrapCurve returns a curve whose y is an angle, with a gap in place of each line across
// the panel. A curve that makes no full turn is left whole.
func wrapCurve(x, y []float64, period float64) (xs, ys []float64) {
	if period == 0 || len(y) == 0 || floats.Max(y)-floats.Min(y) <= period {
		return x, y
	}
	add := func(x, y float64) { xs, ys = append(xs, x), append(ys, y) }
	turn := func(i int) float64 { return math.Floor(y[i]/period + 0.5) }
	for i := range y {
		if i > 0 && math.Abs(turn(i)-turn(i-1)) > 0 {
			edge := math.Copysign(period/2, y[i]-y[i-1])
			crossing := func(at float64) float64 { return x[i-1] + (x[i]-x[i-1])*(at-y[i-1])/(y[i]-y[i-1]) }
			add(crossing(turn(i-1)*period+edge), edge)
			add(math.NaN(), math.NaN())
			add(crossing(turn(i)*period-edge), -edge)
		}
		add(x[i], y[i]-turn(i)*period)
	}
	return xs, ys
}
