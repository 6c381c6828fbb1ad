package hopfield

import (
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

// Theorems implements [model.Provable].
func (f Family) Theorems(sys *model.System) []model.Theorem {
	network := additive.Family{Activation: f.Activation}
	if sys.Lookup("W") != nil {
		return network.Theorems(sys)
	}
	return []model.Theorem{network.EnergyTheorem(sys, model.Hypothesis{Claim: "the weights are symmetric", Holds: true, Detail: "by their rule of storage"})}
}
