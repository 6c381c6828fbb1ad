package expr_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/fixture/randexpr"
)

func checkDerivatives(t *testing.T, name any, f, x *expr.Node, values map[*expr.Node][]float64) {
	t.Helper()
	moved := maps.Clone(values)
	want := fd.Gradient(nil, func(at []float64) float64 {
		moved[x] = at
		return expr.Eval(moved, f)[0].Data[0]
	}, values[x], &fd.Settings{Formula: fd.Central, Step: 1e-6})
	for i, got := range expr.Eval(values, expr.Grad(f, x), expr.Jacobian(f, x)) {
		if !got.Shape.Equal(x.Shape) || !floats.EqualApprox(got.Data, want, 1e-6) {
			t.Errorf("%v, mode %d: got %v, want %v", name, i, got, want)
		}
	}
}

func TestDerivativesOfRandomGraphs(t *testing.T) {
	for seed := range uint64(400) {
		g := randexpr.New(seed, 1, 2, 3)
		f := expr.Sum(g.Node(g.Shape(), 4))
		for _, x := range g.Vars {
			checkDerivatives(t, seed, f, x, g.Values)
		}
	}
}

func TestDerivativesOfBuiltins(t *testing.T) {
	w := expr.Var("w", expr.Shape{2, 2})
	for _, text := range []string{
		"sum(solve(w, w.T)^2)", "solve(w, w[0]) @ [1, 2]", "sum(diag(w)^3)", "sum(hessian(sum(tanh(w @ w)), w)^2)",
		"sum(w[argmax(w[0])]^2)", "sum(if(w > 0, sqrt(w), 0))", "sum(grad(sum(gate(w, 2)) + sum(gate(3*w, 1)), w)^2)",
	} {
		checkDerivatives(t, text, mustBuild(t, scope(t, w), text), w, map[*expr.Node][]float64{w: {0.9, -0.4, 0.3, 1.2}})
	}
}

func TestTheJacobianOfANetworkTakesNoProductOfMatrices(t *testing.T) {
	g := randexpr.New(1, 5)
	w, before, x, after := expr.Var("w", expr.Shape{5, 5}), expr.Var("before", expr.Shape{2}), expr.Var("x", expr.Shape{5}), expr.Var("after", nil)
	values := map[*expr.Node][]float64{w: g.Numbers(w.Shape), x: g.Numbers(x.Shape)}
	rate := mustBuild(t, scope(t, w, x), "w @ (2*tanh(x)) - x")
	jacobian := expr.JacobianOf([]*expr.Node{rate}, []*expr.Node{before, x, after})
	if slices.ContainsFunc(expr.Order(jacobian), func(n *expr.Node) bool { return n.Op == expr.OpDot }) {
		t.Error("the Jacobian takes a product")
	}
	want := mat.NewDense(5, 8, nil)
	for i := range 5 {
		for j := range 5 {
			want.Set(i, 2+j, 2*values[w][5*i+j]/math.Pow(math.Cosh(values[x][j]), 2))
		}
		want.Set(i, 2+i, want.At(i, 2+i)-1)
	}
	if got := expr.Eval(values, jacobian)[0]; !floats.EqualApprox(got.Data, want.RawMatrix().Data, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScalarizeRollAndBatchKeepValues(t *testing.T) {
	for seed := range uint64(300) {
		g := randexpr.New(seed, 1, 2, 5, 18)
		f := g.Node(g.Shape(), 4)
		want := expr.Eval(g.Values, f)[0].Data
		scalars := expr.Stack(expr.Scalarize(nil, f)[0]...)
		for i, got := range expr.Eval(g.Values, scalars, expr.Roll(scalars)[0]) {
			if !floats.EqualApprox(got.Data, want, 1e-12) {
				t.Errorf("seed %d, form %d: scalarized %v, want %v", seed, i, got, want)
			}
		}
		batches := map[*expr.Node]*expr.Node{}
		for _, x := range g.Vars[:len(g.Vars)/2] {
			batches[x] = expr.Mul(expr.Expand(x, len(x.Shape)), expr.Range(2))
		}
		second := expr.Slice(expr.Batch(2, batches, f)[0], len(f.Shape), 1, 2)
		if got := expr.Eval(g.Values, second)[0].Data; !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("seed %d: batched %v, want %v", seed, got, want)
		}
	}
}

func TestRollGathersUnlikeFormulas(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 0)), expr.Var("x", expr.Shape{50})
	var formula func(depth int) *expr.Node
	formula = func(depth int) *expr.Node {
		switch choice := random.IntN(5); {
		case depth == 0:
			return expr.Scale(random.NormFloat64(), expr.At(x, random.IntN(50)))
		case choice < 2:
			return expr.Apply([]string{"tanh", "sin"}[choice], formula(depth-1))
		default:
			return expr.Apply([]string{"add", "sub", "mul"}[choice-2], formula(depth-1), formula(random.IntN(depth)))
		}
	}
	scalars := make([]*expr.Node, 1000)
	for i := range scalars {
		scalars[i] = formula(5)
	}
	whole := expr.Stack(scalars...)
	rolled := expr.Roll(whole)[0]
	values := map[*expr.Node][]float64{x: floats.Span(make([]float64, 50), -1, 2)}
	if got := expr.Eval(values, whole, rolled); !floats.EqualApprox(got[0].Data, got[1].Data, 1e-12) {
		t.Errorf("got %v, want %v", got[1], got[0])
	}
	if before, after := len(expr.Order(whole)), len(expr.Order(rolled)); 3*after > before {
		t.Errorf("%d nodes became %d", before, after)
	}
}
