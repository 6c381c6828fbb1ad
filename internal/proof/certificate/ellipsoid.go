package certificate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
)

// Ellipsoid is the set d'Pd < Level of offsets d from Centre. It holds one equilibrium, which lies within Error of
// Centre and attracts the whole set. Level and Radius are +Inf if it attracts every run.
type Ellipsoid struct {
	Centre []float64
	Error  float64
	P      *mat.SymDense // nil for the identity
	Level  float64
	// Radius is that of a ball about Centre within the set.
	Radius float64
}

// Quadratic proves ellipsoids of one shape about the equilibria of a network. It serves one goroutine.
//
// Within an ellipsoid, the secant slopes of each unit about the equilibrium lie in a sector m ± h, which is narrow for a
// saturated unit. By the S-procedure, d'Pd then falls if, for some positive diagonal T,
//
//	P J + J' P + P B (h^2 / T) B' P + C' T C,  with J = A + B m C,
//
// is negative definite.
type Quadratic struct {
	net     *network.Network
	p       *mat.SymDense
	pa, pb  interval.Matrix
	largest float64   // bounds the square root of P's largest eigenvalue
	spread  float64   // bounds |d| where d'Pd <= 1
	extents []float64 // bound |C d| there, for each unit
	drives  []float64 // the lengths of the columns of P B

	lastSize float64 // the equilibria of a network are often alike

	bT                *mat.Dense // the transpose of P B
	symmetricA, c, cT krylov.Operator
}

// NewQuadratic prepares the proofs for a matrix P, or for balls if P is nil. It returns nil if it cannot bound P.
func NewQuadratic(ctx context.Context, net *network.Network, p *mat.SymDense) *Quadratic {
	m, n := net.C.Dims()
	q := &Quadratic{net: net, p: p, pa: net.A, pb: net.B, largest: 1, spread: 1}
	dual := net.C // times the inverse of P
	if p != nil {
		exact := interval.Exact(mat.DenseCopyOf(p))
		inverse, ok := DefiniteInverse(p)
		if q.largest = NormBound(ctx, p); !ok || math.IsInf(q.largest, 0) {
			return nil
		}
		q.pa, q.pb, dual = exact.Mul(net.A), exact.Mul(net.B), net.C.Mul(inverse)
		var trace interval.Interval
		for i := range n {
			trace = interval.Add(trace, inverse.At(i, i))
		}
		q.spread = interval.Sqrt(trace).Hi
	}
	q.bT = mat.DenseCopyOf(q.pb.Mid.T())
	for i := range m {
		var square interval.Interval
		for k := range n {
			square = interval.Add(square, interval.Mul(dual.At(i, k), net.C.At(i, k)))
		}
		q.extents, q.drives = append(q.extents, interval.Sqrt(square).Hi), append(q.drives, vector.Length(q.bT.RawRowView(i)))
	}
	var sum mat.Dense
	sum.Add(q.pa.Mid, q.pa.Mid.T())
	q.symmetricA, q.c, q.cT = operator(&sum), operator(net.C.Mid), operator(net.C.Mid.T())
	return q
}

// NormBound returns a proven bound on the square root of the largest eigenvalue of a positive definite matrix, or +Inf.
func NormBound(ctx context.Context, p *mat.SymDense) float64 {
	const room = 1.003 // for the error of the estimate
	n := p.SymmetricDim()
	bound, _ := topEigenpair(ctx, operator(p), n)
	bound *= room
	if !PositiveDefinite(n, func(i, j int) interval.Interval {
		return interval.Sub(onDiagonal(i, j, bound), interval.Point(p.At(i, j)))
	}) {
		return math.Inf(1)
	}
	return interval.Sqrt(interval.Point(bound)).Hi
}

// A sectorSearch is the work on one equilibrium. Sizes are square roots of levels.
type sectorSearch struct {
	*Quadratic
	inputs interval.Box // of the units at the centre
	// If d'Pd falls at least at the rate decay |d|^2, the flow enters the ellipsoid of size offset everywhere. So that
	// holds an equilibrium (Brouwer).
	decay, offset float64
	factors       [2]float64 // of the last multipliers of each kind
}

// An inequality holds m, h and T.
type inequality struct{ middles, halves, multipliers []float64 }

// Prove returns the largest ellipsoid that it can verify about a state very near an equilibrium, or nil. So it does for
// a nil receiver.
func (q *Quadratic) Prove(ctx context.Context, centre []float64) *Ellipsoid {
	if q == nil {
		return nil
	}
	// A thousandth of the decay at the centre pays for the residual.
	const share, firstStep, growth = 1e-3, 1e-3, 4
	s := &sectorSearch{Quadratic: q, inputs: q.net.C.MulVec(interval.At(centre))}
	linear, ok := s.sectors(0)
	if !ok {
		return nil
	}
	clear(linear.halves)
	rate, _ := topEigenpair(ctx, s.form(linear), len(centre))
	if !(rate < 0) {
		return nil
	}
	s.decay = -share * rate
	s.offset = roundUp * 2 * q.largest * length(s.residual(centre)) / s.decay
	s.factors = [2]float64{-rate / 2, 1}
	size := largestPassing(ctx, q.lastSize, sizeTolerance, func(size float64) bool {
		return size <= 2*s.offset || s.search(ctx, size) != nil // a smaller one would be of no use
	})
	q.lastSize = size
	for step := firstStep; step < 1 && size > 2*s.offset; step *= growth {
		if found := s.search(ctx, size); found != nil && s.verify(*found) {
			within := (size - s.offset) / roundUp
			return &Ellipsoid{
				Centre: slices.Clone(centre), Error: roundUp * s.offset * q.spread, P: q.p,
				Level: within * within, Radius: within / q.largest,
			}
		}
		size = min(size, maxSize) * (1 - step)
	}
	return nil
}

// residual encloses P times the rates at the centre.
func (s *sectorSearch) residual(centre []float64) interval.Box {
	rates := s.net.A.MulVec(interval.At(centre)).Plus(s.net.B.MulVec(s.net.Outputs(s.inputs))).Plus(s.net.Constant)
	if s.p == nil {
		return rates
	}
	return interval.Exact(mat.DenseCopyOf(s.p)).MulVec(rates)
}

// sectors returns the sectors for an ellipsoid about the true equilibrium, without multipliers.
func (s *sectorSearch) sectors(size float64) (found inequality, ok bool) {
	for i, phi := range s.net.Phi {
		about := interval.Add(s.inputs[i], interval.Mul(interval.Point(s.extents[i]), interval.New(-s.offset, s.offset)))
		slopes := phi.Secants(about, interval.Add(about, interval.Mul(interval.Point(s.extents[i]), interval.New(-size, size))))
		if !slopes.Bounded() || !slopes.Defined() {
			return found, false
		}
		middle, half := slopes.Ball()
		found.middles, found.halves = append(found.middles, middle), append(found.halves, half)
	}
	found.multipliers = make([]float64, len(found.halves))
	return found, true
}

// penalty returns h^2 / T for a unit, rounded up.
func (e inequality) penalty(i int) float64 {
	if e.halves[i] == 0 {
		return 0
	}
	return interval.Div(interval.Square(interval.Point(e.halves[i])), interval.Point(e.multipliers[i])).Hi
}

// form returns the product with the matrix of the inequality. It leaves out the drives of units so saturated that they
// add less than the decay, all together.
func (s *sectorSearch) form(e inequality) krylov.Operator {
	n, m := s.net.B.Dims()
	inputs, weighted, part, penalties := make([]float64, m), make([]float64, m), make([]float64, n), make([]float64, m)
	var active []int
	for i, drive := range s.drives {
		penalties[i] = e.penalty(i)
		if size := penalties[i]*drive*drive + 2*math.Abs(e.middles[i])*drive*s.extents[i]*s.largest; !(size*float64(m) < s.decay) {
			active = append(active, i)
		}
	}
	return func(dst, z []float64) {
		s.symmetricA(dst, z)
		s.c(inputs, z)
		floats.MulTo(weighted, e.multipliers, inputs)
		for _, i := range active {
			drive := floats.Dot(s.bT.RawRowView(i), z)
			floats.AddScaled(dst, e.middles[i]*inputs[i]+penalties[i]*drive, s.bT.RawRowView(i))
			weighted[i] += e.middles[i] * drive
		}
		s.cT(part, weighted)
		floats.Add(dst, part)
	}
}

// search returns an inequality that seems to hold, or nil. It tries multipliers that are the same for all units, and
// then ones in proportion to each unit's uncertain drive.
func (s *sectorSearch) search(ctx context.Context, size float64) *inequality {
	e, ok := s.sectors(size)
	for kind := 0; ok && kind < len(s.factors); kind++ {
		shape := make([]float64, len(e.halves))
		for i, half := range e.halves {
			if shape[i] = 1 / (s.extents[i] * s.extents[i]); kind == 1 {
				shape[i] = half * s.drives[i] / s.extents[i]
			}
			if s.extents[i] == 0 { // its input never changes, so any multiplier is free
				shape[i] = maxSize
			}
		}
		if s.fitFactor(ctx, e, shape, &s.factors[kind]) {
			return &e
		}
	}
	return nil
}

// fitFactor sets the multipliers to the shape times a factor for which the inequality seems to hold, if there is one.
// Along any vector the form is a + b / factor + c factor, so the least stable vector suggests the next factor.
func (s *sectorSearch) fitFactor(ctx context.Context, e inequality, shape []float64, factor *float64) bool {
	const maxTrials = 5
	n, m := s.net.B.Dims()
	inputs := make([]float64, m)
	low, high := 0.0, math.Inf(1) // bracket the best factor
	for range maxTrials {
		for i, x := range shape {
			e.multipliers[i] = max(*factor*x, math.SmallestNonzeroFloat64)
		}
		rate, z := topEigenpair(ctx, s.form(e), n)
		if rate += 2 * s.decay; rate < 0 || z == nil {
			return rate < 0
		}
		s.c(inputs, z)
		var falling, rising float64
		for i := range m {
			drive := floats.Dot(s.bT.RawRowView(i), z)
			falling += e.penalty(i) * drive * drive
			rising += e.multipliers[i] * inputs[i] * inputs[i]
		}
		if gain := math.Pow(math.Sqrt(falling)-math.Sqrt(rising), 2); !(gain > rate) {
			return false // no factor makes the form negative along this vector
		}
		if falling > rising {
			low = *factor
		} else {
			high = *factor
		}
		const longestStep = 16
		if *factor *= min(max(math.Sqrt(falling/rising), 1.0/longestStep), longestStep); !(low < *factor && *factor < high) {
			*factor = math.Sqrt(low * high)
		}
	}
	return false
}

// verify checks the inequality with outward rounding.
//
// The matrix is the symmetric part of 2 P A + C' T C and, for each unit, of b r', where b is its column of P B and
// r = 2 m c + (h^2 / T) b. That of a saturated unit is bounded by |b| |r| times the identity, which spares the product.
func (s *sectorSearch) verify(e inequality) bool {
	n, m := s.net.B.Dims()
	right, decay := interval.NewMatrix(n, m), interval.Point(s.decay)
	b, r := make(interval.Box, n), make(interval.Box, n)
	pbT := s.pb.T()
	for i := range m {
		penalty := interval.Point(e.penalty(i))
		for k := range n {
			b[k] = pbT.At(i, k)
			r[k] = interval.Add(interval.Scale(2*e.middles[i], s.net.C.At(i, k)), interval.Mul(penalty, b[k]))
		}
		if size := interval.Mul(interval.Point(length(b)), interval.Point(length(r))); size.Hi*float64(m) < s.decay {
			decay = interval.Add(decay, size)
			continue
		}
		for k, x := range r {
			right.Set(k, i, x)
		}
	}
	driven, sensed := right.Mul(pbT), s.net.C.T().Mul(diagonal(interval.At(e.multipliers)).Mul(s.net.C))
	return PositiveDefinite(n, func(i, j int) interval.Interval {
		linear := interval.Add(interval.Scale(2, s.pa.At(i, j)), onDiagonal(i, j, decay.Hi))
		return interval.Neg(interval.Add(linear, interval.Add(driven.At(i, j), sensed.At(i, j))))
	})
}

const (
	sizeTolerance = 0.004 // how near to the largest size a search gets
	maxSize       = 1e30
)

// largestPassing returns nearly the largest size that passes a test which smaller sizes pass too. It is 0 if none does,
// and +Inf if that passes. The guess, if not 0, is taken to be close.
func largestPassing(ctx context.Context, guess, tolerance float64, passes func(size float64) bool) float64 {
	const longestStep = 1e3
	low, high, size, step := 0.0, math.Inf(1), guess, 1+4*tolerance
	if !(guess > 0 && guess < maxSize) {
		size, step = 1, 2
	}
	for ; high > (1+tolerance)*low && ctx.Err() == nil; step = min(step*step, longestStep) {
		if passes(size) {
			low = size
		} else {
			high = size
		}
		switch {
		case low > maxSize && passes(math.Inf(1)):
			return math.Inf(1)
		case low > maxSize || high < 1/maxSize:
			return low
		case low == 0:
			size /= step
		case math.IsInf(high, 0):
			size *= step
		default:
			size = math.Sqrt(low * high)
		}
	}
	return low
}
