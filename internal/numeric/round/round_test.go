package round

import "testing"

func TestRoundNumbers(t *testing.T) {
	for _, c := range [][3]float64{{0.03, 0.02, 0.05}, {0.1 * 3 / 3, 0.1, 0.1}, {700, 500, 1000}, {1e-7, 1e-7, 1e-7}, {1.01, 1, 2}} {
		if down, up := Down(c[0]), Up(c[0]); down != c[1] || up != c[2] {
			t.Errorf("%v lies between %v and %v, want %v", c[0], down, up, c[1:])
		}
	}
}
