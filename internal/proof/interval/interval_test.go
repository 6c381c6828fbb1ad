package interval

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func exprelOf(n float64) func(Interval) Interval {
	return func(x Interval) Interval { return Exprel(x, Point(n)) }
}

func powOf(n float64) func(Interval) Interval {
	return func(x Interval) Interval { return Pow(x, Point(n)) }
}

var unary = map[string]func(Interval) Interval{
	"exp": Exp, "expm1": Expm1, "log": Log, "log1p": Log1p, "sin": Sin, "cos": Cos, "tan": Tan, "atan": Atan,
	"sinh": Sinh, "cosh": Cosh, "tanh": Tanh, "atanh": Atanh, "erf": Erf, "sigmoid": Sigmoid,
	"exprel0": exprelOf(0), "exprel1": exprelOf(1), "exprel4": exprelOf(4),
	"pow2.7": powOf(2.7), "pow3": powOf(3), "pow4": powOf(4), "pow-1": powOf(-1), "pow-2": powOf(-2), "pow-.5": powOf(-.5),
	"sqrt": Sqrt, "square": Square, "abs": Abs, "floor": Floor,
}

var binary = map[string]func(x, y Interval) Interval{
	"add": Add, "sub": Sub, "mul": Mul, "div": Div, "pow": Pow, "min": Min, "max": Max,
	"<": Less, "<=": LessEqual, "==": Equal, "!=": NotEqual,
	"if": func(x, y Interval) Interval { return If(x, y, Neg(y)) },
}

func TestFunctionsHoldHighPrecisionValuesTightly(t *testing.T) {
	text, err := os.ReadFile("testdata/values.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var name string
		var x, lo, hi float64
		if _, err := fmt.Sscan(line, &name, &x, &lo, &hi); err != nil {
			t.Fatal(err)
		}
		y := unary[name](Point(x))
		if !y.Contains(lo) || !y.Contains(hi) {
			t.Errorf("%s(%v) = %v misses [%v, %v]", name, x, y, lo, hi)
		}
		nearPole := name == "tan" && math.Abs(lo) > 1e15
		if math.Abs(x) < 700 && !nearPole && !(y.Defined() && y.Width() <= 1e-12*math.Abs(lo)+1e-300) {
			t.Errorf("%s(%v) = %v is loose", name, x, y)
		}
	}
}

func randomFloat(rng *rand.Rand) float64 {
	switch rng.IntN(5) {
	case 0:
		return float64(rng.IntN(7) - 3)
	case 1:
		return math.Ldexp(rng.Float64()*2-1, rng.IntN(2098)-1074)
	}
	return rng.NormFloat64() * 3
}

func TestArithmeticRoundsToTheNeighbouringFloats(t *testing.T) {
	exact := map[string]func(z, x, y *big.Rat) *big.Rat{
		"add": (*big.Rat).Add, "sub": (*big.Rat).Sub, "mul": (*big.Rat).Mul, "div": (*big.Rat).Quo,
	}
	rat := func(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }
	rng := rand.New(rand.NewPCG(1, 1))
	for range 4000 {
		a, b := randomFloat(rng), randomFloat(rng)
		for name, op := range exact {
			if name == "div" && b == 0 {
				continue
			}
			got, want := binary[name](Point(a), Point(b)), op(new(big.Rat), rat(a), rat(b))
			if got.Lo != -inf && rat(got.Lo).Cmp(want) > 0 || got.Hi != inf && rat(got.Hi).Cmp(want) < 0 {
				t.Fatalf("%s(%v, %v) = %v", name, a, b, got)
			}
			near, isExact := want.Float64()
			tight := got.Hi == math.Nextafter(got.Lo, inf) && !isExact || got.Is(near)
			if !tight && min(math.Abs(near), math.Abs(a)) > 2*safe {
				t.Fatalf("%s(%v, %v) = %v is loose", name, a, b, got)
			}
		}
		root := Sqrt(Point(math.Abs(a)))
		lo, hi := rat(root.Lo), rat(root.Hi)
		if lo.Mul(lo, lo).Cmp(rat(math.Abs(a))) > 0 || hi.Mul(hi, hi).Cmp(rat(math.Abs(a))) < 0 {
			t.Fatalf("sqrt(%v) = %v", a, root)
		}
	}
}

// randomInterval returns an interval, sometimes unbounded, and a point in it.
func randomInterval(rng *rand.Rand) (Interval, Interval) {
	a, b, c := randomFloat(rng), randomFloat(rng), randomFloat(rng)
	x := New(min(a, b, c), max(a, b, c))
	switch rng.IntN(12) {
	case 0:
		x.Lo = -inf
	case 1:
		x.Hi = inf
	case 2:
		x = Point(a)
	}
	return x, Point(a)
}

func TestRangesHoldTheValuesAtTheirPoints(t *testing.T) {
	holds := func(whole, part Interval) bool {
		if whole.IsEmpty() != math.IsNaN(whole.Hi) || whole.Lo == inf || whole.Hi == -inf || whole.Lo > whole.Hi {
			return false
		}
		if part.IsEmpty() {
			return !whole.Defined()
		}
		return !Intersect(whole, part).IsEmpty() || part == Unknown()
	}
	rng := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		x, a := randomInterval(rng)
		y, b := randomInterval(rng)
		for name, f := range unary {
			if !holds(f(x), f(a)) {
				t.Fatalf("%s%v = %v, but at %v it is %v", name, x, f(x), a, f(a))
			}
		}
		for name, f := range binary {
			if !holds(f(x, y), f(a, b)) {
				t.Fatalf("%s(%v, %v) = %v, but at %v, %v it is %v", name, x, y, f(x, y), a, b, f(a, b))
			}
		}
	}
}

func TestExactValuesAndFlaws(t *testing.T) {
	zero, one, across := Point(0), Point(1), New(-1, 4)
	for i, c := range []struct{ got, want Interval }{
		{Tanh(zero), zero}, {Sin(zero), zero}, {Cos(zero), one}, {Exp(zero), one}, {Log(one), zero}, {Tan(zero), zero},
		{Sigmoid(zero), Point(0.5)}, {Exprel(zero, one), Point(0.5)}, {Mul(zero, Entire()), zero},
		{Tanh(Entire()), New(-1, 1)}, {PowInt(across, 3), New(-1, 64)}, {Square(across), New(0, 16)},
		{Sqrt(across), Interval{0, 2, Kink | Gap}}, {Abs(across), Interval{0, 4, Kink}},
		{Div(one, across), Interval{-inf, inf, Gap}}, {Div(one, New(0, 2)), Interval{0.5, inf, Gap}},
		{Tan(New(1, 2)), Interval{-inf, inf, Gap}}, {Log(New(0, 1)), Interval{-inf, 0, Gap}},
		{Floor(across), Interval{-1, 4, Jump}}, {Less(across, one), Interval{0, 1, Jump}},
		{If(one, across, Empty()), across}, {If(across, zero, one), Interval{0, 1, Jump}},
		{Pow(New(0, 1), Point(1.5)), Interval{0, 1, Kink}},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %v with flaws %b, want %v with %b", i, c.got, c.got.Flaws, c.want, c.want.Flaws)
		}
	}
	for name, f := range unary {
		if !f(Empty()).IsEmpty() {
			t.Errorf("%s of nothing is %v", name, f(Empty()))
		}
	}
}
