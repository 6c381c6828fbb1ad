package prove

import (
	"testing"

	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

var square = interval.Between([]float64{-2, -2}, []float64{2, 2})

// pair returns the graph whose two rates are these expressions in x and y.
func pair(t *testing.T, f, g string) *enclose.Graph {
	t.Helper()
	sys, err := model.Spec{Equations: model.Defs("x': " + f + "; y': " + g)}.Build()
	if err != nil {
		t.Fatal(err)
	}
	graph, err := enclose.NewGraph(sys)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func TestSearch(t *testing.T) {
	for _, c := range []struct {
		f                       string
		strict, proven, witness bool
	}{
		{f: "x*y - 4.1", strict: true, proven: true},
		{f: "x*y - 3.9", witness: true},
		{f: "-x^2 - y^2 + x*sin(y)", proven: true}, // closed by the Hessian at the anchor
		{f: "-x^2 - y^2", strict: true, witness: true},
		{f: "1e-12 - (x - 0.3)^2 - (y + 0.7)^2", witness: true},
		{f: "sin(x)^2 + cos(x)^2 - 1"}, // rounding is no witness
		{f: "-sqrt(x)"},
	} {
		g := pair(t, c.f, "0")
		out := Claim{Graph: g, F: g.Rates[0], Strict: c.strict, Anchors: [][]float64{{0, 0}}}.Search(t.Context(), square, 5000)
		if out.Proven != c.proven || (out.Witness != nil) != c.witness || out.Boxes > 5002 {
			t.Errorf("%s: got %+v", c.f, out)
		}
	}
}

func TestASpentBudgetStillBounds(t *testing.T) {
	g := pair(t, "1e-9 - (x - 0.3)^2 - (y - x)^2", "0")
	if out := (Claim{Graph: g, F: g.Rates[0]}).Search(t.Context(), square, 20); out.Proven || out.Bound < 1e-9 || out.Bound > 1 {
		t.Errorf("got %+v", out)
	}
}

func TestSignsOfRatios(t *testing.T) {
	for _, c := range []struct {
		f, g string
		want Sign
	}{
		{"(x + y)^2 - x^2 - y^2 - 2*x*y", "1", Zero},
		{"2*x*y - x^2 - y^2", "1", NotPositive},
		{"(y - x)*exp(x)", "x - y", Negative},
		{"(y - x)*x^2", "x - y", NotPositive},
		{"(y - x)*x", "x - y", Unproven},
		{"-1", "x", Unproven},
		{"-abs(x)*(1 + y^2)", "1", NotPositive},
		{"relu(-x) - relu(atan(relu(x)))", "1", Unproven},
		{"1 - 2*(x > 0) - 2*(x < 0)", "1", Unproven},
	} {
		g := pair(t, c.f, c.g)
		if got := (Algebra{Graph: g, Region: square, Everywhere: true}).Ratio(t.Context(), g.Rates[0], g.Rates[1], 50_000); got != c.want {
			t.Errorf("(%s)/(%s): got %v, want %v", c.f, c.g, got, c.want)
		}
	}
}
