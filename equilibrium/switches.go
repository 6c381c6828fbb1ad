package equilibrium

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// switches rewrites a system with jumps as a continuous one with the same rests, those on a switch included.
//
// A comparison h > 0 becomes a further state s, which is 1 where h > 0, 0 where h < 0, and anything between where
// h = 0 (Filippov's convexification, by Utkin's equivalent control). Those three cases are the zeros of
// the median of s - 1, s and -h, so Newton's method and Krawczyk's test apply as they stand.
//
// The methods of a nil *switches change nothing.
type switches struct {
	original *Field
	// written is the extended system, with the arithmetic on parameters still spelled out.
	written *model.System
	tests   []*expr.Node // h, for each further state
	ranges  *enclose.Tape
}

// newSwitches returns nil if the rates do not jump, or have too many switches. Their branches must be defined on the box.
func newSwitches(f *Field, own *forms, box interval.Box) *switches {
	isSwitch := func(n *expr.Node) bool { return n.Is("lt") || n.Is("le") }
	if f.size >= maxProven || !slices.ContainsFunc(expr.Order(f.sys.Rates()...), isSwitch) || own.continuous(box) {
		return nil
	}
	r := relaxer{values: enclose.ByState(f.sys, box), truths: map[*expr.Node]bool{}}
	rates := expr.Substitute(nil, enclose.AsWritten(f.sys, f.sys.Rates()...)...)
	varies := expr.Dependents(rates, f.sys.Vars()...)
	rates = expr.Rewrite(rates, func(old, n *expr.Node) *expr.Node {
		switch {
		case isSwitch(old) && isSwitch(n) && varies[old]:
			return r.comparison(old, n)
		case old.Is("if") && n.Is("if") && r.truths[old.Args[0]]:
			return r.choice(old, n)
		}
		return n
	})
	s := &switches{original: f, written: &model.System{Time: f.sys.Time, Run: f.sys.Run, Seed: f.sys.Seed}}
	for i, start := range f.sys.Split(f.sys.Initial()) {
		s.written.States = append(s.written.States, model.State{Var: f.sys.States[i].Var, Rate: rates[i], Initial: expr.Const(start)})
	}
	for _, state := range slices.Backward(r.further) { // a switch comes after those that its test uses
		if expr.Flatten(s.written.Rates()...).DependsOn(state.Var) {
			s.written.States, s.tests = append(s.written.States, state.State), append(s.tests, state.test)
		}
	}
	if s.tests == nil || s.written.Size() > maxProven {
		return nil
	}
	return s
}

// A relaxer replaces comparisons by states.
type relaxer struct {
	values  map[*expr.Node]interval.Box // of the original states
	truths  map[*expr.Node]bool         // the original nodes that are 0 or 1 and have been relaxed
	further []switchState
}

type switchState struct {
	model.State
	test *expr.Node
}

// comparison returns the state that stands for a comparison. One surface has one state, whichever way it is compared.
func (r *relaxer) comparison(old, n *expr.Node) *expr.Node {
	r.truths[old] = true
	one, test, opposite := expr.Number(1), n.Excess(), expr.Sub(n.Args[0], n.Args[1])
	for _, known := range r.further {
		switch merged := expr.Substitute(nil, known.test, test, opposite); merged[0] {
		case merged[1]:
			return known.Var
		case merged[2]:
			return expr.Sub(one, known.Var)
		}
	}
	// Any positive weight gives the same zeros. With this one, the test is the median nearly wherever 0 < s < 1.
	size, weight := expr.Enclose(r.values, old.Excess())[0].Range().Mag(), 1.0
	if size > 0 && size < math.MaxFloat64 {
		weight = math.Ldexp(1, -math.Ilogb(size)-2)
	}
	s := expr.Var("switch", n.Shape)
	median := expr.Min(s, expr.Max(expr.Sub(s, one), expr.Scale(-weight, test)))
	half := expr.Broadcast(expr.Number(0.5), n.Shape)
	r.further = append(r.further, switchState{model.State{Var: s, Rate: expr.Neg(median), Initial: half}, test})
	return s
}

// choice returns the mixture of the branches of an "if", or leaves it a jump if one of them may be undefined.
func (r *relaxer) choice(old, n *expr.Node) *expr.Node {
	for _, branch := range expr.Enclose(r.values, old.Args[1:]...) {
		if branch.Flaws()&interval.Gap != 0 {
			return expr.If(old.Args[0], n.Args[1], n.Args[2])
		}
	}
	isTruth := func(n *expr.Node) bool { return r.truths[n] || n.Equals(0) || n.Equals(1) }
	r.truths[old] = isTruth(old.Args[1]) && isTruth(old.Args[2])
	share := n.Args[0]
	return expr.Add(expr.Mul(share, n.Args[1]), expr.Mul(expr.Sub(expr.Number(1), share), n.Args[2]))
}

// field compiles the extended system.
func (s *switches) field() (*Field, error) {
	f, err := NewField(s.written.Derive(func(d *model.System) {
		for i, rate := range expr.Fold(d.Rates()...) {
			d.States[i].Rate = rate
		}
	}))
	if err != nil {
		return nil, err
	}
	copy(f.Scale, s.original.Scale)
	if s.original.periods != nil {
		f.periods = slices.Concat(s.original.periods, make([]float64, f.size-s.original.size))
	}
	return f, nil
}

// compile prepares narrow, given the graph of the extended system.
func (s *switches) compile(g *enclose.Graph) error {
	if s == nil {
		return nil
	}
	tests, err := g.Scalars(s.tests...)
	if err == nil {
		s.ranges = g.Tape(tests)
	}
	return err
}

// extend adds the range of each switch to a box of states.
func (s *switches) extend(box interval.Box) interval.Box {
	if s == nil || box == nil {
		return box
	}
	return slices.Concat(box, slices.Repeat(interval.Box{interval.New(0, 1)}, s.written.Size()-len(box)))
}

// starts extends a state with each switch as it is there, and then with all of them undecided.
func (s *switches) starts(x []float64) [][]float64 {
	if s == nil {
		return [][]float64{x}
	}
	undecided := s.extend(interval.At(x)).Mid()
	decided := s.written.Eval(0, undecided, expr.Less(expr.Number(0), expr.Flatten(s.tests...)))[0].Data
	return [][]float64{slices.Concat(x, decided), undecided}
}

// narrow fixes each switch that is on one side throughout a box, and reports whether anything is left.
func (s *switches) narrow(box interval.Box) bool {
	if s == nil {
		return true
	}
	for k, test := range s.ranges.Over(box).Group(0) {
		state := &box[s.original.size+k]
		switch {
		case test.Lo > 0:
			*state = interval.Intersect(*state, interval.Point(1))
		case test.Hi < 0:
			*state = interval.Intersect(*state, interval.Point(0))
		}
		if state.IsEmpty() {
			return false
		}
	}
	return true
}

// undecided returns the places of the switches that an extended state lies on.
func (s *switches) undecided(z []float64) (places []int) {
	for i := s.original.size; i < len(z); i++ {
		if 0 < z[i] && z[i] < 1 {
			places = append(places, i)
		}
	}
	return places
}

// sidesOppose reports whether each rate has both signs, or is 0, on the sides of the switches that z lies on. Where a
// switch enters the rates twice, as in if(c, a, b)/if(c, b, a), they may vanish at a value of it that no run takes.
func (s *switches) sidesOppose(extended *Field, z []float64) bool {
	const mostSwitches = 12 // the sides double with each
	places := s.undecided(z)
	if len(places) == 0 || len(places) > mostSwitches {
		return true
	}
	var rates interval.Box
	side := slices.Clone(z)
	for bits := range 1 << len(places) {
		for k, i := range places {
			side[i] = float64(bits >> k & 1)
		}
		here := interval.At(extended.rateAt(side)[:s.original.size])
		if rates == nil {
			rates = here
		}
		rates = rates.Hull(here)
	}
	return !rates.Grown(fine, extended.rateSizes(z, coarse)).ExcludesZero()
}

// project turns an equilibrium of the extended field into one of the original.
func (s *switches) project(ctx context.Context, extended *Field, p Point) Point {
	f := s.original
	q := f.Classify(ctx, p.State[:f.size])
	if q.Proven = p.Proven; p.Proven {
		q.Error = p.Error[:f.size]
	}
	for _, member := range p.Members {
		q.Members = append(q.Members, member[:f.size])
	}
	// Where the rates do not jump at a switch, its state is free, and makes a set of what is one point.
	if slices.ContainsFunc(q.Members, func(x []float64) bool { return f.metric().Distance(x, q.State) > fine }) {
		q.Stability, q.Kind, q.Isolated, q.Dimension = NonHyperbolic, Set, false, min(p.Dimension, f.size)
		return q
	}
	if q.Members, q.Sliding = nil, f.onJump(q.State); q.Sliding {
		q.Stability, q.Kind, q.Eigenvalues, q.Eigenvectors = Undecided, NonSmooth, nil, nil
		if p.Isolated && p.Kind != NonSmooth && f.delayed == nil {
			s.classifySliding(&q, extended, p.State)
		}
	}
	return q
}

// classifySliding gives a rest the eigenvalues of the flow along the switches that it lies on, and its stability.
//
// With rates f(x, s) and tests h(x), runs across the switches follow M = h_x f_s, and those along them the Jacobian
// f_x - f_s M^-1 h_x f_x within the null space of h_x.
func (s *switches) classifySliding(p *Point, extended *Field, z []float64) {
	n := s.original.size
	var jacobian mat.Dense
	extended.Jacobian(&jacobian, z)
	sliding := s.undecided(z)
	k := len(sliding)
	if k == 0 || k > n {
		return
	}
	fx, fs, hx := jacobian.Slice(0, n, 0, n), mat.NewDense(n, k, nil), mat.NewDense(k, n, nil)
	for j, i := range sliding {
		fs.SetCol(j, mat.Col(nil, i, &jacobian)[:n])
		hx.SetRow(j, jacobian.RawRowView(i)[:n])
	}
	var across, control mat.Dense
	if across.Mul(hx, fs); control.Solve(&across, hx) != nil {
		return
	}
	stability := stabilityAcross(&across)
	if k < n {
		var svd mat.SVD
		var v, change, along mat.Dense
		if !svd.Factorize(hx, mat.SVDFullV) {
			return
		}
		svd.VTo(&v)
		change.Product(fs, &control, fx)
		change.Sub(fx, &change)
		basis := v.Slice(0, n, k, n)
		along.Product(basis.T(), &change, basis)
		within := Point{Stability: Undecided}
		if errs := within.setSpectrum(&along, interval.At(along.RawMatrix().Data), adjacent*mat.Norm(fx, 2)); errs != nil {
			within.Stability, _ = judge(within.Eigenvalues, errs)
		}
		p.Eigenvalues, stability = within.Eigenvalues, stability.and(within.Stability)
		columns := slices.Collect(slices.Chunk(mat.DenseCopyOf(basis.T()).RawMatrix().Data, n))
		for _, vector := range within.Eigenvectors {
			p.Eigenvectors = append(p.Eigenvectors, krylov.Combine(columns, vector))
		}
	}
	p.Stability = stability
}

// stabilityAcross decides only what holds however steep each switch is taken to be. The rows of m may be in any units.
func stabilityAcross(m *mat.Dense) Stability {
	k, _ := m.Dims()
	entries := make(interval.Box, k*k)
	for i := range entries {
		entries[i] = interval.Point(m.At(i/k, i%k) / math.Abs(m.At(i/k, i/k)))
	}
	stability := stabilityAtKink(entries, k)
	if signOfDetMinusM := mat.Det(m) * math.Pow(-1, float64(k)); stability == Undecided && signOfDetMinusM < 0 {
		return Saddle
	}
	return stability
}

// and returns the stability of a point that has one stability in some directions and another in the rest.
func (s Stability) and(t Stability) Stability {
	switch {
	case s == t:
		return s
	case s == Undecided || t == Undecided:
		return Undecided
	case s == NonHyperbolic || t == NonHyperbolic:
		return NonHyperbolic
	}
	return Saddle
}
