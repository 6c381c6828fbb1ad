package lyapunov

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// Analysis is what Lyapunov's direct method shows of a system. Goroutines may share one.
type Analysis struct {
	Region equilibrium.Region
	Global Global
	// Energy is nil if the system has none, or has delays. A symmetric network without an energy is given Hopfield's.
	Energy *Descent
	// Theorems are those of the system's family or form, whether or not their hypotheses hold.
	Theorems []model.Theorem
	// Equilibria is nil for more than 40 states, and with delays.
	Equilibria *equilibrium.Result
	// Definite says, for each of the equilibria, whether the energy less its value there is positive definite nearby.
	Definite []Answer
	// Regions has one entry for each stable equilibrium that was found, among them any that the initial state leads to.
	Regions []Attraction
	// Memories has one entry for each of the patterns, unless the system is too large for any proof.
	Memories []Memory

	energyGraph *expr.Node // of the system, or Hopfield's
}

// Answer is a yes or a no that is proven, or neither.
type Answer string

// The answers.
const (
	Yes       Answer = "yes"
	No        Answer = "no"
	Undecided Answer = "undecided"
)

// Verdict says whether an energy ever rises in a region.
type Verdict string

// The verdicts.
const (
	Proven   Verdict = "proven"   // it never rises
	Violated Verdict = "violated" // it rises at the counterexample
	Unproven Verdict = "unproven" // no violation was found
)

// Descent is the verdict on a system's energy. Goroutines may share one.
type Descent struct {
	Verdict Verdict
	// Reason says how the verdict is proven, or what stopped the proof.
	Reason string
	// Conserved means that the rate is proven to be 0 throughout.
	Conserved      bool
	Counterexample *Counterexample
	// Bound is a proven upper bound on the rate over the region. It is +Inf if there is none.
	Bound float64
	// Boxes counts the work of branch and bound.
	Boxes int
}

// Counterexample is a state at which the energy rises.
type Counterexample struct {
	State []float64
	Rate  float64
	// Proven means that the rate is positive in interval arithmetic. It is false only where intervals do not apply,
	// as for a Go function; the rate is then far above rounding.
	Proven bool
}

// Global says whether one equilibrium attracts every run. Goroutines may share one.
//
// The proofs are for networks, x' = A x + B phi(C x) + c, however the equations are spelt, and hold for every constant
// input c. With delays they hold whatever the delays are.
type Global struct {
	Proven bool
	// Margin is the factor by which the slopes of all activations may grow while the proof holds. It is below 1 where
	// the proof fails, NaN where no test applies, and at most a million, as some networks are stable at every gain.
	Margin float64
	// Reason names the test, or says why none applies.
	Reason string
	// Equilibrium is the one that attracts every run, if that is proven.
	Equilibrium []float64
	// Quadratic and Integral are the weights of the Lyapunov function [Global.V], one for each state and one for each
	// activation. They are nil if the proof fails, or is of another kind.
	Quadratic, Integral []float64
	// Counterexample is nil unless runs were seen to do something else.
	Counterexample *Nonconvergence

	net   *network.Network
	mutex *sync.Mutex // for its activations
}

// V returns the Lyapunov function at a flat state x, or NaN if there is none or x has the wrong length. With * for the
// equilibrium and u = C x, it is
//
//	sum_k Quadratic[k] (x[k] - x*[k])^2 + 2 sum_i Integral[i] * the integral of phi_i - phi_i(u*[i]) from u*[i] to u[i].
func (g *Global) V(x []float64) float64 {
	const nodes = 200 // of Gauss-Legendre quadrature
	if g.Quadratic == nil || len(x) != len(g.Equilibrium) {
		return math.NaN()
	}
	offsets := vector.Difference(x, g.Equilibrium)
	floats.Mul(offsets, offsets)
	v := floats.Dot(g.Quadratic, offsets)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for i, phi := range g.net.Phi {
		row := g.net.C.Mid.RawRowView(i)
		from, to := floats.Dot(row, g.Equilibrium), floats.Dot(row, x)
		output := func(s float64) float64 { return phi.Value(interval.Point(from + s*(to-from))).Mid() }
		rest := output(0)
		mean := quad.Fixed(func(s float64) float64 { return output(s) - rest }, 0, 1, nodes, nil, 0)
		v += 2 * g.Integral[i] * mean * (to - from)
	}
	return v
}

// Nonconvergence is evidence, found numerically, that no equilibrium attracts every run.
type Nonconvergence struct {
	Kind Behaviour
	// States holds the two equilibria, the unstable one, a state on the cycle or on the restless run, or the start of the
	// run that diverges.
	States [][]float64
	// Period is that of a cycle.
	Period float64
}

// Behaviour is what runs do instead of approaching one equilibrium.
type Behaviour string

// The behaviours.
const (
	SecondEquilibrium   Behaviour = "second equilibrium"
	Cycle               Behaviour = "cycle"
	Restless            Behaviour = "restless run" // it keeps swinging, and was not seen to repeat
	Divergence          Behaviour = "divergence"
	UnstableEquilibrium Behaviour = "unstable equilibrium"
)
