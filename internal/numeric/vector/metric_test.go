package vector

import (
	"math"
	"testing"
)

func TestAnglesAreComparedTheShortWayRound(t *testing.T) {
	m := Metric{Unit: []float64{2, 10}, Period: []float64{1, 0}}
	x, y := []float64{7.9, 3}, []float64{0.1, 2.5}
	if d := m.Distance(x, y); math.Abs(d-0.1) > 1e-12 || !m.Within(x, y, 0.11) || m.Within(x, y, 0.09) {
		t.Errorf("the distance is %g, want 0.1", d)
	}
	if d := m.Difference(x, y); math.Abs(d[0]+0.2) > 1e-12 || d[1] != 0.5 {
		t.Errorf("the difference is %v, want [-0.2 0.5]", d)
	}
}
