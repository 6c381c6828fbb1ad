package branch

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A Plane holds the bifurcations of equilibria in two parameters.
type Plane struct {
	Curves []Curve
	Points []PlanePoint

	family *Family
	ctx    context.Context
	steps  []step
}

// A Curve holds bifurcations of one type and criticality, as the values of the two parameters.
type Curve struct {
	Type, Criticality string
	Points            [][2]float64
}

// A PlanePoint is a bifurcation with two conditions.
type PlanePoint struct {
	Type  string
	Value [2]float64
	State []float64
	// Omega is the angular frequency of the Hopf curve that the point was found on, or 0.
	Omega float64
	// Vector is the eigenvector of iω.
	Vector []complex128

	position []float64
}

// Plane returns an empty one for a family with two parameters.
func (f *Family) Plane(ctx context.Context) *Plane { return &Plane{family: f, ctx: ctx} }

// Add follows the curve through a point of a slice, unless that is known, and reports whether it could.
func (p *Plane) Add(from Point, varied int, share float64) bool {
	if from.Type == Border {
		return false
	}
	f, slice := p.family, from.on
	if f.group == nil {
		f.group, f.unit = slice.group, slice.unit
	}
	shares := []float64{share, share}
	shares[varied] = from.position[f.n]
	position := f.position(slice.state(from.position), shares...)
	c := &locus{equilibria: f.equilibria(p.ctx, from.subspace), kind: from.Type, frequency: from.Omega}
	_, c.borders = f.linearise(position).eigenvectors(complex(0, from.Omega), from.multiplicity)
	u, held := c.reduce(position), c.dimension+1-varied
	if c.kind == Hopf {
		u = append(u, math.Asinh(1)/stretch)
	}
	return p.start(c, u, held)
}

// start follows the curve through a guess, at which one of the unknowns is held, unless that curve is known.
func (p *Plane) start(c *locus, guess []float64, held int) bool {
	c.borders = c.linearise(c.expand(guess)).aligned(c.eigenvalue(guess), c.borders)
	first := continuation.Correct(c, guess, along(held, len(guess)), continuation.Tight)
	if first == nil || distance(first.U, guess) > beside {
		return false
	} else if slices.Max(excesses(first)) > 0 || p.known(c.kind, first) {
		return true
	}
	before := len(p.Points)
	nodes, closed := p.extend(first)
	if !closed {
		behind, _ := p.extend(first.Reversed())
		slices.Reverse(behind)
		nodes = append(behind, nodes[1:]...)
	}
	p.list(c.kind, nodes)
	for _, found := range p.Points[before:] {
		if found.Type == BogdanovTakens {
			p.leave(c, found.position)
		}
	}
	return true
}

// leave starts the other curve through a Bogdanov-Takens point.
func (p *Plane) leave(c *locus, position []float64) {
	other, u := *c, c.reduce(position)
	generic := [][]float64{vector.Generic(c.n, 0)}
	other.borders = borders{generic, generic}
	if c.kind != Hopf {
		other.kind, other.frequency = Hopf, c.linearise(position).size()/10
		p.start(&other, append(u, near), len(u))
	} else if other.kind = Fold; !p.start(&other, u, c.dimension) {
		p.start(&other, u, c.dimension+1)
	}
}

// excesses has one more than the family's, which is positive where a Hopf curve has become one of neutral saddles.
func excesses(at *point) []float64 {
	c := at.Problem.(*locus)
	if c.kind == Hopf {
		return append(c.excesses(at.Info.position), -at.U[len(at.U)-1])
	}
	return c.excesses(at.Info.position)
}

// known reports whether a point lies on a curve of its kind, or on an image of one.
func (p *Plane) known(kind string, at *point) bool {
	omega := imag(at.Problem.(*locus).eigenvalue(at.U))
	for _, st := range p.steps {
		c := st.To.Problem.(*locus)
		if (c.kind == Hopf) != (kind == Hopf) {
			continue
		}
		tolerance := interpolationError*math.Sqrt(c.shrink)*st.Length() + near
		for k, share := range at.Info.position[c.n:] {
			u := st.Crossing(c.dimension+k, share)
			if u != nil && math.Abs(imag(c.eigenvalue(u))-omega) <= interpolationError*max(omega, c.frequency) && c.equivalent(c.expand(u), at.Info.position, tolerance) {
				return true
			}
		}
	}
	return false
}

// extend follows a curve one way, and reports whether it closes.
func (p *Plane) extend(first *point) (nodes []*node, closed bool) {
	settings := p.family.settings()
	settings.Adapt, settings.Outside, settings.Steps = adapted, exit(excesses), settings.Steps/10
	nodes, last := []*node{first.Info}, first
	end := continuation.Follow(p.ctx, first, settings, func(st step) bool {
		inside, goesOn := p.locate(st)
		if nodes = append(nodes, inside...); goesOn {
			p.steps, nodes, last = append(p.steps, st), append(nodes, st.To.Info), st.To
		}
		return goesOn && p.family.work < p.family.budget()
	})
	if c := last.Problem.(*locus); end == continuation.Left && c.kind == Hopf && last.U[len(last.U)-1] < same {
		p.record(BogdanovTakens, last)
	}
	return nodes, end == continuation.Closed
}

// locate lists the points within a step and returns their nodes. A curve does not go on where it meets one with more
// symmetry, as it would only come back along its own image.
func (p *Plane) locate(st step) (nodes []*node, goesOn bool) {
	c := st.To.Problem.(*locus)
	for _, kind := range []string{Cusp, BogdanovTakens, Bautin} {
		before, after := st.From.Info.tests[kind], st.To.Info.tests[kind]
		if !(before*after < 0) || st.From.Info.criticality == Degenerate || st.To.Info.criticality == Degenerate {
			continue
		}
		at := st.Root(func(q *point) float64 { return q.Info.tests[kind] })
		if at == nil || math.Abs(at.Info.tests[kind]) > beside*min(math.Abs(before), math.Abs(after)) {
			continue // a pole, as the Lyapunov coefficient has at a zero-Hopf point
		}
		if subspace, _ := c.group.Isotropy(beside/10, at.Info.position); kind == Cusp && subspace.Dimension() < c.dimension {
			return append(nodes, at.Info), false
		}
		p.record(kind, at)
		nodes = append(nodes, &node{position: at.Info.position})
	}
	if st.From.Info.truncated || st.To.Info.truncated {
		return nodes, true
	}
	for _, part := range st.Changes(func(part step) bool { return part.From.Info.unstable != part.To.Info.unstable }, same/10) {
		a, b := part.From.Info, part.To.Info
		first := min(a.unstable, b.unstable)
		if first >= len(a.values) || math.Abs(a.growth(first)) > near*max(radius(a.values), c.frequency) {
			continue
		}
		oscillates := math.Abs(imag(a.values[first])) > beside/10*max(radius(a.values), c.frequency)
		switch {
		case oscillates && c.kind == Hopf:
			p.record(DoubleHopf, part.From)
		case oscillates && first+1 < len(a.values) || c.kind == Hopf:
			p.record(ZeroHopf, part.From)
		}
	}
	return nodes, true
}

// record lists a point if it is new, and passes the check of its equations.
func (p *Plane) record(kind string, at *point) {
	c, position := at.Problem.(*locus), at.Info.position
	if slices.ContainsFunc(p.Points, func(q PlanePoint) bool { return q.Type == kind && c.equivalent(q.position, position, near) }) {
		return
	}
	l, omega := c.linearise(position), imag(c.eigenvalue(at.U))
	v := l.bordered(complex(0, omega), c.borders).nullVector(c.n, 0)[:c.n]
	if !l.atRest() || !l.critical(omega, v, vector.Generic(len(position), 0)) {
		return
	}
	if c.kind != Hopf || kind == BogdanovTakens {
		omega = 0
	}
	p.Points = append(p.Points, PlanePoint{kind, p.values(position), c.state(position), omega, c.inUnits(v), position})
}

func (p *Plane) values(position []float64) [2]float64 {
	f := p.family
	return [2]float64{f.parameters[0].Value(position[f.n]), f.parameters[1].Value(position[f.n+1])}
}

// list cuts a curve where its criticality changes.
func (p *Plane) list(kind string, nodes []*node) {
	curve := Curve{Type: kind}
	for _, n := range nodes {
		if n.criticality == Supercritical || n.criticality == Subcritical {
			if curve.Criticality != "" && curve.Criticality != n.criticality {
				p.Curves, curve.Points = append(p.Curves, curve), slices.Clone(curve.Points[len(curve.Points)-1:])
			}
			curve.Criticality = n.criticality
		}
		curve.Points = append(curve.Points, p.values(n.position))
	}
	p.Curves = append(p.Curves, curve)
}
