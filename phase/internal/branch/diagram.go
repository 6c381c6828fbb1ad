package branch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// Diagram follows the equilibria of a family with one parameter.
func (f *Family) Diagram(ctx context.Context) *Diagram {
	s := f.search(ctx, nil)
	if !s.symmetriesHold() {
		s = f.search(ctx, symmetry.Trivial(f.n))
	}
	s.list()
	return &s.Diagram
}

// search follows all the curves that it can find, with the given symmetries or else those that it finds.
func (f *Family) search(ctx context.Context, group *symmetry.Group) *search {
	own := *f // with units, symmetries and a budget of its own
	own.group = group
	s := &search{Family: &own, ctx: ctx}
	s.start()
	s.followSeeds(anySeed)
	if s.Complete = s.excludeFolds(); !s.Complete {
		s.startMore()
		s.followSeeds(anySeed)
	}
	return s
}

// symmetriesHold checks that the images of the curves are at rest, since the symmetries were tested only at some states.
func (s *search) symmetriesHold() bool {
	const mostGenerators = 4 // at each node, in turn
	generators, turn := s.group.Generators, 0
	for _, c := range s.curves {
		for _, n := range c.nodes {
			for k := 0; k < min(len(generators), mostGenerators) && n.spectrum != nil; k, turn = k+1, turn+1 {
				image := generators[turn%len(generators)].Apply(n.position)
				if floats.Norm(s.rate(image), 2) > n.noise && !s.linearise(image).atRest() {
					return false
				}
			}
		}
	}
	return true
}

// images returns the symmetries by which an orbit is listed, and the copies that each image then stands for.
func (s *search) images(copies float64, position []float64) ([]symmetry.Permutation, float64) {
	if mirror := s.group.Moving(same, position); copies == 2 && mirror != nil {
		return []symmetry.Permutation{nil, mirror}, 1
	}
	return []symmetry.Permutation{nil}, copies
}

// roundToZero writes 0 for the numbers of a point that are 0 to within its tolerance.
func (s *search) roundToZero(p *Point) {
	if vary := s.parameters[0]; math.Abs(p.Value) < continuation.Tight*(vary.To-vary.From) {
		p.Value = 0
	}
	for i, unit := range s.unit {
		if math.Abs(p.State[i]) < continuation.Tight*unit {
			p.State[i] = 0
		}
	}
}

// pieces cuts the nodes at each bifurcation, and where a neutral eigenvalue turns unstable.
func (c *curve) pieces() (pieces [][]*node) {
	var piece []*node
	var last *spectrum
	flush := func() {
		if last != nil && slices.ContainsFunc(piece, func(n *node) bool { return distance(n.position, piece[0].position) > near/10 }) {
			for i, n := range piece {
				piece[i] = &node{position: n.position, spectrum: last}
			}
			pieces = append(pieces, piece)
		}
		piece, last = slices.Clone(piece[max(len(piece)-1, 0):]), nil
	}
	for _, n := range c.nodes {
		if n.spectrum != nil && last != nil && n.stable() != last.stable() {
			flush()
		}
		if piece = append(piece, n); n.spectrum == nil {
			flush()
		} else {
			last = n.spectrum
		}
	}
	flush()
	return pieces
}

// list turns the curves into branches, and sorts the points.
func (s *search) list() {
	for _, c := range s.curves {
		images, copies := s.images(c.copies, c.seed)
		for _, image := range images {
			for _, piece := range c.pieces() {
				middle := piece[len(piece)/2]
				b := Branch{Stable: middle.stable(), Unstable: middle.unstable, Copies: copies}
				for _, n := range piece {
					b.Values, b.States = append(b.Values, s.value(n.position)), append(b.States, s.state(image.Apply(n.position)))
				}
				s.Branches = append(s.Branches, b)
			}
		}
	}
	var points []Point
	for _, p := range s.Points {
		images, copies := s.images(p.Copies, p.position)
		re, im := krylov.Parts(p.Vector)
		for _, image := range images {
			p.Value, p.State, p.Copies = s.value(p.position), s.state(image.Apply(p.position)), copies
			if p.Type == Hopf {
				p.Vector = s.inUnits(cmplxs.Complex(make([]complex128, s.n), image.Apply(re), image.Apply(im)))
			}
			s.roundToZero(&p)
			points = append(points, p)
		}
	}
	// Values that differ only by rounding must not decide the order.
	rounded := func(p Point) float64 { return math.Round(p.position[s.n]/same + math.Phi) }
	slices.SortStableFunc(points, func(a, b Point) int {
		return cmp.Or(cmp.Compare(rounded(a), rounded(b)), slices.Compare(a.State, b.State))
	})
	s.Points, s.Orbits = points, s.group.Orbits()
}
