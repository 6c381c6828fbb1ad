package engine_test

import (
	"slices"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
)

func TestAFunctionTakesItsValuesInAnyPieces(t *testing.T) {
	v, a := expr.Var("v", expr.Shape{2}), expr.Var("a", nil)
	f, err := engine.NewFunction([]*expr.Node{v, a}, expr.Mul(a, v), expr.Sum(v))
	if err != nil {
		t.Fatal(err)
	}
	got := f.Append(nil, []float64{1, 2, 3})
	got = f.Clone().Append(got, []float64{4, 5}, nil, []float64{-1})
	if want := []float64{3, 6, 3, -4, -5, 9}; !slices.Equal(got, want) {
		t.Errorf("the results are %v, want %v", got, want)
	}
}
