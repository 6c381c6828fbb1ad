package phase

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// A Coupling is what one cell receives from another like it.
type Coupling struct {
	// State names the state that receives it.
	State string
	// Formula is added to the rate of that state. It is written in the model's names, to which "_pre" is appended for
	// the states and outputs of the other cell. So "V_pre - V" is a gap junction.
	Formula string
	// Pulse adds the formula to the state itself instead, each time the other cell passes its phase 0.
	Pulse bool
}

// An Interaction is the phase model of weakly coupled cells (Ermentrout and Kopell). With phases as shares of a cycle,
// cell i follows θi' = (1 + H(θj - θi))/Period. Goroutines may share one that nobody changes.
type Interaction struct {
	// Lags are equal shares of a cycle from 0, by which the other cell is ahead.
	Lags []float64
	// H is the share by which a cell is sped up at each lag. Drift is the rate at which the lag of a pair that is coupled
	// both ways changes: (H(-lag) - H(lag))/Period.
	H, Drift []float64
	// Locks are the lags at which such a pair stays, in rising order. There are none if the lag never drifts.
	Locks []Lock
}

// A Lock is a lag at which two weakly coupled cells stay.
type Lock struct {
	Lag    float64
	Stable bool
	// Speedup is H there, so the pair has the period Period/(1 + Speedup).
	Speedup float64
}

// Interaction averages the sum of some couplings over the cycle.
func (r *Response) Interaction(ctx context.Context, couplings ...Coupling) (*Interaction, error) {
	h, err := r.averager(couplings)
	if err != nil {
		return nil, err
	}
	count := len(r.Phases)
	found := &Interaction{Lags: equalPhases(fewestPhases)}
	for lag := 0; lag < count && ctx.Err() == nil; lag += count / fewestPhases {
		found.H = append(found.H, h(lag))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if !finite.All(found.H) {
		return nil, invalid("the coupling is not a finite number everywhere on the cycle")
	}
	for k, ahead := range found.H {
		found.Drift = append(found.Drift, (found.H[(fewestPhases-k)%fewestPhases]-ahead)/r.Period)
	}
	const noise = 1e-6
	if floats.Norm(found.Drift, math.Inf(1))*r.Period > noise*floats.Norm(found.H, math.Inf(1)) {
		found.Locks = locks(h, count)
	}
	return found, nil
}

// averager returns H as a function of the lag in phases, which computes each once. It takes the midpoint rule, which converges faster than any
// power on a smooth cycle, and keeps a reset at phase 0 out of its intervals.
func (r *Response) averager(couplings []Coupling) (h func(lag int) float64, err error) {
	steady, pulsed, err := compileCouplings(r.sys, couplings)
	if err != nil {
		return nil, err
	}
	rows, value := 2*len(r.Phases), make([]float64, 1)
	advance := func(of *field.Function, own, other int) float64 {
		own, other = (own+rows)%rows, other%rows
		return of.Append(value[:0], 0, r.states.RawRowView(own), r.states.RawRowView(other), r.advances.RawRowView(own))[0]
	}
	known := map[int]float64{}
	return func(lag int) float64 {
		if _, ok := known[lag]; !ok {
			known[lag] = advance(pulsed, -2*lag, 0) / r.Period
			for own := 1; own < rows; own += 2 {
				known[lag] += advance(steady, own, own+2*lag) / float64(len(r.Phases))
			}
		}
		return known[lag]
	}, nil
}

// compileCouplings returns the advance that they cause, as functions of a cell's state, the other's, and the response.
func compileCouplings(sys *model.System, couplings []Coupling) (steady, pulsed *field.Function, err error) {
	defer expr.Catch(&err)
	if len(couplings) == 0 {
		return nil, nil, invalid("an interaction needs at least one coupling")
	}
	pair, others := withOtherCell(sys)
	var responses []*expr.Node
	for _, v := range sys.Vars() {
		responses = append(responses, expr.Var("response", v.Shape))
	}
	sums := map[bool]*expr.Node{false: expr.Number(0), true: expr.Number(0)}
	for _, c := range couplings {
		i := slices.IndexFunc(sys.States, func(s model.State) bool { return s.Name == c.State })
		if i < 0 {
			var names []string
			for _, state := range sys.States {
				names = append(names, state.Name)
			}
			return nil, nil, invalid("a coupling must act on a state, and %.60q is none; %s", c.State, expr.Suggest(c.State, names))
		}
		term, err := pair.Expression(c.Formula)
		if err != nil {
			return nil, nil, err
		}
		if term.DependsOn(sys.Time) {
			return nil, nil, invalid("the coupling %.60q depends on t, so it has no average over the cycle; write it in the states", c.Formula)
		}
		if shape := responses[i].Shape; len(term.Shape) > 0 && !term.Shape.Equal(shape) {
			return nil, nil, invalid("the coupling %.60q has the shape %s, and must be one number or have that of %s, %s", c.Formula, term.Shape, c.State, shape)
		}
		sums[c.Pulse] = expr.Add(sums[c.Pulse], expr.Sum(expr.Mul(responses[i], expr.Broadcast(term, responses[i].Shape))))
	}
	further := slices.Concat(others, responses)
	if steady, err = field.CompileWith(sys, further, sums[false]); err == nil {
		pulsed, err = field.CompileWith(sys, further, sums[true])
	}
	return steady, pulsed, err
}

// withOtherCell returns the system with names for the states and outputs of another cell, and that cell's variables.
func withOtherCell(sys *model.System) (pair *model.System, others []*expr.Node) {
	const suffix = "_pre"
	replacements := map[*expr.Node]*expr.Node{}
	for _, v := range sys.Vars() {
		replacements[v] = expr.Var(v.Name+suffix, v.Shape)
		others = append(others, replacements[v])
	}
	return sys.Derive(func(d *model.System) {
		for _, q := range slices.Concat(d.StateQuantities(), d.Outputs) {
			if d.Lookup(q.Name+suffix) != nil {
				panic(invalid("a coupling needs the name %s for the other cell, but the model uses it; rename it there", q.Name+suffix))
			}
			d.Outputs = append(d.Outputs, model.Quantity{Name: q.Name + suffix, Node: expr.Substitute(replacements, q.Node)[0]})
		}
	}), others
}

// locks returns the roots of the drift. That is odd about 0 and about a half, so those two are roots, and the others
// come in pairs. Stable and unstable ones alternate.
func locks(h func(lag int) float64, count int) []Lock {
	drift := func(lag int) float64 { return h(count-lag) - h(lag) }
	found := []Lock{{0, drift(1) < 0, h(0)}}
	for from := 1; from < count/2-1; {
		to := min(from+count/fewestPhases, count/2-1)
		if rising := !found[len(found)-1].Stable; (drift(to) >= 0) != rising {
			for (drift(from+1) >= 0) == rising {
				from++
			}
			to = from + 1
			share := drift(from) / (drift(from) - drift(to))
			found = append(found, Lock{(float64(from) + share) / float64(count), rising, h(from) + share*(h(to)-h(from))})
		}
		from = to
	}
	mirrored := slices.Clone(found[1:])
	found = append(found, Lock{0.5, !found[len(found)-1].Stable, h(count / 2)})
	for _, lock := range slices.Backward(mirrored) {
		found = append(found, Lock{1 - lock.Lag, lock.Stable, lock.Speedup})
	}
	return found
}
