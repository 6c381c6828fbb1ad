// Package algebra rewrites scalar expressions exactly, as ratios of polynomials with rational coefficients.
//
// Interval arithmetic cannot see that terms cancel, so it can never show that a rate is 0 along a curve, or at an
// equilibrium that is not a float. Algebra can. The unknowns of the polynomials are atoms: the inputs, and the values of
// functions such as exp and atan. Atoms are treated as independent, so an identity found here is true, though a true
// one may be missed.
package algebra

import (
	"maps"
	"math/big"
	"slices"
	"strings"
)

// monomial holds the power of atom i in byte i, with no zeros at the end. The order of strings is then the
// lexicographic order of monomials, which multiplication preserves.
type monomial string

// polynomial maps monomials to coefficients other than 0. Neither is changed once the polynomial is built.
type polynomial map[monomial]*big.Rat

// tooLarge is the panic that abandons a calculation when it outgrows its budget, or meets what algebra cannot express.
type tooLarge struct{}

func (m monomial) times(n monomial) monomial {
	if len(m) < len(n) {
		m, n = n, m
	}
	product := []byte(m)
	for i := range len(n) {
		product[i] += n[i]
		if product[i] < n[i] {
			panic(tooLarge{})
		}
	}
	return monomial(product)
}

func (m monomial) over(n monomial) (quotient monomial, divides bool) {
	if len(m) < len(n) {
		return "", false
	}
	q := []byte(m)
	for i := range len(n) {
		if q[i] < n[i] {
			return "", false
		}
		q[i] -= n[i]
	}
	return monomial(strings.TrimRight(string(q), "\x00")), true
}

func power(atom int, n byte) monomial { return monomial(append(make([]byte, atom), n)) }

func constant(c *big.Rat) polynomial {
	if c.Sign() == 0 {
		return polynomial{}
	}
	return polynomial{"": c}
}

func whole(n int64) *big.Rat { return big.NewRat(n, 1) }

func (p polynomial) monomials() []monomial { return slices.Sorted(maps.Keys(p)) }

// lead returns the greatest monomial of a polynomial other than 0.
func (p polynomial) lead() (m monomial) {
	for n := range p {
		m = max(m, n)
	}
	return m
}

// common returns the greatest monomial that divides every term.
func (p polynomial) common() monomial {
	least := []byte(p.lead())
	for m := range p {
		least = least[:min(len(least), len(m))]
		for i := range least {
			least[i] = min(least[i], m[i])
		}
	}
	return monomial(strings.TrimRight(string(least), "\x00"))
}

func (p polynomial) equal(q polynomial) bool {
	return maps.EqualFunc(p, q, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
}

// Budget is the number of products of terms that may still be formed.
type Budget int

// addProduct adds c m q to p, which is still being built.
func (b *Budget) addProduct(p polynomial, c *big.Rat, m monomial, q polynomial) {
	*b -= Budget(len(q) * (1 + c.Num().BitLen()/256 + c.Denom().BitLen()/256))
	if *b < 0 {
		panic(tooLarge{})
	}
	for n, d := range q {
		at, term := m.times(n), new(big.Rat).Mul(c, d)
		if old, ok := p[at]; ok {
			term.Add(term, old)
		}
		p[at] = term
		if term.Sign() == 0 {
			delete(p, at)
		}
	}
}

func (b *Budget) product(p, q polynomial) polynomial {
	result := polynomial{}
	for m, c := range p {
		b.addProduct(result, c, m, q)
	}
	return result
}

// quotient returns p / q if q, which is not 0, divides p.
func (b *Budget) quotient(p, q polynomial) (polynomial, bool) {
	result, rest, lead := polynomial{}, maps.Clone(p), q.lead()
	for len(rest) > 0 {
		top := rest.lead()
		m, divides := top.over(lead)
		if !divides {
			return nil, false
		}
		*b -= Budget(len(rest) / 32)
		result[m] = new(big.Rat).Quo(rest[top], q[lead])
		b.addProduct(rest, new(big.Rat).Neg(result[m]), m, q)
	}
	return result, true
}

// isSquare reports whether p, which is not 0, is its leading coefficient times the square of a polynomial.
func (b *Budget) isSquare(p polynomial) bool {
	lead := p.lead()
	half := []byte(lead)
	for i := range half {
		if half[i]%2 != 0 {
			return false
		}
		half[i] /= 2
	}
	// Long extraction of the root, keeping rest = p/p[lead] - root^2.
	root, rest := polynomial{monomial(half): whole(1)}, polynomial{}
	b.addProduct(rest, new(big.Rat).Inv(p[lead]), "", p)
	delete(rest, lead)
	for len(rest) > 0 {
		top := rest.lead()
		m, divides := top.over(monomial(half))
		if !divides || len(root) > len(p) {
			return false
		}
		c := new(big.Rat).Quo(rest[top], whole(2))
		b.addProduct(rest, new(big.Rat).Neg(rest[top]), m, root)
		b.addProduct(rest, new(big.Rat).Neg(c), m, polynomial{m: c})
		root[m] = c
	}
	return true
}
