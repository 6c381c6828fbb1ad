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

// DrawsAtEachStage reports whether the rates draw random numbers that are keyed by the exact time
// or state, as XPP's normal() does. They are then noise, which no two methods see alike.
func DrawsAtEachStage(sys *model.System) bool {
	continuous := map[node]bool{sys.Time: true}
	for _, v := range sys.Vars() {
		continuous[v] = true
	}
	for _, n := range expr.Order(sys.Rates()...) {
		if !slices.ContainsFunc(n.Args, func(arg node) bool { return continuous[arg] }) {
			continue
		}
		if n.Is("draw") || n.Is("gauss") {
			return true
		}
		continuous[n] = !IsJump(n)
	}
	return false
}
