package figure

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestAnAngleWrapsWithoutALineAcross(t *testing.T) {
	nan := math.NaN()
	x, y := wrapCurve([]float64{0, 1, 2}, []float64{0, 4, 12}, 10)
	if !floats.Same(x, []float64{0, 1, 1.125, nan, 1.125, 2}) || !floats.Same(y, []float64{0, 4, 5, nan, -5, 2}) {
		t.Errorf("got %v against %v", y, x)
	}
	if _, swing := wrapCurve([]float64{0, 1}, []float64{4, 6}, 10); len(swing) != 2 {
		t.Errorf("a swing of less than a turn became %v", swing)
	}
}

func TestOnlyPanelsAgainstTimeAreShaded(t *testing.T) {
	series := Series{T: []float64{0, 1}, Values: []float64{0, 1}}
	panels := []*Panel{TimeSeries("a", series), TimeSeries("b", series), NewPanel("x", "y")}
	New("", panels...).ShadeAfter(0.5)
	for i, want := range []int{2, 2, 0} {
		if got := len(panels[i].layers); got != want {
			t.Errorf("panel %d has %d layers, want %d", i, got, want)
		}
	}
}
