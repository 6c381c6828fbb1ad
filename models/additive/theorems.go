package additive

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Theorems implements [model.Provable], with Hopfield's energy theorem and the test of global stability by contraction.
func (f Family) Theorems(sys *model.System) []model.Theorem {
	symmetric := family.IsSymmetric(sys, "W", f.leak(sys))
	if f.Learning == Hebb {
		symmetric.Claim = "W starts symmetric, and so stays so"
		return []model.Theorem{f.EnergyTheorem(sys, symmetric)}
	}
	return append([]model.Theorem{f.EnergyTheorem(sys, symmetric)}, f.contraction(sys)...)
}

// leak returns a lower bound on 1/(R gain), the weight at which a synapse is as strong as a neuron's own decay.
func (f Family) leak(sys *model.System) float64 {
	leak := 1 / slices.Max(family.ValueOf(sys, "gain").Data)
	if f.Form == YForm {
		return leak
	}
	return leak * slices.Min(family.ValueOf(sys, "C").Data) / slices.Max(family.ValueOf(sys, "tau").Data)
}

// EnergyTheorem returns Hopfield's theorem for a system of this family or of one built on it, given what is known of
// the symmetry of its weights.
func (f Family) EnergyTheorem(sys *model.System, symmetric model.Hypothesis) model.Theorem {
	phi := family.FactsOf(f.Activation)
	name := string(cmp.Or(f.Activation, Tanh))
	t := model.Theorem{Name: "Hopfield's theorem", Conclusion: model.EnergyFalls, Hypotheses: []model.Hypothesis{
		symmetric,
		{Claim: "the activation is continuous and never decreases", Holds: phi.Monotone() && !math.IsInf(phi.Slope, 0), Detail: name},
		family.ArePositive(sys, "the time constants and the gain are positive", "C", "tau", "tau_y", "tau_w", "eta", "gain"),
	}}
	var limits []string
	if f.Learning == Hebb {
		limits = append(limits, "W symmetric")
	}
	switch {
	case cmp.Or(f.Form, VForm) != VForm:
		limits = append(limits, "y within the range of the activation")
		t.Hypotheses = append(t.Hypotheses, model.Hypothesis{
			Claim: "the activation strictly increases, and y starts within its range", Holds: phi.Inverse != "" && startsWithin(sys, phi),
		})
	case len(sys.States) == 1 && phi.Inverse != "":
		t.Conclusion = model.EnergyFallsStrictly
	}
	if limits != nil {
		t.Scope = "on runs with " + strings.Join(limits, " and ")
	}
	return t
}

func startsWithin(sys *model.System, phi family.Facts) bool {
	y := family.ValueOf(sys, "y").Data
	return slices.Min(y) >= phi.Low && slices.Max(y) <= phi.High
}
