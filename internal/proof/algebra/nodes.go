package algebra

import (
	"math/big"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Conditions returns the expressions that are positive in this case.
func (r *Ring) Conditions() []*expr.Node {
	var nodes []*expr.Node
	for i, f := range r.switches {
		if sign := r.signs[i][0]; sign != 0 {
			nodes = append(nodes, r.Node(r.mul(number(int64(sign)), f)))
			continue
		}
		tiny := r.graph.Constant(interval.Point(1e-300))
		nodes = append(nodes, expr.Add(tiny, r.Node(f)), expr.Sub(tiny, r.Node(f)))
	}
	return nodes
}

// Node returns f as an expression of the graph.
func (r *Ring) Node(f Fraction) *expr.Node {
	n := r.polynomialNode(f.numerator)
	for i, factor := range r.factors {
		n = expr.Div(n, r.powerNode(r.polynomialNode(factor), f.denominator[i]))
	}
	return n
}

// Sign returns an expression s such that f is s times something that is never negative. It leaves out squares, whose
// sign intervals cannot see once they are multiplied out. If no square with a zero is left out, strict is true.
func (r *Ring) Sign(f Fraction) (s *expr.Node, strict bool) {
	if f.IsZero() {
		return expr.Number(0), true
	}
	common := f.numerator.common()
	rest, _ := r.quotient(f.numerator, polynomial{common: whole(1)})
	strict = len(rest) == 1 || !r.isSquare(rest)
	if !strict {
		rest = constant(rest[rest.lead()])
	}
	s = expr.Mul(r.monomialNode(r.withoutExponentials(common)), r.polynomialNode(rest))
	for i, factor := range r.factors {
		// A denominator is not 0, so multiplying by it gives the same sign as dividing.
		if f.denominator[i]%2 == 1 && (len(factor) > 1 || r.withoutExponentials(factor.lead()) != "") {
			s = expr.Mul(s, r.polynomialNode(factor))
		}
	}
	return s, strict
}

// withoutExponentials drops the atoms that are always positive, whose enclosures may underflow to 0.
func (r *Ring) withoutExponentials(m monomial) (kept monomial) {
	for i, n := range []byte(m) {
		if n > 0 && r.atoms[i].function != "exp" {
			kept = kept.times(power(i, n))
		}
	}
	return kept
}

func (r *Ring) polynomialNode(p polynomial) *expr.Node {
	sum := expr.Number(0)
	for _, m := range p.monomials() {
		sum = expr.Add(sum, expr.Mul(r.graph.Constant(enclosure(p[m])), r.monomialNode(m)))
	}
	return sum
}

func (r *Ring) monomialNode(m monomial) *expr.Node {
	product := expr.Number(1)
	for i, n := range []byte(m) {
		product = expr.Mul(product, r.powerNode(r.atoms[i].node, int(n)))
	}
	return product
}

func (r *Ring) powerNode(x *expr.Node, n int) *expr.Node {
	return expr.Apply("pow", x, r.graph.Constant(interval.Point(float64(n))))
}

func enclosure(c *big.Rat) interval.Interval {
	x, exact := c.Float64()
	if exact {
		return interval.Point(x)
	}
	return interval.Add(interval.Point(x), interval.New(-0x1p-1074, 0x1p-1074))
}
