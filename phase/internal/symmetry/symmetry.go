// Package symmetry finds the signed permutations of the state that leave a system's equations as they are.
//
// It searches by individualisation and refinement (McKay and Piperno, Practical graph isomorphism II, 2014), where the
// rates themselves do the refining: elements that a symmetry exchanges have equal rates wherever they have equal
// values. So it needs no graph of the connections, and does not depend on how the equations are written.
package symmetry

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Trivial returns the group of a system of n elements that has no symmetry.
func Trivial(n int) *Group { return &Group{ranges: make(Pattern, n)} }

// Find returns the symmetries of the box from low to high. They are tested at random states, and beside the given ones.
func Find(rate Rate, low, high []float64, states [][]float64) *Group {
	const randomStates = 4
	n, random := len(low), rand.New(rand.NewPCG(1, 1))
	g := &Group{rate: rate, ranges: make(Pattern, n), sizes: make([]float64, n)}
	var distinct []float64
	for i, end := range low {
		if end != -high[i] {
			if !slices.Contains(distinct, end) {
				distinct = append(distinct, end)
			}
			g.ranges[i] = 1 + slices.Index(distinct, end)
		}
	}
	for k := range randomStates + len(states) {
		x, rates := make([]float64, n), make([]float64, n)
		for i := range x {
			if x[i] = low[i] + random.Float64()*(high[i]-low[i]); k >= randomStates {
				x[i] = small*x[i] + (1-small)*states[k-randomStates][i]
			}
		}
		rate(rates, x, len(g.witnesses))
		if !finite.All(rates) {
			continue
		}
		g.witnesses, g.rates = append(g.witnesses, x), append(g.rates, rates)
		for i, r := range rates {
			g.sizes[i] = max(g.sizes[i], math.Abs(r))
		}
	}
	if len(g.witnesses) < 2 {
		return Trivial(n)
	}
	g.typical = g.ranges.project(states)
	g.Generators, g.order = g.automorphisms(g.ranges)
	return g
}

// Isotropy returns the subspace that is fixed by all the symmetries that fix the given vectors to within a tolerance,
// and the number of images that the vectors have.
func (g *Group) Isotropy(tolerance float64, vectors ...[]float64) (subspace Pattern, images float64) {
	if len(g.Generators) == 0 {
		return Pattern(identity(len(g.ranges))), 1
	}
	generators, order := g.Generators, g.order
	if g.Moving(tolerance, vectors...) != nil {
		p := g.ranges
		for _, x := range vectors {
			p, _ = p.split(x, func(int) float64 { return tolerance })
		}
		generators, order = g.automorphisms(p)
	}
	orbits := newOrbits(len(g.ranges))
	for _, generator := range generators {
		orbits.join(generator)
	}
	images, _ = new(big.Rat).SetFrac(g.order, order).Float64()
	return orbits.pattern(), images
}

// Equivalent reports whether a symmetry takes one state to within a tolerance of another.
func (g *Group) Equivalent(x, y []float64, tolerance float64) bool {
	n := len(g.ranges)
	if slices.EqualFunc(x[:n], y[:n], func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		return true
	} else if len(g.Generators) == 0 {
		return false
	}
	a, first := g.ranges.split(x, func(int) float64 { return 2 * tolerance })
	b := first.apply(g.ranges, y)
	if b == nil {
		return false
	}
	g.evaluations = 0
	a, splits := g.refine(a)
	return g.match(a, g.replay(b, splits)) != nil
}

// Moving returns a symmetry that moves one of some vectors by more than a tolerance, or nil.
func (g *Group) Moving(tolerance float64, vectors ...[]float64) Permutation {
	for _, p := range g.Generators {
		if slices.ContainsFunc(vectors, func(x []float64) bool { return floats.Distance(p.Apply(x), x, math.Inf(1)) > tolerance }) {
			return p
		}
	}
	return nil
}

// Orbits returns, for each element, those that symmetries take it to, signed and counted from 1.
func (g *Group) Orbits() [][]int {
	n := len(g.ranges)
	orbits, members, of := newOrbits(n), map[int][]int{}, make([][]int, n)
	for _, generator := range g.Generators {
		orbits.join(generator)
	}
	for member := -n; member <= n; member++ {
		members[orbits.root(member)] = append(members[orbits.root(member)], member)
	}
	for i := range of {
		of[i] = members[orbits.root(i+1)]
	}
	return of
}
