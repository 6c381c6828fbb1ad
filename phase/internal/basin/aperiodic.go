package basin

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// Logarithms of the growth of a tangent vector in half a run. On a torus, shear alone gives a little.
const chaosGrowth, torusGrowth = 4, 1.5

// aperiodic returns the torus or the chaotic attractor that a long path fills. The path must keep to one range and
// contract volumes. It is chaotic if nearby runs part steadily, and a torus if they do not and it is not nearly closed.
func (c *classifier) aperiodic(p *vector.Path, recurrences []recurrence) (*Attractor, Doubt) {
	const (
		// The change of range between the halves of the path, in its extent. Chaos makes rare excursions, and a torus none.
		chaosDrift, torusDrift = 0.7, 0.01
		leastLength            = 4                          // of the second half of the path, in its extent: a run that only creeps has less
		firstTrial             = flow.Budget / runsInBudget // what one run may take
		shown                  = 12_000                     // steps, which fill a picture
	)
	if p.Len() < leastRun/8 {
		return nil, unsettled
	}
	extent := extentOf(p, c.flow.Metric)
	drift, size := c.changeOfRange(p, extent)
	if drift > chaosDrift || size < speck || p.Tail(p.Len()/2).Length(extent) < leastLength || !c.contracts(p) {
		return nil, unsettled
	}
	first, second, half, err := c.growth(p.Last(), p.Duration()/2)
	tail := p.Tail(shown)
	a := &Attractor{Orbit: &vector.Path{Times: slices.Clone(tail.Times), States: slices.Clone(tail.States)}, trap: cloud(p, extent)}
	// A run on a torus comes back near where it has been, but the gap falls only as the inverse of its turns.
	nearlyClosed := slices.ContainsFunc(recurrences, func(r recurrence) bool { return r.gap*float64(r.turns) < 2*narrow })
	switch {
	case err == nil && min(first, second) > chaosGrowth:
		a.Kind, a.Exponent = Chaotic, (first+second)/2/half
	case err == nil && math.Abs(second) < torusGrowth && drift < torusDrift && !nearlyClosed && a.trap.radius < across:
		a.Kind, a.Exponent = Torus, second/half
		return a, ""
	default:
		return nil, unsettled
	}
	c.work += firstTrial
	// A transient that outlasts any run is as good a place to stop runs as an attractor, until the search is finished.
	if err := countEscapes(c.ctx, c.flow, a, firstTrial); err != nil || a.Held < transientRuns*p.Duration()*float64(a.Escapes) {
		c.transients.add(c.restFinder, a)
		return nil, longTransient
	}
	return a, ""
}

// changeOfRange compares the halves of a path in the elements that do not go round. It also returns the size of the
// second, in widths of the region.
func (c *classifier) changeOfRange(p *vector.Path, extent vector.Metric) (change, size float64) {
	low1, high1 := p.Part(0, p.Len()/2).Range()
	low2, high2 := p.Tail(p.Len() / 2).Range()
	for j, period := range c.flow.Period {
		if period > 0 && max(high1[j]-low1[j], high2[j]-low2[j]) > period {
			low1[j], high1[j], low2[j], high2[j] = 0, period, 0, period
		}
	}
	return max(extent.Distance(low1, low2), extent.Distance(high1, high2)), c.flow.Norm(vector.Difference(high2, low2))
}

// contracts reports whether the divergence is negative on average. It is taken to be for a large system or with
// events or delays, and need not be if all elements are angles, since runs then have nowhere else to go.
func (c *classifier) contracts(p *vector.Path) bool {
	const leastShare = 0.01 // of its mean magnitude, which is more than the error of the sum
	n := c.flow.Size()
	if n > equilibrium.MaxDense || len(c.flow.System.Events) > 0 || c.flow.Delayed() || c.flow.Period != nil && slices.Min(c.flow.Period) > 0 {
		return true
	}
	var jacobian mat.Dense
	sum, magnitude := 0.0, 0.0
	for i := 1; i < p.Len(); i += 1 + n/2 { // so that it costs less than the path did
		c.field.Jacobian(&jacobian, p.At(i))
		change := mat.Trace(&jacobian) * (p.Times[i] - p.Times[i-1])
		sum, magnitude = sum+change, magnitude+math.Abs(change)
	}
	return sum < -leastShare*magnitude-float64(flow.Fine)
}

// growth returns the logarithm of the growth of a tangent vector in each half of a run, and the time of a half. It doubles
// that if the growth is too much for a torus, and too little for chaos.
func (c *classifier) growth(x []float64, least float64) (first, second, half float64, err error) {
	const mostDoublings = 2
	shared, err := c.flow.Tangents()
	if err != nil {
		return 0, 0, 0, err
	}
	tangents := shared.Clone()
	err = tangents.Reset(ode.Start{State: c.flow.Admitted(x), Inputs: c.flow.Inputs})
	err = cmp.Or(err, tangents.AdvanceBy(c.ctx, least))
	for half = least; err == nil; half *= 2 {
		first = tangents.Growth()[0]
		err = tangents.AdvanceBy(c.ctx, half)
		second = tangents.Growth()[0] - first
		if second < torusGrowth || min(first, second) > chaosGrowth || half >= least*(1<<mostDoublings) {
			break
		}
	}
	c.work += 2 * c.flow.Cost.OfSingle(ode.Counts{Evaluations: tangents.Evaluations()})
	return first, second, half, err
}
