package engine

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/expr"
)

// The reference values come from power series in 256-bit arithmetic.

type precise struct{ *big.Float }

func exactly(x float64) precise { return precise{big.NewFloat(x).SetPrec(256)} }

func (a precise) plus(b precise) precise  { return precise{new(big.Float).Add(a.Float, b.Float)} }
func (a precise) minus(b precise) precise { return precise{new(big.Float).Sub(a.Float, b.Float)} }
func (a precise) times(b precise) precise { return precise{new(big.Float).Mul(a.Float, b.Float)} }
func (a precise) over(b precise) precise  { return precise{new(big.Float).Quo(a.Float, b.Float)} }

func (a precise) rounded() float64 {
	x, _ := a.Float64()
	return x
}

var one = exactly(1)

// complexExp returns exp(re + i*im), by the series for a small part and repeated squaring.
func complexExp(re, im precise) (x, y precise) {
	const halvings = 60
	re, im = re.times(exactly(0x1p-60)), im.times(exactly(0x1p-60))
	x, y = one, exactly(0)
	for k := 12.0; k > 0; k-- {
		x, y = one.plus(x.times(re).minus(y.times(im)).over(exactly(k))), x.times(im).plus(y.times(re)).over(exactly(k))
	}
	for range halvings {
		x, y = x.times(x).minus(y.times(y)), exactly(2).times(x).times(y)
	}
	return x, y
}

func preciseExp(x precise) precise {
	value, _ := complexExp(x, exactly(0))
	return value
}

// preciseLog, like the arctangent below, doubles the digits of Go's value by a Newton step.
func preciseLog(x precise) precise {
	guess := exactly(math.Log(x.rounded()))
	return guess.plus(x.over(preciseExp(guess)).minus(one))
}

func TestAccuracy(t *testing.T) {
	sinCos := func(x precise) (sin, cos precise) { cos, sin = complexExp(exactly(0), x); return sin, cos }
	inverse := func(x precise) precise { return one.over(preciseExp(x)) }
	for _, f := range []struct {
		name          string
		reach, ulps   float64
		onlyPositives bool
		exact         func(x precise) precise
	}{
		{"exp", 707, 2, false, preciseExp},
		{"log", 1e300, 2, true, preciseLog},
		{"tanh", 30, 4, false, func(x precise) precise { return preciseExp(x).minus(inverse(x)).over(preciseExp(x).plus(inverse(x))) }},
		{"sigmoid", 707, 4, false, func(x precise) precise { return one.over(one.plus(inverse(x))) }},
		{"atan", 1e10, 3, false, func(x precise) precise {
			guess := exactly(math.Atan(x.rounded()))
			sin, cos := sinCos(guess)
			return guess.plus(x.times(cos).minus(sin).over(cos.plus(x.times(sin))))
		}},
		{"sin", 1e12, 2, false, func(x precise) precise { sin, _ := sinCos(x); return sin }},
		{"cos", 1e12, 2, false, func(x precise) precise { _, cos := sinCos(x); return cos }},
		{"tan", 1e12, 4, false, func(x precise) precise { sin, cos := sinCos(x); return sin.over(cos) }},
		{"expm1", 707, 5, false, func(x precise) precise { return preciseExp(x).minus(one) }},
		{"log1p", 1e300, 2, true, func(x precise) precise { return preciseLog(x.plus(one)) }},
		{"sinh", 707, 5, false, func(x precise) precise { return preciseExp(x).minus(inverse(x)).over(exactly(2)) }},
		{"cosh", 707, 3, false, func(x precise) precise { return preciseExp(x).plus(inverse(x)).over(exactly(2)) }},
		{"atanh", 0.999, 3, false, func(x precise) precise { return preciseLog(one.plus(x).over(one.minus(x))).over(exactly(2)) }},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		points, want := make([]float64, samples), make([]precise, samples)
		for i := range points {
			points[i] = min(f.reach, 2) * random.Float64()
			if i%2 == 0 {
				points[i] = 1e-12 * math.Pow(1e12, random.Float64()) * math.Pow(f.reach, random.Float64())
			}
			if !f.onlyPositives && i%4 < 2 {
				points[i] *= -1
			}
			want[i] = f.exact(exactly(points[i]))
		}
		onEachBackend(t, func(t *testing.T) {
			worst := 0.0
			for i, got := range apply(t, func(x *expr.Node) *expr.Node { return expr.Apply(f.name, x) }, points) {
				worst = max(worst, ulps(got, want[i]))
			}
			if t.Logf("%s: %.2f ulp", f.name, worst); worst > f.ulps {
				t.Errorf("%s is off by more than %g ulp", f.name, f.ulps)
			}
		})
	}
}

const samples = 400

func ulps(got float64, want precise) float64 {
	_, exponent := math.Frexp(want.rounded())
	return math.Abs(exactly(got).minus(want).times(precise{new(big.Float).SetMantExp(one.Float, 53-exponent)}).rounded())
}

func TestAccuracyOfPowers(t *testing.T) {
	points := []float64{1e-5, 0.3, 0.99, 1.01, 1.5, 2}
	onEachBackend(t, func(t *testing.T) {
		for _, y := range []float64{3, -4, 1.5, 31.5, 0.3, -2.7, 50.5} {
			for i, got := range apply(t, func(x *expr.Node) *expr.Node { return expr.Apply("pow", x, expr.Number(y)) }, points) {
				allowed := 2 + 3*math.Abs(y*math.Log(points[i]))
				if math.Abs(y) <= 32 && math.Mod(y, 0.5) == 0 {
					allowed = math.Abs(y) + 1
				}
				if off := ulps(got, preciseExp(exactly(y).times(preciseLog(exactly(points[i]))))); off > allowed {
					t.Errorf("%g^%g is off by %.1f ulp", points[i], y, off)
				}
			}
		}
	})
}

func TestSpecialValues(t *testing.T) {
	points := []float64{0, 1, -1, -2, 2.5, 0.1, 800, -800, math.Inf(1), math.Inf(-1), math.NaN()}
	functions := map[string]func(x *expr.Node) *expr.Node{
		"min": func(x *expr.Node) *expr.Node { return expr.Min(x, expr.Number(0)) },
		"max": func(x *expr.Node) *expr.Node { return expr.Max(expr.Apply("log", x), expr.Apply("abs", x)) },
		"odd": func(x *expr.Node) *expr.Node { return expr.Apply("pow", x, expr.Number(33)) },
		"root": func(x *expr.Node) *expr.Node {
			return expr.Apply("pow", expr.Max(x, expr.Number(-9)), expr.Number(0.3))
		},
		"exprel": func(x *expr.Node) *expr.Node {
			return expr.Apply("exprel", expr.Min(x, expr.Number(9)), expr.Number(0))
		},
		"exprel2": func(x *expr.Node) *expr.Node {
			return expr.Apply("exprel", expr.Min(x, expr.Number(9)), expr.Number(2))
		},
	}
	for _, name := range []string{"exp", "expm1", "log", "log1p", "tanh", "sigmoid", "atan", "sin", "cos", "sinh", "cosh", "atanh", "sqrt", "floor"} {
		functions[name] = func(x *expr.Node) *expr.Node { return expr.Apply(name, x) }
	}
	onEachBackend(t, func(t *testing.T) {
		for name, f := range functions {
			for i, got := range apply(t, f, points) {
				want := f(expr.Number(points[i])).Data[0]
				if got != want && math.IsNaN(got) != math.IsNaN(want) || math.Abs(got/want-1) > 1e-12 {
					t.Errorf("%s(%g) = %g, want %g", name, points[i], got, want)
				}
			}
		}
		if got := apply(t, functions["log"], []float64{0x1p-1074})[0]; math.Abs(got+1074*math.Ln2) > 1e-12 {
			t.Errorf("log of the least number is %g", got)
		}
	})
}

func TestRandomNumbersAreNormalAndIndependent(t *testing.T) {
	counters := expr.Range(40_000)
	normal := func(x *expr.Node) *expr.Node { return expr.Normal(expr.Number(1), x) }
	want := normal(counters).Data
	onEachBackend(t, func(t *testing.T) {
		for i, got := range apply(t, normal, counters.Data) {
			if math.Abs(got-want[i]) > 1e-14 {
				t.Fatalf("number %d is %g, and %g in Go", i, got, want[i])
			}
		}
	})
	mean, deviation := stat.MeanStdDev(want, nil)
	otherKey := expr.Normal(expr.Number(2), counters).Data
	for _, zero := range []float64{mean, deviation - 1, stat.ExKurtosis(want, nil) / 5, stat.Correlation(want[1:], want[:len(want)-1], nil), stat.Correlation(want, otherKey, nil)} {
		if math.Abs(zero) > 4/math.Sqrt(float64(len(want))) {
			t.Errorf("a statistic is %g, too far from 0", zero)
		}
	}
}
