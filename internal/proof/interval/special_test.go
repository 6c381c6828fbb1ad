package interval

import (
	"math"
	"testing"
)

func TestErfcAndBesselJAgreeWithPackageMath(t *testing.T) {
	for x := -26.0; x < 26; x += 0.37 {
		if got, want := Erfc(Point(x)), math.Erfc(x); got.Lo > want*(1+1e-15) || got.Hi < want*(1-1e-15) || got.Width() > 1e-10*want {
			t.Errorf("erfc(%g) is %v, want %v", x, got, want)
		}
		for _, n := range []int{-3, 0, 1, 20} {
			order, want := Point(float64(n)), math.Jn(n, x)
			if got := BesselJ(order, Point(x)); !got.Contains(want) || got.Width() > 1e-12 || !BesselJ(order, New(x, x+0.3)).Contains(want) {
				t.Errorf("J%d(%g) is %v, want %v", n, x, got, want)
			}
		}
	}
	if got := Erfc(Entire()); got != New(0, 2) {
		t.Errorf("erfc has the range %v", got)
	}
}
