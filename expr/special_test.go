package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpecialFunctionsAndTheirSlopes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for text, want := range map[string]func(float64) float64{
		"asin(t)": math.Asin, "acos(t)": math.Acos, "erfc(t)": math.Erfc,
		"atan2(sin(3*t), cos(3*t))": func(x float64) float64 { return 3 * x },
		"atan2(1, t - 0.5)":         func(x float64) float64 { return math.Atan2(1, x-0.5) },
		"besselj(0, t)":             math.J0,
		"bessely(1, t + 2)":         func(x float64) float64 { return math.Y1(x + 2) },
	} {
		scope := NewScope(0, nil)
		syntax, _ := Parse(text, Pos{})
		node, err := scope.Build(Definition{Body: syntax})
		if err != nil {
			t.Fatal(err)
		}
		nodes := Fold(node, Grad(node, scope.Time))
		for x, i := 0.5, 0; i < 50; x, i = 1.8*random.Float64()-0.9, i+1 {
			got := Eval(map[*Node][]float64{scope.Time: {x}}, nodes...)
			slope := (want(x+1e-6) - want(x-1e-6)) / 2e-6
			if !(math.Abs(got[0].Data[0]-want(x)) < 1e-14 && math.Abs(got[1].Data[0]-slope) < 1e-8) {
				t.Fatalf("%s at %v: got %v, want %v with slope %v", text, x, got, want(x), slope)
			}
		}
	}
}

func TestALargeMatrixProduct(t *testing.T) {
	a, b := Var("a", Shape{100, 200}), Var("b", Shape{200, 60})
	ramp := map[*Node][]float64{a: Positions(a.Shape).Data, b: slices.Repeat([]float64{1, 2}, 6000)}
	// Row 1 of a holds 200 to 399, and the odd columns of b hold 2.
	if got := Eval(ramp, MatMul(a, b))[0].Row(1).Data[59]; got != 200*599 {
		t.Errorf("got %v", got)
	}
}
