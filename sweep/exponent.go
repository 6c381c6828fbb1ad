package sweep

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// withTangent appends a direction u to the states, which turns as a small disturbance
// would but keeps its length:
//
//	du/dt = J u - g u,  g = u·J u / u·u
//
// It also returns g, whose mean over time is the largest Lyapunov exponent. Nothing is
// renormalised from outside, so runs stay in their lanes in native code.
func withTangent(sys *model.System) (extended *model.System, growth *expr.Node, err error) {
	defer expr.Catch(&err)
	if err := requireSmooth(sys); err != nil {
		return nil, nil, err
	}
	random, start := rand.New(rand.NewPCG(1, 2)), make([]float64, sys.Size())
	for i := range start {
		start[i] = random.NormFloat64()
	}
	floats.Scale(1/floats.Norm(start, 2), start)

	directions := map[*expr.Node]*expr.Node{}
	for _, state := range sys.States {
		directions[state.Var] = expr.Var("direction of "+state.Name, state.Var.Shape)
	}
	changes := expr.Tangent(directions, sys.Rates()...)
	along, length := expr.Number(0), expr.Number(0)
	for i, state := range sys.States {
		u := directions[state.Var]
		along, length = expr.Add(along, expr.Sum(expr.Mul(u, changes[i]))), expr.Add(length, expr.Sum(expr.Mul(u, u)))
	}
	growth = expr.Div(along, length)

	copied := *sys
	copied.States = slices.Clone(sys.States)
	for i, initial := range sys.Split(start) {
		u := directions[sys.States[i].Var]
		copied.States = append(copied.States, model.State{Name: u.Name, Var: u, Rate: expr.Sub(changes[i], expr.Mul(growth, u)), Initial: expr.Const(initial)})
	}
	return &copied, growth, nil
}

// requireSmooth refuses a system in which a disturbance changes by more than J says.
func requireSmooth(sys *model.System) error {
	for _, event := range sys.Events {
		if len(event.Set) > 0 {
			return invalid("the event %s resets a state, and the exponent of a sweep needs a smooth flow", event.Name)
		}
	}
	for _, state := range sys.States {
		if state.Noise != nil && state.Noise.DependsOn(sys.Vars()...) {
			return invalid("the noise of %s depends on the state, and the exponent of a sweep needs additive noise", state.Name)
		}
	}
	for node := range expr.Dependents(sys.Rates(), sys.Vars()...) {
		if node.Op == expr.OpApply && node.Func.Jump {
			return invalid("a rate jumps with the state, and the exponent of a sweep needs a continuous one; use a steep sigmoid, or min, max or relu")
		}
	}
	return nil
}
