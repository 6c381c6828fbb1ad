package field_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cubic() *model.System {
	spec := model.Spec{Parameters: model.Defs("a: 2"), Equations: model.Defs("x': a*x^3 - y + t; y': x*y - a^2")}
	return must(must(spec.Build()).Free("a"))
}

func TestDerivativesAgainstClosedForms(t *testing.T) {
	sys := cubic()
	f, x := must(field.New(sys)).Clone(), []float64{2, 5}
	f.SetInputs(3)
	require := func(name string, got []float64, want ...float64) {
		if !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	got, alongX := make([]float64, 2), []float64{1, 0}
	f.Rate(got, x)
	require("rate", got, 19, 1)
	f.Derivative(got, x, alongX, alongX, alongX)
	require("third derivative", got, 18, 0)
	f.Derivative(got, x, alongX, []float64{0, 1, 1})
	require("mixed derivative", got, 12, 1)
	f.Adjoint(got, x, []float64{1, 2})
	require("adjoint", got, 46, 3)
	wide := mat.NewDense(2, 3, nil)
	f.Jacobian(wide, x)
	require("Jacobian", wide.RawMatrix().Data, 36, -1, 8, 5, 2, -6)
	f.Jacobian(wide, x, alongX)
	require("Jacobian of a product", wide.RawMatrix().Data, 36, 0, 12, 0, 1, 0)
	batch := must(field.CompileBatch(sys, 2, sys.Rates()...))
	require("batch", batch.Append(nil, []float64{0, 10}, []float64{1, 2, 0, 5}), 2, 21, -4, 6)
}

func TestNewtonWithEachLinearSolver(t *testing.T) {
	f := must(field.New(cubic()))
	for name, mostDense := range map[string]int{"dense": 2, "krylov": 0} {
		x, solver := []float64{9, 0.1}, newton.Solver{Tolerance: 1e-13, Jacobians: 40}
		result := solver.Solve(t.Context(), f.Equilibria(nil, 0, mostDense, true), x)
		if root := math.Pow(2, 0.25); !result.Converged || !floats.EqualApprox(x, []float64{root, 4 / root}, 1e-13) {
			t.Errorf("%s: %+v at %v", name, result, x)
		}
	}
}
