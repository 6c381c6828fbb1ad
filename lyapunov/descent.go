package lyapunov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/prove"
	"github.com/dynsim/dynsim/model"
)

// Budgets of the searches, in operations.
const (
	algebraOperations = 100_000    // for one state's term
	rateOperations    = 3_000_000  // for the whole rate, once its terms have cancelled
	searchOperations  = 20_000_000 // for branch and bound
)

// descent tries each way to a verdict, the cheap and the general first.
func (s *study) descent(ctx context.Context) (*Descent, error) {
	for _, t := range s.Theorems {
		if t.Conclusion != model.Contracts && t.Holds() {
			s.falls, s.strictly = t.Conclusion == model.EnergyFallsStrictly, t.Conclusion == model.EnergyFallsStrictly
			return &Descent{Verdict: Proven, Reason: strings.TrimSuffix("by "+t.Name+", "+t.Scope, ", ")}, nil
		}
	}
	if s.sys.Energy.DependsOn(s.sys.Time) {
		return nil, expr.Errorf(cmp.Or(s.sys.Spec, &model.Spec{}).Energy.Pos, "the energy depends on t; Lyapunov's direct method here needs a function of the state alone")
	}
	energyFlaws, rateFlaws, where := s.flaws()
	continuous := energyFlaws&discontinuous == 0 && rateFlaws&interval.Gap == 0
	// A run can slide along a jump of the rates, and the energy can then rise along a kink though it falls on each side.
	s.jumps = rateFlaws&interval.Jump != 0
	sliding := energyFlaws&interval.Kink != 0 && s.jumps
	d := s.byStructure(ctx, sliding)
	if d == nil || !continuous {
		falsifier, err := newFalsifier(s.sys, s.box)
		if err != nil {
			return nil, err
		}
		if found := falsifier.search(ctx, statesOf(s.points())); found != nil {
			return violation(found), nil
		}
		if d == nil {
			d = s.bySearch(ctx, falsifier)
		}
	}
	switch {
	case d.Verdict != Proven:
	case !continuous:
		d = &Descent{Verdict: Unproven, Bound: math.Inf(1), Reason: "the rate is never positive where it exists, but the energy may jump, or it or the rates be undefined" + where}
	case sliding && d.Reason != gradientFlow:
		d = &Descent{Verdict: Unproven, Bound: math.Inf(1), Reason: "the rate is never positive where it exists, but runs may slide along a kink of the energy"}
	}
	s.falls = d.Verdict == Proven
	s.strictly = s.strictly && s.falls && !s.jumps
	return d, nil
}

func violation(c *Counterexample) *Descent {
	reason := "the rate is positive in interval arithmetic"
	if !c.Proven {
		reason = "the rate is positive in floating point; interval arithmetic does not apply"
	}
	return &Descent{Verdict: Violated, Reason: reason, Counterexample: c, Bound: math.Inf(1)}
}

// flaws returns how the energy and the rates may fail to be smooth in the region, and a place where they may be
// undefined. Splitting clears the false alarms of a large box.
func (s *study) flaws() (energy, rates interval.Flaws, where string) {
	if s.energy == nil {
		roots := enclose.AsWritten(s.sys, s.sys.Energy, expr.Flatten(s.sys.Rates()...))
		ranges := expr.Enclose(enclose.ByState(s.sys, s.box), roots...)
		return ranges[0].Flaws(), ranges[1].Flaws(), ""
	}
	const maxSplits = 2000
	tape, scale := s.graph.Tape([]*expr.Node{s.energy}, s.graph.Rates), s.box.Widths()
	for pending, splits := []interval.Box{s.box}, 0; len(pending) > 0; pending = pending[1:] {
		e, r := tape.Over(pending[0]).Group(0).Flaws(), tape.Group(1).Flaws()
		if e&discontinuous != 0 || r&interval.Gap != 0 {
			axis, size := pending[0].Widest(scale)
			if lower, upper, ok := pending[0].Split(axis); ok && splits < maxSplits && size > smallestCell {
				pending, splits = append(pending, lower, upper), splits+1
				continue
			}
			where = fmt.Sprintf(" near %.3f", pending[0].Mid())
		}
		energy, rates = energy|e, rates|r
	}
	return energy, rates, where
}

const gradientFlow = "the system is a gradient flow of the energy"

// byStructure looks for a proof that works on whole arrays, and so at any size.
func (s *study) byStructure(ctx context.Context, sliding bool) *Descent {
	roots := enclose.AsWritten(s.sys, append(s.sys.Rates(), s.sys.Energy)...)
	n := len(s.sys.States)
	energy, roots := roots[n], roots[:n]
	if !hasGradient(energy) {
		return nil
	}
	roots = merged(append(roots, expr.Gradients(energy, s.sys.Vars()...)...))
	if slices.EqualFunc(roots[:n], roots[n:], s.opposed) {
		s.strictly = true
		return &Descent{Verdict: Proven, Reason: gradientFlow}
	}
	if sliding {
		return nil
	}
	graph, elements := enclose.Typical(s.sys, roots...)
	a := prove.Algebra{Graph: graph, Region: enclose.Ranges(s.sys, s.box), Everywhere: s.jumps}
	if d := s.termByTerm(ctx, a, elements[n:], elements[:n]); d != nil {
		return d
	}
	if slices.ContainsFunc(s.sys.Vars(), func(v *expr.Node) bool { return !v.Shape.Equal(s.sys.States[0].Var.Shape) }) {
		return nil
	}
	return afterCancelling(a.Sign(ctx, enclose.Dot(elements[n:], elements[:n]), algebraOperations))
}

// merged makes equal parts of the graphs one node. Unlike package expr, it compares constants by their values.
func merged(roots []*expr.Node) []*expr.Node {
	var constants []*expr.Node
	return expr.Rewrite(roots, func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.OpConst || len(n.Data) == 1 {
			return n
		}
		for _, c := range constants {
			if c.Shape.Equal(n.Shape) && slices.Equal(c.Data, n.Data) {
				return c
			}
		}
		constants = append(constants, n)
		return n
	})
}

// opposed reports whether a rate is a gradient times constants that are all negative.
func (s *study) opposed(rate, gradient *expr.Node) bool {
	rate, rateSign := s.withoutFactors(rate)
	gradient, gradientSign := s.withoutFactors(gradient)
	return rate == gradient && rateSign*gradientSign < 0
}

// withoutFactors strips constant factors from n, and returns their sign. It is 0 unless all elements agree.
func (s *study) withoutFactors(n *expr.Node) (rest *expr.Node, sign float64) {
	switch {
	case n.Is("neg"):
		rest, sign = s.withoutFactors(n.Args[0])
		return rest, -sign
	case n.Is("mul") || n.Is("div"):
		for i, factor := range n.Args {
			if n.Is("div") && i == 0 || factor.DependsOn(s.sys.Vars()...) {
				continue
			}
			rest, sign = s.withoutFactors(n.Args[1-i])
			values := expr.Enclose(nil, factor)[0].Range()
			if !values.Defined() || values.Contains(0) {
				return rest, 0
			}
			return rest, sign * math.Copysign(1, values.Lo)
		}
	}
	return n, 1
}

// termByTerm proves that each component of the gradient is a multiple, never positive, of the rate of its own
// coordinate. That is the structure of every energy of Hopfield's kind.
func (s *study) termByTerm(ctx context.Context, a prove.Algebra, gradient, rates []*expr.Node) *Descent {
	all := prove.Vacuous
	for i := range rates {
		if all &= a.Ratio(ctx, gradient[i], rates[i], algebraOperations); all == prove.Unproven {
			return nil
		}
	}
	s.strictly = all == prove.Negative
	return &Descent{Verdict: Proven, Conserved: all == prove.Zero, Reason: "by exact algebra, no state's own motion raises the energy"}
}

func afterCancelling(sign prove.Sign) *Descent {
	switch sign {
	case prove.Unproven:
		return nil
	case prove.Zero:
		return &Descent{Verdict: Proven, Conserved: true, Reason: "by exact algebra, the rate is 0"}
	}
	return &Descent{Verdict: Proven, Reason: "by exact algebra and interval bounds"}
}

// bySearch works on the equations written out in scalars: by algebra, and then by branch and bound.
func (s *study) bySearch(ctx context.Context, c *falsifier) *Descent {
	if s.energy == nil {
		return &Descent{Verdict: Unproven, Bound: math.Inf(1), Reason: "only samples were tried, as " + s.whyNot.Error()}
	}
	anchors := statesOf(s.points())
	a := prove.Algebra{Graph: s.graph, Region: s.box, Anchors: anchors, Everywhere: s.jumps}
	if d := s.termByTerm(ctx, a, s.graph.Jacobian(s.energy), s.graph.Rates); d != nil {
		return d
	}
	if d := afterCancelling(a.Sign(ctx, s.rate, rateOperations)); d != nil {
		return d
	}
	out := prove.Claim{Graph: s.graph, F: s.rate, Anchors: anchors}.Search(ctx, s.box, cmp.Or(s.Boxes, -searchOperations))
	d := &Descent{Verdict: Proven, Reason: "by branch and bound"}
	switch {
	case out.Witness != nil:
		d = &Descent{Verdict: Unproven, Bound: math.Inf(1), Reason: fmt.Sprintf("the sign of the rate is undecided near %.4g", out.Witness)}
		if found := c.near(ctx, out.Witness); found != nil {
			d = violation(found)
		}
	case !out.Proven:
		d = &Descent{Verdict: Unproven, Bound: out.Bound, Reason: fmt.Sprintf("the sign of the rate is undecided near %.4g", out.Worst.Mid())}
	}
	d.Boxes = out.Boxes
	return d
}
