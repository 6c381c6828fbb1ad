package phase

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/models/hopfield"
)

// Kind is the nature of an attractor.
type Kind string

// The kinds of attractor.
const (
	FixedPoint Kind = "fixed point"
	// Continuum stands for all equilibria that runs come to rest on and that are not isolated, as in a line attractor.
	Continuum  Kind = "continuum of fixed points"
	LimitCycle Kind = "limit cycle"
	Torus      Kind = "torus"
	Chaotic    Kind = "chaotic"
)

// An Attractor is where runs end up. It is found numerically, and nothing about it is proven.
type Attractor struct {
	Kind Kind
	// Name is the kind, with its label if there are several attractors. A fixed point of a Hopfield network is
	// "pattern 2", "reverse of 2" or "spurious 7" instead, and Recall compares it with the patterns.
	Name   string
	Recall *hopfield.Match
	// State is a point on it.
	State []float64
	// Orbit is one period of a cycle, a stretch of a run on a torus or in chaos, and otherwise the state alone.
	Orbit *Path
	// Equilibrium classifies the state of a fixed point or a continuum.
	Equilibrium *equilibrium.Point
	// Period and Floquet belong to a cycle. The multipliers begin with the trivial 1, and then fall in magnitude. Above
	// 25 states only the leading ones are given.
	Period  float64
	Floquet []complex128
	// Exponent is the largest Lyapunov exponent of a torus or of chaos.
	Exponent float64
	// Fraction is the share of the starts that reach it. Error is the standard error of that for random starts, and for
	// a grid half the share of the basin's cells that lie on its edge.
	Fraction, Error float64

	trap *trap
}

// A trap is a neighbourhood of an attractor. A run that is seen in it at several looks in a row has met its fate.
// Unless the attractor is a point, the run must also travel meanwhile, since a small basin may lie right beside it.
type trap struct {
	points [][]float64 // sorted by the element axis
	axis   int
	unit   []float64
	radius float64
	looks  int
	travel float64
}

func newTrap(points [][]float64, unit []float64, radius float64, looks int) *trap {
	t := &trap{points: points, unit: unit, radius: radius, looks: looks}
	widest := 0.0
	for j, u := range unit {
		if spread := math.Abs(points[0][j]-points[len(points)/3][j]) / u; spread > widest {
			t.axis, widest = j, spread
		}
	}
	slices.SortFunc(points, func(a, b []float64) int { return cmp.Compare(a[t.axis], b[t.axis]) })
	return t
}

func (t *trap) holds(x []float64) bool {
	if len(t.points) == 1 {
		return within(x, t.points[0], t.unit, t.radius)
	}
	at, reach := x[t.axis], t.radius*t.unit[t.axis]
	first := sort.Search(len(t.points), func(i int) bool { return t.points[i][t.axis] >= at-reach })
	for _, point := range t.points[first:] {
		if point[t.axis] > at+reach {
			break
		}
		if within(x, point, t.unit, t.radius) {
			return true
		}
	}
	return false
}

// tube returns a trap around a cycle.
func tube(orbit *Path, unit []float64, radius float64) *trap {
	points := [][]float64{orbit.At(0)}
	for i := 1; i < orbit.Len(); i++ {
		from, to := orbit.At(i-1), orbit.At(i)
		pieces := math.Ceil(distance(from, to, unit) / radius)
		for k := 1.0; k < pieces && orbit.Times[i] > orbit.Times[i-1]; k++ {
			points = append(points, between(from, to, k/pieces))
		}
		points = append(points, to)
	}
	t := newTrap(points, unit, radius, 2)
	t.travel = 0.5
	return t
}

// cloud returns the trap around the first half of a long run, just wide enough to hold most of the second.
func cloud(run *Path, unit []float64) *trap {
	const samples, probes = 20_000, 100
	half := run.Len() / 2
	var points [][]float64
	for i := 0; i < half; i += 1 + half/samples {
		points = append(points, slices.Clone(run.At(i)))
	}
	t := newTrap(points, unit, 1e-3, 4)
	t.travel = 0.2
	for ; t.radius < 1; t.radius *= 1.2 {
		held := 0
		for k := range probes {
			if t.holds(run.At(half + k*half/probes)) {
				held++
			}
		}
		if held >= probes*9/10 {
			break
		}
	}
	return t
}

// A catalogue lists the attractors that are known so far.
type catalogue []Attractor

// holding returns the attractor in whose trap x lies, or -1. A fixed point goes first, as it may lie in a cycle's trap.
func (c catalogue) holding(x []float64) int {
	if i := c.pointHolding(x); i >= 0 {
		return i
	}
	for i := range c {
		if a := &c[i]; a.Kind != FixedPoint && a.trap != nil && a.trap.holds(x) {
			return i
		}
	}
	return -1
}

// pointHolding is holding for fixed points alone, which is cheap enough to ask at every step.
func (c catalogue) pointHolding(x []float64) int {
	for i := range c {
		if a := &c[i]; a.Kind == FixedPoint && a.trap.holds(x) {
			return i
		}
	}
	return -1
}

// reached returns the attractor on which a path ends, or -1.
func (c catalogue) reached(p *Path) int {
	i, end := c.holding(p.last()), p.Len()-1
	if i < 0 {
		return -1
	}
	t, travelled := c[i].trap, 0.0
	for k := 1; k < t.looks; k++ {
		if !t.holds(p.At(end * (8 - k) / 8)) {
			return -1
		}
	}
	for k := end * 3 / 4; k < end && travelled < t.travel; k++ {
		travelled = distance(p.At(k), p.last(), t.unit)
	}
	if travelled < t.travel {
		return -1
	}
	return i
}

// nearCycle reports whether a known cycle has about that period and passes near x.
func (c catalogue) nearCycle(x []float64, period float64) bool {
	return slices.ContainsFunc(c, func(a Attractor) bool {
		if a.Kind != LimitCycle || math.Abs(period/a.Period-1) > 0.02 {
			return false
		}
		wide := *a.trap
		wide.radius = 0.1
		return wide.holds(x)
	})
}

func (c catalogue) continuum() int {
	return slices.IndexFunc(c, func(a Attractor) bool { return a.Kind == Continuum })
}

// add returns the index of an attractor, which it appends unless it is known.
func (c *catalogue) add(a *Attractor) int {
	i := slices.IndexFunc(*c, func(known Attractor) bool { return known.same(a) })
	if i < 0 {
		i, *c = len(*c), append(*c, *a)
	}
	return i
}

func (a *Attractor) same(b *Attractor) bool {
	if a.Kind != b.Kind || a.Kind == Continuum {
		return a.Kind == b.Kind
	}
	const probes = 16
	held := 0
	for k := range probes {
		if a.trap.holds(b.Orbit.At(k * b.Orbit.Len() / probes)) {
			held++
		}
	}
	if a.Kind == LimitCycle {
		return held == probes && math.Abs(a.Period-b.Period) < 1e-4*a.Period
	}
	return held >= probes/4
}
