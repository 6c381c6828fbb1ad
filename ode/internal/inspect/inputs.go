package inspect

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Inputs returns the system whose rates are the smooth inputs in time of another.
func Inputs(sys *model.System) *model.System {
	inputs := &model.System{Time: sys.Time, Run: sys.Run, Inputs: sys.Inputs}
	onTime, onState := expr.Dependents(sys.Rates(), sys.Time), expr.Dependents(sys.Rates(), sys.Vars()...)
	whole := sys.Rates() // an input is a whole rate, or an argument of what depends on the state
	for _, n := range expr.Order(sys.Rates()...) {
		if onState[n] {
			whole = append(whole, n.Args...)
		}
	}
	for _, n := range whole {
		if !onTime[n] || onState[n] {
			continue
		}
		onTime[n] = false // take it once
		hasBump := features([]node{n}, expr.Dependents([]node{n}, sys.Time)) != nil
		if hasBump || slices.ContainsFunc(expr.Order(n), isWave) {
			inputs.States = append(inputs.States, model.State{Var: expr.Var("input", n.Shape), Rate: n, Initial: expr.Zeros(n.Shape)})
		}
	}
	return inputs
}
