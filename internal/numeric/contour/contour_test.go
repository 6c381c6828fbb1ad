package contour

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestCirclesCloseAndHyperbolasEnd(t *testing.T) {
	axis := floats.Span(make([]float64, 60), -2, 2)
	for sign, want := range map[float64]int{1: 1, -1: 2} {
		values := mat.NewDense(len(axis), len(axis), nil)
		values.Apply(func(i, j int, _ float64) float64 { return axis[j]*axis[j] + sign*axis[i]*axis[i] }, values)
		lines := Lines(axis, axis, values, 1)
		if len(lines) != want {
			t.Fatalf("%d lines, want %d", len(lines), want)
		}
		for _, line := range lines {
			if closed := line[0] == line[len(line)-1]; closed != (sign > 0) {
				t.Errorf("sign %g: closed is %v", sign, closed)
			}
			for _, p := range line {
				if miss := p[0]*p[0] + sign*p[1]*p[1] - 1; math.Abs(miss) > 2e-3 {
					t.Errorf("%v is off by %g", p, miss)
				}
			}
		}
	}
}
