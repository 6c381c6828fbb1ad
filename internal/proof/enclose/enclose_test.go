package enclose

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/fixture/randexpr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

func TestRangesHoldValuesOfRandomExpressions(t *testing.T) {
	tested := 0
	for seed := range uint64(300) {
		random, rng := randexpr.New(seed, 2, 3), rand.New(rand.NewPCG(seed, 0))
		f := expr.Sum(random.Node(random.Shape(), 4))
		sys := &model.System{Time: expr.Var("t", nil), Run: expr.Var("run", nil)}
		var centre []float64
		for _, v := range random.Vars {
			sys.States = append(sys.States, model.State{Var: v, Rate: v})
			centre = append(centre, random.Values[v]...)
		}
		g, err := NewGraph(sys)
		if err != nil {
			continue
		}
		scalars, err := g.Scalars(f)
		if err != nil {
			continue
		}
		radius := math.Pow10(-int(seed % 4))
		box := make(interval.Box, len(centre))
		for i, x := range centre {
			box[i] = interval.New(x-radius, x+radius)
		}
		bounds, _ := g.Function(scalars[0]).Range(box, func(interval.Interval) bool { return false })
		for range 10 {
			x := box.Mid()
			for i := range x {
				x[i] += radius * (1.99*rng.Float64() - 0.995)
			}
			y := sys.Eval(0, x, f)[0].Data[0]
			if slack := 1e-12 * (1 + math.Abs(y)); y < bounds.Lo-slack || y > bounds.Hi+slack {
				t.Fatalf("seed %d: %v is outside %v", seed, y, bounds)
			}
		}
		tested++
	}
	if tested < 100 {
		t.Errorf("only %d expressions were tested", tested)
	}
}

func TestArithmeticOnParametersIsNotRounded(t *testing.T) {
	// In floats 0.1 * 3 is 0.30000000000000004, but the product of those two numbers is a little less.
	sys, err := model.Spec{Parameters: model.Defs("a: 0.1"), Equations: model.Defs("x': a*3*x - 0.30000000000000004*x")}.Build()
	if err != nil {
		t.Fatal(err)
	}
	g, err := NewGraph(sys)
	if err != nil {
		t.Fatal(err)
	}
	if slope := g.Tape(g.Jacobian(g.Rates...)).At([]float64{1}).Group(0)[0]; !slope.Contains(-0x1p-55) {
		t.Errorf("the slope %v misses -2^-55", slope)
	}
}
