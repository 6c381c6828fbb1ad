package equilibrium

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// compileThresholds returns the function of [Field.BeyondThreshold], or nil if that is always false.
func compileThresholds(sys *model.System) (*field.Function, error) {
	zero := expr.Number(0)
	anyOf := func(n *expr.Node) *expr.Node { return expr.ReduceAll("max", expr.Apply("ne", n, zero)) }
	beyond := zero
	for _, e := range sys.Events {
		acts := zero
		if e.Stop {
			acts = expr.Number(1)
		}
		for _, reset := range e.Set {
			if v := sys.States[reset.State].Var; e.When.DependsOn(v) {
				value := expr.Substitute(map[*expr.Node]*expr.Node{e.Fired: e.When}, reset.Value)[0]
				acts = expr.Or(acts, anyOf(expr.Sub(value, v)))
			}
		}
		if !acts.Equals(0) && !e.When.DependsOn(sys.Time) {
			beyond = expr.Or(beyond, expr.And(anyOf(e.When), acts))
		}
	}
	if beyond.Equals(0) {
		return nil, nil
	}
	return field.Compile(sys, beyond)
}
