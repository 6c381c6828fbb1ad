package expr_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
)

// scope defines some constants, and the variables given.
func scope(t testing.TB, vars ...*expr.Node) *expr.Scope {
	t.Helper()
	s := expr.NewScope(1, nil)
	define := func(name, text string, parameters ...string) {
		body, err := expr.Parse(text, expr.Pos{})
		if err == nil {
			err = s.Define(expr.Definition{Name: name, Body: body, Parameters: parameters})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	define("M", "[[1, 2, 3], [4, 5, 6]]")
	define("v", "[10, 20, 30]")
	define("τ", "2")
	define("V0", "-48")
	define("loop", "loop + 1")
	define("gate", "u/(exp(u/k) - 1)", "u", "k")
	for _, v := range vars {
		if err := s.Define(expr.Definition{Name: v.Name, Body: expr.Literal(v, expr.Pos{})}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func build(s *expr.Scope, text string) (*expr.Node, error) {
	body, err := expr.Parse(text, expr.Pos{File: "f", Line: 1, Column: 1})
	if err != nil {
		return nil, err
	}
	node, err := s.Build(expr.Definition{Name: "test", Body: body})
	if err != nil {
		return nil, err
	}
	return expr.Fold(node)[0], nil
}

func mustBuild(t testing.TB, s *expr.Scope, text string) *expr.Node {
	t.Helper()
	node, err := build(s, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return node
}

// The expected values are NumPy's.
func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"2^3^2": "512", "-2^2": "-4", "2^-1": "0.5", "2**3": "8", "2*-3": "-6", "(-2)^3": "-8", "010": "10", "8/2/2": "2",
		"2*3 < 4": "0", "1 < 2 < 3": "1", "3 > 2 > 1": "1", "not 1 < 0 and 2": "1", "0 or 0": "0", "1 − 3×τ": "-5",
		"mod(-1, 3)": "2", "step(0)": "1", "sign(-3)": "-1", "min(3, 1, 2)": "1", "clip(v, 15, 25)": "[15 20 25]",
		"M @ v": "[140 320]", "[1, 1] @ M": "[5 7 9]", "v @ v": "1400", "M @ M.T": "[[14 32] [32 77]]", "M + v": "[[11 22 33] [14 25 36]]",
		"M[1]": "[4 5 6]", "M[:, -1]": "[3 6]", "M[0, 1]": "2", "v[::-1]": "[30 20 10]", "v[1:]": "[20 30]", "v[:99:2]": "[10 30]",
		"v[:2, None] * [1, 2]": "[[10 20] [20 40]]", "v[[2, 0]]": "[30 10]", "M[[0, 1], [2, 0]]": "[3 4]", "M[:, [2, 0]]": "[[3 1] [6 4]]",
		"sum(M)": "21", "sum(M, axis=0)": "[5 7 9]", "mean(M, -1)": "[2 5]", "amax(M, axis=1)": "[3 6]", "argmin([3, 1, 1])": "1", "argmax(M)": "5",
		"outer([1, 2], [3, 4])": "[[3 4] [6 8]]", "reshape(M, 3, -1)": "[[1 2] [3 4] [5 6]]", "reshape(M, [6])": "[1 2 3 4 5 6]",
		"concat(v, 1)": "[10 20 30 1]", "concat(M, M[:, :1], axis=1)": "[[1 2 3 1] [4 5 6 4]]", "concat([v, v])": "[10 20 30 10 20 30]",
		"correlate(v, [1, 2])": "[50 80]", "diag(M)": "[1 5]", "diag([1, 2])": "[[1 0] [0 2]]", "roll(v, 1)": "[30 10 20]", "roll(v, -1)": "[20 30 10]", "len(M)": "2",
		"roll(M, 1)": "[[6 1 2] [3 4 5]]", "roll(M, 1, axis=0)": "[[4 5 6] [1 2 3]]", "roll(M, -1, axis=1)": "[[2 3 1] [5 6 4]]",
		"eye(τ)": "[[1 0] [0 1]]", "ones(2, 1)": "[[1] [1]]", "linspace(0, 1, 3)": "[0 0.5 1]", "solve([[2, 0], [0, 4]], [1, 1])": "[0.5 0.25]",
		"pinv([[2, 0], [0, 0]])": "[[0.5 0] [0 0]]", "grad(τ^3, τ)": "12", "hessian(sum(v[:2]^3), v)": "[[60 0 0] [0 120 0] [0 0 0]]",
		"interp([5, 15, 30, 35], v, [1, 3, 7])": "[1 2 7 7]", "hold([5, 20, 29, 35], v, [1, 3, 7])": "[1 3 3 7]", "hold(25, v, M.T)": "[2 5]",
	} {
		value, _ := mustBuild(t, scope(t), text).Value()
		if got := fmt.Sprint(value.Nested()); got != want {
			t.Errorf("%s = %s, want %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"1 + V":                        `f:1:5: unknown name "V"`,
		"tanhh(1)":                     `did you mean "tanh"?`,
		"2 τ":                          "f:1:3: found \"τ\" where an operator should be; to multiply, write *",
		"(1 + 2":                       "f:1:7: the expression ends",
		"v + [1, 2]":                   "f:1:3: shapes (3) and (2) do not match",
		"v @ M":                        "the left ends in 3 and the right starts with 2",
		"v[3]":                         "f:1:3: index 3 is not on an axis of length 3",
		"v[0, 0]":                      "too many indices",
		"max(v)":                       "amax takes one array",
		"sum(v, axes=0)":               "no option axes=",
		"sum(v, axis=1)":               "has no axis 1",
		"loop":                         "loop -> loop",
		"zeros(1e5, 1e5)":              "past the limit",
		"zeros(t)":                     "sets a shape",
		"normal(3)":                    "belong under parameters",
		"[[1, 2], [3]]":                "entry 2 of the list",
		"grad(sum(v^2), v[0])":         "whole",
		"hold(t, [2, 1], [0, 1])":      "must rise",
		"ln(2)":                        "write log(x) (in test)",
		"np.exp(1)":                    "write exp alone",
		"sin t":                        "write sin(...)",
		"τ(t - 1)":                     "delay(τ, tau)",
		"pinv(ones(5000, 5000))":       "past the limit",
		strings.Repeat("(", 500) + "1": "nests deeper",
	} {
		if _, err := build(scope(t), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
}

func TestNestedGradientsAreLimited(t *testing.T) {
	_, err := build(scope(t, expr.Var("x", nil)), strings.Repeat("grad(", 40)+"exp(x*sin(x))"+strings.Repeat(", x)", 40))
	if err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

// FuzzLanguage checks that any text is a value, which has a derivative, or a fault with a place.
func FuzzLanguage(f *testing.F) {
	for _, line := range expr.Manual() {
		name, _, _ := strings.Cut(line, "(")
		f.Add(name + "(x, 2)")
		f.Add(name + "(M)")
		f.Add(name + "(t, v, x)")
	}
	f.Add("-M[::-1, None, [0, 1]].T^2 @ v < τ and not gate(x[t], 1e-3)")
	f.Add("sum(M*x, axis=1)[1:]/(exp(x[0]) - 1)")
	large := regexp.MustCompile(`\d{3}|\de|\^|\*\*|exp|sinh|cosh`)
	sized := regexp.MustCompile(`zeros|ones|eye|arange|linspace`)
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 200 || large.MatchString(text) && sized.MatchString(text) {
			t.Skip("it may be slow within the limits")
		}
		x := expr.Var("x", expr.Shape{3})
		s := scope(t, x)
		node, err := build(s, text)
		if s.Delays() != nil {
			t.Skip("a delay has a value only in a run")
		}
		if err == nil {
			at := map[*expr.Node][]float64{x: {0, 1, -2.5}, s.Time: {1}, s.Run: {0}}
			if got := expr.Eval(at, node)[0]; len(got.Data) != node.Shape.Size() {
				t.Errorf("%d values for the shape %v", len(got.Data), node.Shape)
			}
			defer expr.Catch(&err) // some functions have no gradient
			expr.Eval(at, expr.Grad(expr.Sum(node), x))
		} else if !strings.HasPrefix(err.Error(), "f:") && !strings.Contains(text, "loop") && !strings.Contains(text, "gate") {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

func TestRemovableSingularities(t *testing.T) {
	x, k := expr.Var("x", nil), expr.Var("k", nil)
	// Each holds the value and the slope at x = -48, from the series of u/(1 - exp(-u)).
	for text, want := range map[string][]float64{
		"0.02*(x + 48)/(1 - exp(-(x + 48)/6))":            {0.12, 0.01},
		"(0.1*x + 4.8)/(1 - exp(-0.1*x - 4.8))":           {1, 0.05},
		"(V0 - x)/(exp((V0 - x)/k) - 1)":                  {6, 0.5},
		"gate(x - V0, 10)":                                {10, -0.5},
		"gate(0, 10) + gate(V0 + 48, 2)":                  {12, 0},
		"(x + 48)*(1/(10 - 10*exp(-(x + 48))))*k":         {0.6, 0.3},
		"x*(x + 48)/expm1(x + 48)":                        {-48, 25},
		"sum(([x, x][0] + 48)/(exp([x, x][0] + 48) - 1))": {1, -0.5},
		"0.02*(V0 + 48)/(1 - exp(-(V0 + 48)/τ))":          {0.04, 0},
	} {
		f := mustBuild(t, scope(t, x, k), text)
		got := expr.Eval(map[*expr.Node][]float64{x: {-48}, k: {6}}, f, expr.Grad(f, x))
		if !floats.EqualApprox([]float64{got[0].Data[0], got[1].Data[0]}, want, 1e-13) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	for _, text := range []string{"(x + 48)/(x + 48)", "0/(x + 48)", "(x + 47.999)/(1 - exp(x + 48))"} {
		got := expr.Eval(map[*expr.Node][]float64{x: {-48}}, mustBuild(t, scope(t, x), text))[0].Data[0]
		if !math.IsNaN(got) && !math.IsInf(got, 0) {
			t.Errorf("%s = %v, want no number", text, got)
		}
	}
}

func TestSignals(t *testing.T) {
	s := scope(t)
	signal := mustBuild(t, s, "sequence(M, 2, 1) + 100*pulse(6, 1) + v[floor(t/5)]")
	for time, want := range map[float64]string{0: "[11 12 13]", 2: "[10 10 10]", 3.5: "[14 15 16]", 6: "[121 122 123]", 7: "[21 22 23]", 15: "[NaN NaN NaN]"} {
		if got := fmt.Sprint(expr.Eval(map[*expr.Node][]float64{s.Time: {time}}, signal)[0].Data); got != want {
			t.Errorf("at t = %g: %s, want %s", time, got, want)
		}
	}
}

func Example() {
	x := expr.Var("x", expr.Shape{2})
	energy := expr.Sum(expr.Apply("cosh", x))
	at := map[*expr.Node][]float64{x: {0, 1}}
	fmt.Printf("%.4f\n", expr.Eval(at, expr.Grad(energy, x))[0].Data)
	// Output: [0.0000 1.1752]
}
