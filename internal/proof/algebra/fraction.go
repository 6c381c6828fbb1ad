package algebra

import (
	"maps"
	"math"
	"math/big"
	"slices"
)

// Fraction is a polynomial over a product of powers of its Ring's factors. Keeping the denominator in factors lets
// sums and cancellation do without greatest common divisors.
type Fraction struct {
	numerator   polynomial
	denominator map[int]int // the power of each factor
}

// IsZero reports whether f is 0 wherever it is defined.
func (f Fraction) IsZero() bool { return len(f.numerator) == 0 }

// rational returns the value of f if it is a constant.
func (f Fraction) rational() (*big.Rat, bool) {
	if f.IsZero() {
		return new(big.Rat), true
	}
	c, ok := f.numerator[""]
	return c, ok && len(f.numerator) == 1 && len(f.denominator) == 0
}

func number(n int64) Fraction { return Fraction{numerator: constant(whole(n))} }

// field does arithmetic on fractions.
type field struct {
	*Budget
	factors []polynomial // each has the leading coefficient 1
}

// over returns the numerator that f has when it is written over a multiple of its denominator.
func (k *field) over(f Fraction, denominator map[int]int) polynomial {
	numerator := f.numerator
	for _, i := range slices.Sorted(maps.Keys(denominator)) {
		for range denominator[i] - f.denominator[i] {
			numerator = k.product(numerator, k.factors[i])
		}
	}
	return numerator
}

// reduced cancels what it can.
func (k *field) reduced(numerator polynomial, denominator map[int]int) Fraction {
	for _, i := range slices.Sorted(maps.Keys(denominator)) {
		var times int
		numerator, times = k.divideOut(numerator, k.factors[i], denominator[i])
		denominator[i] -= times
		if denominator[i] == 0 {
			delete(denominator, i)
		}
	}
	return Fraction{numerator, denominator}
}

// divideOut divides p by factor as often as it can, up to a limit.
func (k *field) divideOut(p, factor polynomial, limit int) (rest polynomial, times int) {
	for ; times < limit; times++ {
		q, divides := k.quotient(p, factor)
		if !divides {
			break
		}
		p = q
	}
	return p, times
}

// combine returns f + c g.
func (k *field) combine(f Fraction, c int64, g Fraction) Fraction {
	denominator := map[int]int{}
	maps.Copy(denominator, f.denominator)
	for i, n := range g.denominator {
		denominator[i] = max(denominator[i], n)
	}
	numerator := polynomial{}
	maps.Copy(numerator, k.over(f, denominator))
	*k.Budget -= Budget(len(numerator) / 16)
	k.addProduct(numerator, whole(c), "", k.over(g, denominator))
	return k.reduced(numerator, denominator)
}

func (k *field) add(f, g Fraction) Fraction { return k.combine(f, 1, g) }
func (k *field) sub(f, g Fraction) Fraction { return k.combine(f, -1, g) }

// Div returns f / g, for a g that is not 0.
func (k *field) Div(f, g Fraction) Fraction { return k.mul(f, k.inverse(g)) }

func (k *field) mul(f, g Fraction) Fraction {
	denominator := map[int]int{}
	maps.Copy(denominator, f.denominator)
	for i, n := range g.denominator {
		denominator[i] += n
	}
	return k.reduced(k.product(f.numerator, g.numerator), denominator)
}

func (k *field) pow(f Fraction, n int) Fraction {
	if n < 0 {
		f, n = k.inverse(f), -n
	}
	result := number(1)
	for range n {
		result = k.mul(result, f)
	}
	return result
}

// inverse splits the numerator of f into atoms, known factors and at most one new factor.
func (k *field) inverse(f Fraction) Fraction {
	if f.IsZero() {
		panic(tooLarge{})
	}
	for atom, n := range []byte(f.numerator.common()) {
		if single := (polynomial{power(atom, 1): whole(1)}); n > 0 && !slices.ContainsFunc(k.factors, single.equal) {
			k.factors = append(k.factors, single)
		}
	}
	rest, denominator := f.numerator, map[int]int{}
	for i, factor := range k.factors {
		var times int
		rest, times = k.divideOut(rest, factor, math.MaxUint8)
		if times > 0 {
			denominator[i] = times
		}
	}
	scale := constant(new(big.Rat).Inv(rest[rest.lead()]))
	if rest.lead() != "" {
		denominator[len(k.factors)] = 1
		k.factors = append(k.factors, k.product(scale, rest))
	}
	return Fraction{k.over(Fraction{numerator: scale}, f.denominator), denominator}
}

// ratio returns c if f = c g for a constant c, where g is not 0.
func (k *field) ratio(f, g Fraction) (*big.Rat, bool) {
	lead := g.numerator.lead()
	if len(f.numerator) != len(g.numerator) || f.numerator[lead] == nil || !maps.Equal(f.denominator, g.denominator) {
		return nil, false
	}
	c := new(big.Rat).Quo(f.numerator[lead], g.numerator[lead])
	return c, f.numerator.equal(k.product(constant(c), g.numerator))
}
