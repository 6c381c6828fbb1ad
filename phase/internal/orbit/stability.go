package orbit

import (
	"math"
	"math/cmplx"

	"github.com/dynsim/dynsim/phase/internal/cyclic"
)

// Type is the nature of a bifurcation of cycles.
type Type string

// The types of bifurcation.
const (
	Fold           Type = "fold of cycles"
	PeriodDoubling Type = "period doubling"
	Torus          Type = "torus"
	BranchPoint    Type = "branch of cycles"
	Homoclinic     Type = "homoclinic"
	SNIC           Type = "snic"
)

// neutral is how far from the unit circle a multiplier cannot be told from it, and critical how far one may be at a
// bifurcation, since along a canard it changes a million times faster than the cycle.
const neutral, critical = 1e-6, 1e-2

// An index tells cycles apart that have a bifurcation between them: by the number of multipliers outside the unit
// circle, and by whether an odd number of those lie on each half of the real axis.
type index struct {
	unstable           int
	positive, negative bool
}

func (c *cycle) index() (of index) {
	for _, mu := range c.multipliers {
		if cmplx.Abs(mu) <= 1 {
			break
		}
		of.unstable++
		if real(mu) > 0 { // a complex pair cancels
			of.positive = !of.positive
		} else {
			of.negative = !of.negative
		}
	}
	return of
}

// growth returns the logarithm of the modulus of a multiplier, by rank.
func (c *cycle) growth(rank int) float64 {
	if rank >= len(c.multipliers) {
		return -cyclic.LargestExponent
	}
	return max(math.Log(cmplx.Abs(c.multipliers[rank])), -cyclic.LargestExponent)
}

// neutral reports whether a multiplier cannot be told from 1.
func (c *cycle) neutral() bool {
	const margin = 10 // as the trivial multiplier beside it costs a digit
	return c.fromOne() < margin*neutral
}

// fromOne returns the distance of the nearest multiplier from 1, which is infinite if there is none.
func (c *cycle) fromOne() float64 {
	least := math.Inf(1)
	for _, mu := range c.multipliers {
		least = min(least, cmplx.Abs(mu-1))
	}
	return least
}

// kindOf returns the bifurcation that a multiplier makes if it crosses the unit circle.
func kindOf(mu complex128) Type {
	const onAxis = 1e-4 // rounding splits a double multiplier by this much
	switch {
	case math.Abs(imag(mu)) > onAxis*math.Abs(real(mu)):
		return Torus
	case real(mu) < 0:
		return PeriodDoubling
	}
	return Fold
}

// excess returns by how much the real multiplier nearest to 1 exceeds that. It is infinite if there is none.
func (c *cycle) excess() float64 {
	least := math.Inf(1)
	for _, mu := range c.multipliers {
		if kindOf(mu) == Fold && math.Abs(real(mu)-1) < math.Abs(least) {
			least = real(mu) - 1
		}
	}
	return least
}

// leastGrowth returns that of the multiplier of a kind which is nearest to the unit circle, or NaN.
func (c *cycle) leastGrowth(kind Type) float64 {
	least := math.NaN()
	for rank, mu := range c.multipliers {
		if growth := c.growth(rank); kindOf(mu) == kind && !(math.Abs(growth) >= math.Abs(least)) {
			least = growth
		}
	}
	return least
}
