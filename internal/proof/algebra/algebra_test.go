package algebra

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// formula returns an expression in x and y.
func formula(t *testing.T, text string) (*enclose.Graph, *expr.Node) {
	t.Helper()
	sys, err := model.Spec{Equations: model.Defs("x': " + text + "; y': 0")}.Build()
	if err != nil {
		t.Fatal(err)
	}
	g, err := enclose.NewGraph(sys)
	if err != nil {
		t.Fatal(err)
	}
	return g, g.Rates[0]
}

func TestIdentities(t *testing.T) {
	for text, want := range map[string]bool{
		"(x + y)^3 - x^3 - y^3 - 3*x*y*(x + y)":      true,
		"(x^2 - y^2)/(x - y) - x - y":                true,
		"tanh(x) - sinh(x)/cosh(x)":                  true,
		"sigmoid(x) - exp(x)/(1 + exp(x))":           true,
		"max(x, y) + min(x, y) - x - y":              true,
		"abs(x) - relu(x) - relu(-x)":                true,
		"atanh(tanh(x*y)) - x*y":                     true,
		"log(sigmoid(x)/(1 - sigmoid(x))) - x":       true,
		"log(1 + tanh(x)) - log(1 - tanh(x)) - 2*x":  true,
		"log(1 + tanh(x)) - log(1 - tanh(x)) - x":    false,
		"0.1*x + 0.2*x - 0.30000000000000004*x":      false, // true only when rounded
		"abs(x) - x":                                 false,
		"(x > 0) + (x < 0) - 1":                      false,
		"floor(x) - x":                               false,
		"(x + y + 1)^30*(x - y + 2)^30 - (x + 1)^31": false, // over the budget
	} {
		g, f := formula(t, text)
		if got := EachCase(g, 20_000, true, func(r *Ring) bool { return r.Of(f)[0].IsZero() }); got != want {
			t.Errorf("%s = 0 is %v", text, got)
		}
	}
}

func randomFormula(rng *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"x", "y", "x", "y", "2", "0.3"}[rng.IntN(6)]
	}
	forms := []string{
		"(%s + %s)", "(%s - %s)", "(%s * %s)", "%s/(1 + (%s)^2)", "max(%s, %s)", "(%s > %s)", "(exp(%s) - %s)", "tanh(%s)*%s",
		"(sigmoid(%s) + %s)", "abs(%s)*%s", "atan(%s)*%s", "(log(sigmoid(%s)) - %s)", "log(1 + tanh(%s))*%s",
	}
	return fmt.Sprintf(forms[rng.IntN(len(forms))], randomFormula(rng, depth-1), randomFormula(rng, rng.IntN(depth)))
}

func TestEveryPointHasACaseWithItsValueAndSign(t *testing.T) {
	rng, tested := rand.New(rand.NewPCG(1, 1)), 0
	for range 400 {
		text := randomFormula(rng, 3)
		g, f := formula(t, text)
		x := []float64{float64(rng.IntN(9)-4) / 4, float64(rng.IntN(9)-4) / 4} // often on a switch
		want, covered := g.Function(f).At(x), false
		finished := EachCase(g, 20_000, true, func(r *Ring) bool {
			rewritten := r.Of(f)[0]
			sign, _ := r.Sign(rewritten)
			at := g.Tape(r.Conditions(), []*expr.Node{r.Node(rewritten), sign}).At(x)
			if !slices.ContainsFunc(at.Group(0), func(c interval.Interval) bool { return c.Hi <= 0 }) {
				value, sign := at.Group(1)[0], at.Group(1)[1]
				covered = covered || !interval.Intersect(value, want).IsEmpty() && !(interval.Mul(sign, want).Hi < 0)
			}
			return true
		})
		if finished && want.Defined() {
			if tested++; !covered {
				t.Errorf("no case has the value %v of %s at %v", want, text, x)
			}
		}
	}
	if tested < 300 {
		t.Errorf("only %d formulas were tested", tested)
	}
}
