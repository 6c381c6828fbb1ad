package cohengrossberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/prove"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Theorems implements [model.Provable]. The energy has the rate -sum(a d' (b - c @ d)^2). The hypotheses on the
// functions are proven for one typical unit, over the region of x or else the whole line, so size costs nothing.
func (Family) Theorems(sys *model.System) []model.Theorem {
	x := sys.States[slices.IndexFunc(sys.States, func(s model.State) bool { return s.Name == "x" })]
	roots := []*expr.Node{sys.Lookup("amplification"), sys.Lookup("drive"), sys.Lookup("signal")}
	if integral := sys.Lookup("integral"); integral != nil {
		roots = append(roots, integral)
	}
	roots = enclose.AsWritten(sys, roots...)
	graph, f := enclose.Typical(sys, roots...)
	u := unit{graph: graph, region: make(interval.Box, len(sys.States))}
	for i, state := range sys.States {
		if u.region[i] = interval.Entire(); state.Region != nil {
			u.region[i] = interval.New(state.Region.Min, state.Region.Max)
		}
	}
	own := model.Hypothesis{Claim: "b, d and B are continuous functions of each unit's own x", Holds: len(sys.States) == 1 && elementwise(x.Var, roots[1:])}
	own.Holds = own.Holds && u.continuous(f[1:])
	slopes := graph.Along(slices.Repeat([]*expr.Node{expr.Number(1)}, len(sys.States)), f...)
	integral := model.Hypothesis{Claim: "B(u) is an integral of b(u) d'(u)", Detail: "there is no B; add it under equations"}
	if len(f) > 3 {
		if integral.Holds = prove.IsZero(graph, expr.Sub(slopes[3], expr.Mul(f[1], slopes[2]))); integral.Holds {
			integral.Detail = "by exact algebra"
		} else {
			integral.Detail = "algebra does not show it"
		}
	}
	t := model.Theorem{Name: "the Cohen-Grossberg theorem", Conclusion: model.EnergyFalls, Hypotheses: []model.Hypothesis{
		family.IsSymmetric(sys, "c", 0), own, u.notNegative("a(u) is never negative", f[0]), u.notNegative("d(u) never decreases", slopes[2]), integral,
	}}
	if t.Holds() && u.positive(f[0]) && u.positive(slopes[2]) {
		t.Conclusion = model.EnergyFallsStrictly
	}
	return []model.Theorem{t}
}

// elementwise reports whether each element of the roots depends on no element of x but its own.
func elementwise(x *expr.Node, roots []*expr.Node) bool {
	for n := range expr.Dependents(roots, x) {
		if n != x && (n.Op != expr.OpApply || !n.Shape.Equal(x.Shape)) {
			return false
		}
	}
	return true
}

// A unit proves things of one typical element of the functions.
type unit struct {
	graph  *enclose.Graph
	region interval.Box
}

const operations = 1_000_000

func (u unit) continuous(f []*expr.Node) bool {
	return u.graph.Tape(f).Over(u.region).Group(0).Flaws()&(interval.Jump|interval.Gap) == 0
}

func (u unit) positive(f *expr.Node) bool {
	return prove.Claim{Graph: u.graph, F: expr.Neg(f), Strict: true}.Search(context.Background(), u.region, -operations).Proven
}

func (u unit) notNegative(claim string, f *expr.Node) model.Hypothesis {
	ctx, h := context.Background(), model.Hypothesis{Claim: claim}
	out := prove.Claim{Graph: u.graph, F: expr.Neg(f)}.Search(ctx, u.region, -operations)
	switch {
	case out.Witness != nil:
		h.Detail = fmt.Sprintf("it fails at u = %.4g", out.Witness[0])
	case out.Proven || prove.Algebra{Graph: u.graph, Region: u.region, Everywhere: true}.Sign(ctx, expr.Neg(f), operations) != prove.Unproven:
		h.Holds = true
	case !u.region.Bounded():
		h.Detail = "it is not shown for every u; give x a region"
	default:
		h.Detail = fmt.Sprintf("it is not shown near u = %.4g", out.Worst[0].Mid())
	}
	return h
}
