package equilibrium

import (
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

func TestProofsFollowTheValuesOfOpenInputs(t *testing.T) {
	parameters := model.Defs("W: eye(4) + 0.01; gain: 0.5")
	for name, spec := range map[string]model.Spec{
		"typed":  {Parameters: parameters, Equations: model.Defs("v': -v + W @ tanh(gain*v)"), Initial: model.Defs("v: zeros(4)")},
		"family": {Parameters: parameters, Family: additive.Family{}},
	} {
		open := must(must(spec.Build()).Free("gain"))
		for gain, want := range map[float64]int{0.5: 1, 3: 81} {
			if r := must(Find(t.Context(), open.WithInputs(gain), nil)); !r.Complete || len(r.Points) != want {
				t.Errorf("%s at the gain %g: %d equilibria; %s", name, gain, len(r.Points), r.Reason)
			}
		}
	}
}

func TestAFamilyWhoseActivationIsRedefinedHasNoTheorem(t *testing.T) {
	spec := model.Spec{Family: additive.Family{}, Parameters: model.Defs("W: 0.1*eye(4)"), Equations: model.Defs("tanh(u): 30*atan(u)")}
	if r := must(Find(t.Context(), must(spec.Build()), nil)); !r.Complete || len(r.Points) != 81 {
		t.Errorf("%d equilibria; %s", len(r.Points), r.Reason)
	}
}
