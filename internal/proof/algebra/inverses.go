package algebra

import "github.com/dynsim/dynsim/expr"

// cancelInverse rewrites a function of a that undoes an activation, as the integral terms of textbook energies do.
func (r *Ring) cancelInverse(function string, a Fraction) (Fraction, bool) {
	one := number(1)
	for _, inner := range r.atoms {
		if inner.function == "" {
			continue
		}
		y, x := r.atom(inner), inner.args[0]
		switch pair := function + " " + inner.function; {
		case pair == "log sigmoid":
			if f, ok := r.logOfOdds(a, y, r.sub(one, y), x); ok {
				return f, true
			}
		case pair == "log tanh":
			if f, ok := r.logOfOdds(a, r.add(one, y), r.sub(one, y), r.add(x, x)); ok {
				return f, true
			}
		case pair == "atanh tanh" && r.sub(a, y).IsZero():
			return x, true
		}
	}
	return Fraction{}, false
}

// logOfOdds rewrites log(a) if a is p/q or a multiple of p, given that log(p/q) = z.
func (r *Ring) logOfOdds(a, p, q, z Fraction) (Fraction, bool) {
	if c, ok := r.ratio(a, p); ok {
		q = r.mul(Fraction{numerator: constant(c)}, q)
		return r.add(z, r.atom(atom{expr.Apply("log", r.Node(q)), "log", []Fraction{q, q}})), true
	}
	return z, r.sub(r.mul(a, q), p).IsZero()
}
