package prove

import (
	"context"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/algebra"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// terms is the budget of one piece of algebra, about a tenth of a second.
const terms = 200_000

// Sign is what is proven of an expression, as a set of facts. So s & t is what is proven of two expressions alike.
type Sign uint8

// Negative and Zero both imply NotPositive.
const (
	Unproven    Sign = 0
	NotPositive Sign = 1
	Negative         = NotPositive | 2
	Zero             = NotPositive | 4
	// Vacuous is what is proven of no expressions at all.
	Vacuous = Negative | Zero
)

// Algebra proves signs over a region after rewriting exactly. Its results hold where the expressions are defined.
type Algebra struct {
	Graph   *enclose.Graph
	Region  interval.Box
	Anchors [][]float64
	// Everywhere includes the surfaces on which a comparison of the inputs switches. Without it they may be left out.
	Everywhere bool
}

// IsZero reports whether f is proven to be 0, except perhaps on surfaces where it switches.
func IsZero(g *enclose.Graph, f *expr.Node) bool {
	return algebra.EachCase(g, terms, false, func(r *algebra.Ring) bool { return r.Of(f)[0].IsZero() })
}

// Sign returns what is proven of f, with the given number of operations for each case.
func (a Algebra) Sign(ctx context.Context, f *expr.Node, operations int) Sign {
	return a.Ratio(ctx, f, expr.Number(1), operations)
}

// Ratio returns what is proven of f / g. Negative means that f and g have opposite signs and vanish together.
func (a Algebra) Ratio(ctx context.Context, f, g *expr.Node, operations int) Sign {
	all := Vacuous
	finished := algebra.EachCase(a.Graph, terms, a.Everywhere, func(r *algebra.Ring) bool {
		all &= a.inCase(ctx, r, f, g, operations)
		return all != Unproven
	})
	if !finished {
		return Unproven
	}
	return all
}

func (a Algebra) inCase(ctx context.Context, r *algebra.Ring, f, g *expr.Node, operations int) Sign {
	both := r.Of(f, g)
	if both[0].IsZero() || both[1].IsZero() {
		return Zero
	}
	s, strict := r.Sign(r.Div(both[0], both[1]))
	claim := Claim{Graph: a.Graph, F: s, Where: r.Conditions(), Anchors: a.Anchors}
	if !claim.Search(ctx, a.Region, -operations).Proven {
		return Unproven
	}
	const strictOperations = 20_000 // a strict sign is plain at once, or else not there
	claim.Strict = true
	if strict && claim.Search(ctx, a.Region, -strictOperations).Proven {
		return Negative
	}
	return NotPositive
}
