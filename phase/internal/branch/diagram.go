package branch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// The types of point.
const (
	Fold          = "fold"
	Hopf          = "hopf"
	Pitchfork     = "pitchfork"
	Transcritical = "transcritical"
	BranchPoint   = "branch"
	Border        = "border"
)

// The kinds of criticality.
const (
	Supercritical = "supercritical"
	Subcritical   = "subcritical"
	Degenerate    = "degenerate"
)

// A Diagram holds the equilibria along one parameter. Of those that symmetry makes equivalent it holds one, with the
// number of Copies, except that it lists both of a pair of mirror images.
type Diagram struct {
	Branches []Branch
	// Points are sorted by value.
	Points []Point
	// Complete means that intervals have shown that no fold or branch point is missing.
	Complete bool
	// Orbits is that of the group of symmetries.
	Orbits   [][]int
	Warnings []string
}

// A Branch is a curve of equilibria of one stability.
type Branch struct {
	Stable bool
	// Unstable is the number of eigenvalues with a positive real part.
	Unstable int
	Copies   float64
	Values   []float64
	States   [][]float64
}

// A Point is a bifurcation.
type Point struct {
	Type, Criticality string
	Value             float64
	State             []float64
	Omega, Lyapunov   float64
	// Vector is the eigenvector of iω at a Hopf point.
	Vector []complex128
	Copies float64
	// Unstable is the number of unstable eigenvalues beside the critical ones.
	Unstable int

	position     []float64
	multiplicity int
	on           *curve
	group        *symmetry.Group
	// subspace is one in which the equilibrium stays isolated.
	subspace symmetry.Pattern
}

func (p *Point) joinsBranches() bool {
	return p.Type == Pitchfork || p.Type == Transcritical || p.Type == BranchPoint
}

// A search builds a diagram.
type search struct {
	*Family
	Diagram
	ctx    context.Context
	group  *symmetry.Group
	seeds  []seed
	curves []*curve
}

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
	own := *f // with units and a budget of its own
	s := &search{Family: &own, ctx: ctx, group: group}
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

func (s *search) spent() bool { return s.work > s.budget() || s.ctx.Err() != nil }

func anySeed(seed) bool { return true }

// followSeeds takes the most stable seeds first, since the budget may run out. Of those it takes the most symmetric
// first, as a branch point is located best along the branch on which it is regular.
func (s *search) followSeeds(wanted func(seed) bool) {
	for slices.ContainsFunc(s.seeds, wanted) && !s.spent() {
		slices.SortStableFunc(s.seeds, func(a, b seed) int {
			return cmp.Or(a.unstable-b.unstable, cmp.Compare(a.copies, b.copies))
		})
		k := slices.IndexFunc(s.seeds, wanted)
		next := s.seeds[k]
		s.seeds = slices.Delete(s.seeds, k, k+1)
		if s.outside(next.position) <= 0 && !s.beyondThreshold(next.position) && !s.known(next.position) {
			s.follow(next)
		}
	}
	if s.spent() {
		s.warn("there are too many branches to follow them all, and the least stable are left out; narrow the range or the region")
	}
}

func (d *Diagram) warn(format string, args ...any) {
	const most = 10
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, text) && len(d.Warnings) < most {
		d.Warnings = append(d.Warnings, text)
	}
}

// value returns that of the parameter, and an end of its range exactly.
func (s *search) value(position []float64) float64 {
	switch share, vary := position[s.n], s.parameters[0]; {
	case share < same/100:
		return vary.From
	case share > 1-same/100:
		return vary.To
	default:
		return vary.Value(share)
	}
}

// name returns that of the parameter.
func (s *search) name() string {
	index := s.parameters[0].Input
	for _, input := range s.sys.Inputs {
		if index -= len(input.Default); index < 0 {
			return input.Name
		}
	}
	panic("branch: the parameter is not an input")
}

// equivalent reports whether two positions agree to within a tolerance, but for a symmetry.
func (s *search) equivalent(a, b []float64, tolerance float64) bool {
	return math.Abs(a[s.n]-b[s.n]) <= tolerance && s.group.Equivalent(a, b, tolerance)
}

// images returns the symmetries by which an orbit is listed, and the copies that each image then stands for.
func (s *search) images(copies float64, position []float64) ([]symmetry.Permutation, float64) {
	if copies == 2 {
		return s.group.Images(2, same, position), 1
	}
	return s.group.Images(1, same, position), copies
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
