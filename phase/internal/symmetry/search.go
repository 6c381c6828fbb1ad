package symmetry

import (
	"math"
	"math/big"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A Rate sets dst to the rates at a state, for the values of the parameters that it picks for a numbered trial.
// Elements of the state are in widths of their ranges.
type Rate func(dst, x []float64, trial int)

// A Group is the symmetries of a system that keep a box of states. It serves one goroutine.
type Group struct {
	// Generators is empty if there is no symmetry.
	Generators []Permutation

	rate   Rate
	ranges Pattern // elements with one range share a colour, which is 0 if the range is symmetric about 0
	order  *big.Int
	// typical is a state near the given ones that every symmetry fixes.
	typical []float64
	// A symmetry must hold at each witness, to within rounding at the size of each element's rate.
	witnesses, rates [][]float64
	sizes            []float64
	evaluations      int
}

// mostEvaluations bounds a search, for each element of the state. One that needs more finds no symmetry.
const mostEvaluations = 200

// rounding is the share of its size by which a rate may change when a sum is taken in another order.
const rounding = 1e-11

const (
	places = 3
	// small is a small share of a range.
	small = 0.01
)

// ratesOn returns the rates at a state of the pattern's subspace that is otherwise in general position.
func (g *Group) ratesOn(p Pattern, round int) []float64 {
	x, rates := make([]float64, len(p)), make([]float64, len(p))
	for i, colour := range p {
		// Weyl's sequence of the golden ratio, scrambled so that sums of values do not agree by accident.
		_, share := math.Modf(math.Phi * math.Sqrt(float64(abs(colour)*(round+2))+math.Pi) * 1e3)
		if colour != 0 {
			x[i] = float64(sign(colour)) * (small + share/3)
		}
		// A rectified or saturated rate may be flat in one place, so the rounds try several.
		if round%places == 1 {
			x[i] = g.typical[i] + small*x[i]
		} else if round%places == 2 && g.ranges[i] == 0 {
			x[i] = -x[i]
		}
	}
	g.evaluations++
	g.rate(rates, x, round)
	for i, rate := range rates {
		if !finite.Is(rate) {
			rates[i] = 0
		}
	}
	return rates
}

// refine splits the colours of a pattern by their rates until that splits no more.
func (g *Group) refine(p Pattern) (Pattern, []split) {
	var splits []split
	for idle := 0; idle < places && p.cell() != nil; {
		rates := g.ratesOn(p, len(splits))
		q, s := p.split(rates, func(i int) float64 { return rounding * max(g.sizes[i], math.Abs(rates[i])) })
		if idle++; q.Dimension() > p.Dimension() {
			idle = 0
		}
		p, splits = q, append(splits, s)
	}
	return p, splits
}

// replay refines a pattern as another was. It returns nil if the two turn out to be unlike.
func (g *Group) replay(p Pattern, splits []split) Pattern {
	for round := 0; round < len(splits) && p != nil; round++ {
		p = splits[round].apply(p, g.ratesOn(p, round))
	}
	return p
}

func (g *Group) exhausted() bool { return g.evaluations > mostEvaluations*len(g.ranges) }

// holds reports whether a permutation commutes with the rates at every witness.
func (g *Group) holds(p Permutation) bool {
	rates := make([]float64, len(p))
	for k, x := range g.witnesses {
		g.evaluations++
		g.rate(rates, p.Apply(x), k)
		for i, want := range p.Apply(g.rates[k]) {
			if !(math.Abs(rates[i]-want) <= rounding*g.sizes[i]) {
				return false
			}
		}
	}
	return true
}

// match returns a symmetry that takes one refined pattern to another, or nil.
func (g *Group) match(a, b Pattern) Permutation {
	if b == nil || g.exhausted() {
		return nil
	}
	if p := a.onto(b); g.keepsRanges(p) && g.holds(p) {
		return p
	}
	cell := a.cell()
	if cell == nil {
		return nil
	}
	child, splits := g.refine(a.individualise(cell[0]))
	for _, member := range b.cell() {
		if p := g.match(child, g.replay(b.individualise(member), splits)); p != nil || g.exhausted() {
			return p
		}
	}
	return nil
}

func (g *Group) keepsRanges(p Permutation) bool {
	for i, to := range p {
		if g.ranges[abs(to)-1] != sign(to)*g.ranges[i] {
			return false
		}
	}
	return true
}

// automorphisms returns generators of the symmetries that keep a pattern, and the number of those symmetries.
func (g *Group) automorphisms(p Pattern) ([]Permutation, *big.Int) {
	g.evaluations = 0
	p, _ = g.refine(p)
	generators, order := g.stabiliser(p, newOrbits(len(p)))
	if g.exhausted() {
		return nil, big.NewInt(1)
	}
	return generators, order
}

// stabiliser fixes one element after another, and counts by the orbit-stabiliser theorem on the way back.
func (g *Group) stabiliser(p Pattern, o orbits) ([]Permutation, *big.Int) {
	cell := p.cell()
	if cell == nil {
		return nil, big.NewInt(1)
	}
	if pair := g.interchangeable(p, cell); pair != nil {
		child, _ := g.refine(p.individualise(cell...))
		generators, order := g.stabiliser(child, o)
		o.join(pair[1])
		return append(generators, pair...), order.Mul(order, new(big.Int).MulRange(1, int64(len(cell))))
	}
	child, splits := g.refine(p.individualise(cell[0]))
	generators, order := g.stabiliser(child, o)
	var unlike []int
	size := int64(0)
	for _, member := range cell {
		together := func(other int) bool { return o.root(other) == o.root(member) }
		if together(cell[0]) {
			size++
		} else if slices.ContainsFunc(unlike, together) {
			continue
		} else if generator := g.match(child, g.replay(p.individualise(member), splits)); generator != nil {
			generators, size = append(generators, generator), size+1
			o.join(generator)
		} else {
			unlike = append(unlike, member)
		}
	}
	return generators, order.Mul(order, big.NewInt(size))
}

// interchangeable returns a swap and a cycle that generate all permutations of a cell, if both are symmetries that move
// nothing else. That settles a population of like neurons at once.
func (g *Group) interchangeable(p Pattern, cell []int) (pair []Permutation) {
	if p[abs(cell[0])-1] == 0 {
		return nil
	}
	for _, members := range [][]int{cell[:2], cell} {
		cycle := identity(len(p))
		for k, member := range members {
			cycle[abs(member)-1] = sign(member) * members[(k+1)%len(members)]
		}
		if pair = append(pair, cycle); !g.keepsRanges(cycle) || !g.holds(cycle) {
			return nil
		}
	}
	return pair
}
