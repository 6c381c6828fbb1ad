package learning

import (
	"fmt"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// maxBoltzmannUnits limits a Boltzmann machine, whose means are sums over all of its states.
const maxBoltzmannUnits = 16

// Boltzmann is a Boltzmann machine that learns the distribution of its patterns
// from exact clamped and free correlations, as a model file names it. Its states
// are W and b, with the visible units first, and its loss is KL(data || model).
type Boltzmann struct{}

// Expand implements [model.Family].
func (Boltzmann) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	patterns := tableOf(d, "patterns")
	d.Default("hidden: 0; eta: 1; T: 1; x_train: " + patterns.text)
	positiveNumbers(d, "eta", "T")
	visible := patterns.columns
	n := visible + d.Whole("hidden", 0, mostUnits)
	if n > maxBoltzmannUnits {
		d.Fail("patterns", "the machine has %d units, and exact means over its 2^%[1]d states are limited to %d units; use fewer columns or hidden units", n, maxBoltzmannUnits)
	}
	d.Define(model.Define("frequency", frequencies(d, d.Value("x_train"))))
	d.Default(fmt.Sprintf("states: 2*mod(floor(arange(2^%d)[:, None]/2^arange(%[1]d)[::-1]), 2) - 1", n))
	d.Default(fmt.Sprintf("w_random: normal(%d, %[1]d)/10", n)) // hidden units that start alike stay alike
	start(d, "W", fmt.Sprintf("(w_random + w_random.T)*(1 - eye(%d))", n), n, n)
	start(d, "b", fmt.Sprintf("zeros(%d)", n), n)
	if w, ok := d.InitialValue("W"); ok {
		if i, j, symmetric := family.Symmetry(w); !symmetric {
			d.Fail("W", "the weights must be symmetric, but W[%d,%d] and W[%[2]d,%[1]d] differ", i, j)
		}
	}
	// Each function of the states s has a row for each visible pattern.
	d.Write(fmt.Sprintf(`
		logsum(a): amax(a, axis=1)[:, None] + log(sum(exp(a - amax(a, axis=1)[:, None]), axis=1))[:, None]
		E(s): -reshape(sum((s @ W)*s, axis=1)/2 + s @ b, 2^%d, -1)
		log_free(s): -E(s)/T - logsum(reshape(-E(s)/T, 1, -1))
		log_visible(s): logsum(log_free(s))[:, 0]
		clamped(s): frequency[:, None]*exp(log_free(s) - log_visible(s)[:, None])
		excess(s): reshape(clamped(s) - exp(log_free(s)), -1)
		network(x): exp(log_visible(states))[(x > 0) @ 2^arange(%[1]d)[::-1]]
		dW/dt: eta*(1 - eye(%d))*((states.T*excess(states)) @ states)
		db/dt: eta*excess(states) @ states
		loss: frequency @ (log(if(frequency, frequency, 1)) - log_visible(states))`, visible, n))
	d.OfferEnergy("loss")
	allowForSize(d, 1<<n, n*n)
	d.RefuseUnused("patterns", "hidden", "x_train", "w_random")
	return nil
}

// frequencies returns the share of the rows that each pattern makes up, in the order of binary numbers.
func frequencies(d family.Draft, patterns expr.Array) []float64 {
	shares := make([]float64, 1<<patterns.Shape[1])
	for i := range patterns.Shape[0] {
		code := 0
		for _, x := range patterns.Row(i).Data {
			if !isBit(x) {
				d.Fail("patterns", "row %d of %s holds %g; a unit is 1 for on, and -1 or 0 for off", i+1, source(d, "patterns"), x)
			}
			code = 2*code + int(max(x, 0))
		}
		shares[code] += 1 / float64(patterns.Shape[0])
	}
	return shares
}

func isBit(x float64) bool { return x == 1 || x == 0 || x == -1 }
