package algebra

import (
	"maps"
	"math/big"
	"slices"
)

// Fraction is a polynomial over a product of powers of its Ring's factors. Keeping the denominator in factors lets
// sums and cancellation do without greatest common divisors.
type Fraction struct {
	top    polynomial
	bottom map[int]int // the power of each factor
}

// IsZero reports whether f is 0 wherever it is defined.
func (f Fraction) IsZero() bool { return len(f.top) == 0 }

// rational returns the value of f if it is a constant.
func (f Fraction) rational() (*big.Rat, bool) {
	if f.IsZero() {
		return new(big.Rat), true
	}
	c, ok := f.top[""]
	return c, ok && len(f.top) == 1 && len(f.bottom) == 0
}

func number(n int64) Fraction { return Fraction{top: constant(whole(n))} }

// field does arithmetic on fractions.
type field struct {
	*Budget
	factors []polynomial // each has the leading coefficient 1
}

// over returns the numerator that f has when it is written over a multiple of its denominator.
func (k *field) over(f Fraction, bottom map[int]int) polynomial {
	top := f.top
	for _, i := range slices.Sorted(maps.Keys(bottom)) {
		for range bottom[i] - f.bottom[i] {
			top = k.product(top, k.factors[i])
		}
	}
	return top
}

// reduced cancels what it can.
func (k *field) reduced(top polynomial, bottom map[int]int) Fraction {
	for _, i := range slices.Sorted(maps.Keys(bottom)) {
		var times int
		top, times = k.divideOut(top, k.factors[i], bottom[i])
		bottom[i] -= times
		if bottom[i] == 0 {
			delete(bottom, i)
		}
	}
	return Fraction{top, bottom}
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
	bottom := map[int]int{}
	maps.Copy(bottom, f.bottom)
	for i, n := range g.bottom {
		bottom[i] = max(bottom[i], n)
	}
	top := polynomial{}
	maps.Copy(top, k.over(f, bottom))
	*k.Budget -= Budget(len(top) / 16)
	k.addProduct(top, whole(c), "", k.over(g, bottom))
	return k.reduced(top, bottom)
}

func (k *field) add(f, g Fraction) Fraction { return k.combine(f, 1, g) }
func (k *field) sub(f, g Fraction) Fraction { return k.combine(f, -1, g) }
func (k *field) neg(f Fraction) Fraction    { return k.combine(number(0), -1, f) }
func (k *field) div(f, g Fraction) Fraction { return k.mul(f, k.inverse(g)) }

func (k *field) mul(f, g Fraction) Fraction {
	bottom := map[int]int{}
	maps.Copy(bottom, f.bottom)
	for i, n := range g.bottom {
		bottom[i] += n
	}
	return k.reduced(k.product(f.top, g.top), bottom)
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
	for atom, n := range []byte(f.top.common()) {
		if single := (polynomial{power(atom, 1): whole(1)}); n > 0 && !slices.ContainsFunc(k.factors, single.equal) {
			k.factors = append(k.factors, single)
		}
	}
	rest, bottom := f.top, map[int]int{}
	for i, factor := range k.factors {
		var times int
		rest, times = k.divideOut(rest, factor, 255)
		if times > 0 {
			bottom[i] = times
		}
	}
	scale := constant(new(big.Rat).Inv(rest[rest.lead()]))
	if rest.lead() != "" {
		bottom[len(k.factors)] = 1
		k.factors = append(k.factors, k.product(scale, rest))
	}
	return Fraction{k.over(Fraction{top: scale}, f.bottom), bottom}
}

// ratio returns c if f = c g for a constant c, where g is not 0.
func (k *field) ratio(f, g Fraction) (*big.Rat, bool) {
	lead := g.top.lead()
	if len(f.top) != len(g.top) || f.top[lead] == nil || !maps.Equal(f.bottom, g.bottom) {
		return nil, false
	}
	c := new(big.Rat).Quo(f.top[lead], g.top[lead])
	return c, f.top.equal(k.product(constant(c), g.top))
}
