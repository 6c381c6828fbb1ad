package symmetry

import (
	"cmp"
	"math"
	"slices"
)

// A Permutation takes element i to element |p[i]|-1, and changes its sign if p[i] is negative. Nil moves nothing.
type Permutation []int

func identity(n int) Permutation {
	p := make(Permutation, n)
	for i := range p {
		p[i] = i + 1
	}
	return p
}

// Apply returns the image of a state.
func (p Permutation) Apply(x []float64) []float64 {
	image := slices.Clone(x)
	for i, to := range p {
		image[abs(to)-1] = float64(sign(to)) * x[i]
	}
	return image
}

func abs(k int) int { return max(k, -k) }

// sign is 1 for 0.
func sign(k int) int {
	if k < 0 {
		return -1
	}
	return 1
}

// A Pattern gives each element of a state a signed colour, counted from 1. It stands for the subspace in which the
// elements of a colour are equal but for those signs, and the elements of the colour 0 are 0.
type Pattern []int

// Dimension returns the number of colours but 0.
func (p Pattern) Dimension() int { return max(slices.Max(p), -slices.Min(p)) }

// project returns the point of an unsigned pattern's subspace that is nearest to some states.
func (p Pattern) project(states [][]float64) []float64 {
	sums, counts, mean := make([]float64, len(p)+1), make([]float64, len(p)+1), make([]float64, len(p))
	for _, x := range states {
		for i, colour := range p {
			sums[colour], counts[colour] = sums[colour]+x[i], counts[colour]+1
		}
	}
	for i, colour := range p {
		if colour != 0 && counts[colour] > 0 {
			mean[i] = sums[colour] / counts[colour]
		}
	}
	return mean
}

// A split records how a pattern was refined by a key for each element, so that the same can be tried on another.
// Its slices go by rank, in the order of the colours and then the keys.
type split struct {
	keys, tolerances []float64
	before, after    []int
}

// ranked returns the elements in the order of a split, and their keys without the signs of their colours.
func (p Pattern) ranked(x []float64) (order []int, keys []float64) {
	order, keys = make([]int, len(p)), make([]float64, len(p))
	for i, colour := range p {
		if order[i], keys[i] = i, float64(sign(colour))*x[i]; colour == 0 {
			keys[i] = math.Abs(x[i])
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(abs(p[i])-abs(p[j]), cmp.Compare(keys[i], keys[j])) })
	return order, keys
}

// split gives new colours to elements of one colour whose keys differ by more than the largest of their tolerances.
func (p Pattern) split(x []float64, tolerance func(element int) float64) (Pattern, split) {
	n := len(p)
	order, keys := p.ranked(x)
	ofColour := make([]float64, n+2)
	for i, colour := range p {
		ofColour[abs(colour)] = max(ofColour[abs(colour)], tolerance(i))
	}
	s := split{make([]float64, n), make([]float64, n), make([]int, n), make([]int, n)}
	before, after, last := 0, 0, 0.0
	for rank, i := range order {
		colour := abs(p[i])
		if colour != before || keys[i]-last > ofColour[colour] {
			after++
		}
		before, last = colour, keys[i]
		s.keys[rank], s.tolerances[rank], s.before[rank], s.after[rank] = last, ofColour[colour], before, after
	}
	return s.recolour(p, x, order), s
}

func (s split) recolour(p Pattern, x []float64, order []int) Pattern {
	q := make(Pattern, len(p))
	for rank, i := range order {
		if q[i] = s.after[rank]; p[i] < 0 || p[i] == 0 && x[i] < 0 {
			q[i] = -q[i]
		}
	}
	return q
}

// apply repeats the split on another pattern. It returns nil if the keys do not agree.
func (s split) apply(p Pattern, x []float64) Pattern {
	order, keys := p.ranked(x)
	for rank, i := range order {
		if abs(p[i]) != s.before[rank] || math.Abs(keys[i]-s.keys[rank]) > s.tolerances[rank] {
			return nil
		}
	}
	return s.recolour(p, x, order)
}

// cell returns the elements of the first colour that is 0 or has several, as signed numbers from 1, or nil.
func (p Pattern) cell() (members []int) {
	counts := make([]int, len(p)+2)
	for _, colour := range p {
		counts[abs(colour)]++
	}
	counts[0] *= 2 // its elements may take either sign
	first := slices.IndexFunc(counts, func(count int) bool { return count > 1 })
	for i, colour := range p {
		if abs(colour) == first {
			members = append(members, sign(colour)*(i+1))
		}
		if colour == 0 {
			members = append(members, -(i + 1))
		}
	}
	return members
}

// individualise gives some members of a cell colours of their own.
func (p Pattern) individualise(members ...int) Pattern {
	q, next := slices.Clone(p), p.Dimension()+1
	for k, member := range members {
		q[abs(member)-1] = sign(member) * (next + k)
	}
	return q
}

// onto returns a permutation that takes the pattern to another with the same colours, and moves few elements.
func (p Pattern) onto(q Pattern) Permutation {
	vacant := map[int][]int{}
	for j := range q {
		if abs(p[j]) != abs(q[j]) {
			vacant[abs(q[j])] = append(vacant[abs(q[j])], j)
		}
	}
	permutation := make(Permutation, len(p))
	for i, colour := range p {
		j := i
		if c := abs(colour); c != abs(q[i]) {
			j, vacant[c] = vacant[c][0], vacant[c][1:]
		}
		permutation[i] = sign(colour) * sign(q[j]) * (j + 1)
	}
	return permutation
}

// orbits is a union-find structure over the signed elements -n to n, offset by n.
type orbits []int

func newOrbits(n int) orbits {
	o := make(orbits, 2*n+1)
	for i := range o {
		o[i] = i
	}
	return o
}

func (o orbits) root(member int) int {
	i := member + len(o)/2
	for ; o[i] != i; i = o[i] {
		o[i] = o[o[i]]
	}
	return i
}

func (o orbits) join(p Permutation) {
	for i, to := range p {
		o[o.root(i+1)] = o.root(to)
		o[o.root(-i-1)] = o.root(-to)
	}
}

// pattern returns the subspace that the joined permutations fix.
func (o orbits) pattern() Pattern {
	p, colours, last := make(Pattern, len(o)/2), make([]int, len(o)), 0
	for i := range p {
		plus, minus := o.root(i+1), o.root(-i-1)
		if plus != minus && colours[plus] == 0 {
			last++
			colours[plus], colours[minus] = last, -last
		}
		p[i] = colours[plus]
	}
	return p
}
