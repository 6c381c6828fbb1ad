package hopfield

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

// Theorems implements [model.Provable].
func (f Family) Theorems(sys *model.System) []model.Theorem {
	network := additive.Family{Activation: f.Activation}
	if sys.Lookup("W") != nil {
		return network.Theorems(sys)
	}
	symmetric := model.Hypothesis{Claim: "the weights are symmetric", Holds: true, Detail: "by their rule of storage"}
	if dual := model.Find(sys.Spec.Parameters, "X_dual"); dual != nil && dual.Value.Text != dualPatterns {
		symmetric.Holds, symmetric.Detail = false, "X_dual is not that of the rule of storage"
	}
	return []model.Theorem{network.EnergyTheorem(sys, symmetric)}
}

// Patterns implements [model.Associative]. The states are the cues without an error.
func (Family) Patterns(sys *model.System) *mat.Dense {
	if memory := MemoryOf(sys); memory != nil && memory.Patterns.RawMatrix().Cols == sys.Size() {
		return memory.Patterns
	}
	return nil
}
