package model

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
)

// A Provable is a [Family] whose systems have theorems, which hold at any size.
type Provable interface {
	// Theorems checks the hypotheses of each theorem on a system of the family.
	Theorems(sys *System) []Theorem
}

// An Associative is a [Family] whose systems may store patterns.
type Associative interface {
	// Patterns returns a flat state for each stored pattern, as a row, or nil.
	Patterns(sys *System) *mat.Dense
}

// Theorem is a known result, with its hypotheses as they stand for one system.
type Theorem struct {
	Name       string
	Conclusion Conclusion
	// Scope names the runs that the conclusion is about, such as "on runs with symmetric W". It is empty for all runs.
	Scope      string
	Hypotheses []Hypothesis
}

// Conclusion is what a theorem says.
type Conclusion string

// The conclusions that analyses use.
const (
	// EnergyFalls is about the family's own energy, on the runs that the hypotheses describe.
	EnergyFalls Conclusion = "the energy never rises"
	// EnergyFallsStrictly holds at every state of the region.
	EnergyFallsStrictly Conclusion = "the energy falls everywhere but at equilibria"
	// Contracts is global stability.
	Contracts Conclusion = "there is one equilibrium, and every run approaches it"
)

// Hypothesis is one condition of a theorem.
type Hypothesis struct {
	Claim string
	// Holds is false if the claim is false, or could not be shown.
	Holds bool
	// Detail gives the figures, or the place where it fails.
	Detail string
}

// Holds reports whether every hypothesis does.
func (t Theorem) Holds() bool {
	return !slices.ContainsFunc(t.Hypotheses, func(h Hypothesis) bool { return !h.Holds })
}

// Theorems returns those of the system's family. Any about the energy are left out if the user gave another.
// A system that depends on time, or has noise or delays, has none. Nor has one that redefines a built-in function.
func (s *System) Theorems() []Theorem {
	family, ok := s.Family.(Provable)
	if !ok || s.source == nil || s.Noisy() || !s.Autonomous() || len(s.Delays) > 0 || s.source.hidesBuiltin() {
		return nil
	}
	derived := s.Energy != nil && s.written[s.Energy] == nil || slices.ContainsFunc(s.Rates(), func(rate *expr.Node) bool { return s.written[rate] == nil })
	return slices.DeleteFunc(family.Theorems(s), func(t Theorem) bool {
		return derived || t.Conclusion != Contracts && !s.source.Energy.IsZero()
	})
}

// hidesBuiltin reports whether the spec gives its own meaning to a name that a family's equations may use.
func (spec *Spec) hidesBuiltin() bool {
	isBuiltin := func(d Def) bool { return expr.IsBuiltin(parseHeading(d).name) }
	return Find(spec.Parameters, "pi") != nil || slices.ContainsFunc(spec.functions(), isBuiltin)
}
