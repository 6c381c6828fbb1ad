package lyapunov

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

// WithHopfieldEnergy returns a network v' = -D v + W phi(v) + I, however its equations are spelt, with Hopfield's energy
//
//	E = sum_i c_i (D_i (v_i phi_i - the integral of phi_i) - phi_i (I_i + (W phi)_i / 2)).
//
// The activations must never decrease, and c_i W_ij must be symmetric for some positive c, such as the capacitances.
// [Analyze] does this by itself for a system without an energy.
func WithHopfieldEnergy(sys *model.System) (derived *model.System, err error) {
	defer expr.Catch(&err)
	if err := sys.RequireAutonomous("has no energy of Hopfield's"); err != nil {
		return nil, err
	}
	derived = sys.Derive(func(d *model.System) {
		d.Energy = nil
		if net, err := network.Recognise(d); err == nil && net.Additive() {
			_, d.Energy = hopfieldTheorem(d, net)
		}
	})
	if derived.Energy == nil {
		return nil, expr.Errorf(expr.Pos{}, "Hopfield's energy needs a network v' = -D v + W phi(v) + I with symmetric weights, "+
			"and an activation that is tanh, sigmoid, atan, erf or a clipped line; Analyze lists the hypotheses")
	}
	return derived, nil
}

// hopfieldTheorem checks the hypotheses on an additive network. The energy is nil unless they hold and the activations
// have integrals in closed form.
func hopfieldTheorem(sys *model.System, net *network.Network) (t model.Theorem, energy *expr.Node) {
	monotone := model.Hypothesis{Claim: "the activations are continuous and monotone", Holds: true}
	gains, strictly := make([]float64, len(net.Phi)), true // the steepest slope of each, over its neuron's decay
	for i, slopes := range net.Sectors() {
		if !slopes.Bounded() || slopes.Lo < 0 && slopes.Hi > 0 {
			monotone.Holds, monotone.Detail = false, "that is not shown of the one of "+sys.Label(i)
		}
		gains[i] = (slopes.Lo + slopes.Hi) / -net.A.Mid.At(i, i)
		strictly = strictly && net.Phi[i].Formula.Op == expr.OpApply && integrals[net.Phi[i].Formula.Func.Name].strict
	}
	t = model.Theorem{Name: "Hopfield's theorem", Conclusion: model.EnergyFalls, Hypotheses: []model.Hypothesis{monotone}}
	if !monotone.Holds {
		return t, nil
	}
	if strictly {
		t.Conclusion = model.EnergyFallsStrictly
	}
	factors, i, j := symmetriser(net, gains)
	symmetric := model.Hypothesis{Claim: "the weights are symmetric, up to a positive factor for each neuron", Holds: factors != nil}
	if symmetric.Holds {
		energy = hopfieldEnergy(sys, net, factors)
	} else {
		symmetric.Detail = fmt.Sprintf("those between %s and %s do not fit", sys.Label(i), sys.Label(j))
	}
	t.Hypotheses = append(t.Hypotheses, symmetric)
	return t, energy
}

// symmetriser returns the c, with the signs of the gains, for which c_i W_ij is symmetric; or else nil and a pair at which
// it is not. The factors follow from a spanning tree of the strongest couplings (Prim's algorithm). A difference counts
// as rounding only if it is negligible beside the two neurons' own decay, which no choice of units changes.
func symmetriser(net *network.Network, gains []float64) (c []float64, row, column int) {
	n, w := len(gains), net.B.Mid
	c = make([]float64, n)
	strength, parent := make([]float64, n), make([]int, n)
	for range n {
		next := -1
		for i := range n {
			if c[i] == 0 && (next < 0 || strength[i] > strength[next]) {
				next = i
			}
		}
		size := 1.0
		if p := parent[next]; strength[next] > rounding*rounding {
			size = math.Abs(c[p] * w.At(p, next) / w.At(next, p))
		}
		c[next] = math.Copysign(size, gains[next])
		for i := range n {
			if loop := math.Abs(w.At(next, i) * w.At(i, next) * gains[i] * gains[next]); loop > strength[i] {
				strength[i], parent[i] = loop, next
			}
		}
	}
	for i := range n {
		for j := range i {
			gap := interval.Sub(interval.Scale(c[i], net.B.At(i, j)), interval.Scale(c[j], net.B.At(j, i))).Mag()
			if !(gap*math.Sqrt(gains[i]/c[i]*gains[j]/c[j]) <= rounding) {
				return nil, j, i
			}
		}
	}
	return c, 0, 0
}

// hopfieldEnergy returns nil if an activation has no integral in closed form.
func hopfieldEnergy(sys *model.System, net *network.Network, factors []float64) *expr.Node {
	vector := func(x []float64) *expr.Node { return expr.Const(expr.Array{Shape: expr.Shape{len(x)}, Data: x}) }
	n, v := len(factors), expr.Flatten(sys.Vars()...)
	var outputs, areas []*expr.Node
	for first, last := 0, 0; first < n; first = last { // neighbours with one activation are one array
		for last < n && net.Phi[last] == net.Phi[first] {
			last++
		}
		phi := net.Phi[first]
		area := integral(phi.Formula, phi.Graph.Inputs[0])
		if area == nil {
			return nil
		}
		part := expr.Slice(v, 0, first, last)
		outputs, areas = append(outputs, applied(phi, phi.Formula, part)), append(areas, applied(phi, area, part))
	}
	decays := make([]float64, n)
	for i := range decays {
		decays[i] = -net.A.Mid.At(i, i)
	}
	y, weights := expr.Flatten(outputs...), expr.Const(expr.Array{Shape: expr.Shape{n, n}, Data: slices.Clone(net.B.Mid.RawMatrix().Data)})
	stored := expr.Mul(vector(decays), expr.Sub(expr.Mul(v, y), expr.Flatten(areas...)))
	drive := expr.Add(vector(net.Constant.Mid()), expr.Scale(0.5, expr.MatMul(weights, y)))
	return expr.Sum(expr.Mul(vector(factors), expr.Sub(stored, expr.Mul(y, drive))))
}

// applied returns a formula in the argument of an activation, for each element of u.
func applied(phi *network.Activation, formula, u *expr.Node) *expr.Node {
	inNumbers := expr.Rewrite([]*expr.Node{formula}, func(old, n *expr.Node) *expr.Node {
		if value, constant := phi.Graph.Value(old); constant {
			return expr.Number(value.Mid())
		}
		return n
	})
	return expr.Batch(u.Shape[0], map[*expr.Node]*expr.Node{phi.Graph.Inputs[0]: u}, inNumbers...)[0]
}
