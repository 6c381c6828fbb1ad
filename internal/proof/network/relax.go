package network

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// maxUnits is the most units whose ranges are split.
const maxUnits = 64

// A relaxation narrows boxes of the units' arguments around the solutions of u = K phi(u) + h.
//
// On a box, each phi_j(u) is s_j u + e_j, where s_j is the slope of its chord and e_j lies in an interval. Every
// solution then satisfies u = G e + g, with G = (I - K S)^-1 K (Kolev's linear interval enclosures, 1998).
// On wide boxes this is far tighter than an interval Jacobian.
// It serves one goroutine.
type relaxation struct {
	m              int
	plain          linearSystem // with slopes of 0, which is the equation itself
	chords         linearSystem
	inverse        []float64
	centres, radii []float64 // of the residuals e
	magnitudes     []float64 // bounds on the terms of each output, for rounding errors
	errors         []float64 // of each equation
}

// A linearSystem is u = gain e + bias ± slack, for e = phi(u) - slopes u.
type linearSystem struct{ gain, slopes, bias, slack []float64 }

func newLinearSystem(m int) linearSystem {
	return linearSystem{make([]float64, m*m), make([]float64, m), make([]float64, m), make([]float64, m)}
}

// newRelaxation serves the boxes within one on which the activations have the given values.
func newRelaxation(loop *loop, outputs interval.Box) *relaxation {
	m := len(outputs)
	r := &relaxation{m: m, plain: newLinearSystem(m), chords: newLinearSystem(m), inverse: make([]float64, m*m)}
	r.centres, r.radii, r.magnitudes, r.errors = make([]float64, m), make([]float64, m), make([]float64, m), make([]float64, m)
	uncertain := interval.Matrix{Mid: mat.NewDense(m, m, nil), Rad: loop.gain.Rad}.MulVec(outputs)
	for i := range m {
		copy(r.plain.gain[i*m:], loop.gain.Mid.RawRowView(i))
		r.plain.bias[i], r.plain.slack[i] = interval.Add(loop.bias[i], uncertain[i]).Ball()
	}
	return r
}

// narrow shrinks a box for as long as that pays. It returns false if the box holds no solution, and otherwise the
// unit to split, which is -1 if the envelopes can tell no more.
func (r *relaxation) narrow(box []span) (split int, ok bool) {
	const fewStrips = 2
	const progress = 0.85 // another round costs as much as another box
	for before := math.Inf(1); ; {
		for j := range box {
			box[j].refine(fewStrips)
		}
		if !r.propagate(&r.plain, box) {
			return 0, false
		}
		system := &r.plain
		if r.linearise(box) {
			if system = &r.chords; !r.propagate(system, box) {
				return 0, false
			}
		}
		after := floats.Sum(r.radii)
		if !(after < progress*before) {
			coarseLeft := slices.ContainsFunc(box, func(u span) bool { return u.finer != nil })
			if split = r.choose(system, box); split >= 0 || !coarseLeft {
				return split, true
			}
			for j := range box {
				box[j].refine(math.MaxInt)
			}
		}
		before = after
	}
}

// linearise sets the system of the chords on a box, and reports whether it could.
//
// For any matrix Y, a solution has u = Y K e + Y h + (I - Y + Y K S) u. So Y need only be near the inverse.
func (r *relaxation) linearise(box []span) bool {
	m, k, y, c := r.m, r.plain.gain, r.inverse, &r.chords
	for j, u := range box {
		c.slopes[j] = u.chord()
		r.magnitudes[j] = math.Abs(r.centres[j]) + r.radii[j] + 2*math.Abs(c.slopes[j])*u.size()
	}
	for i := range m {
		for j, s := range c.slopes {
			y[i*m+j] = -k[i*m+j] * s
		}
		y[i*m+i]++
	}
	if !invert(y, m) {
		return false
	}
	for i, u := range box {
		size := u.size() + math.Abs(r.plain.bias[i])
		for j, x := range k[i*m : (i+1)*m] {
			size += math.Abs(x) * r.magnitudes[j]
		}
		r.errors[i] = r.plain.slack[i] + rounding*size
	}
	square := func(a []float64) blas64.General { return blas64.General{Rows: m, Cols: m, Stride: m, Data: a} }
	blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, square(y), square(k), 0, square(c.gain))
	total := 0.0
	for i := range m {
		bias, slack := 0.0, 0.0
		for j, x := range y[i*m : (i+1)*m] {
			defect := c.gain[i*m+j]*c.slopes[j] - x
			if i == j {
				defect++
			}
			bias += x * r.plain.bias[j]
			slack += math.Abs(x)*r.errors[j] + math.Abs(defect)*box[j].size()
		}
		c.bias[i], c.slack[i], total = bias, slack*(1+rounding), total+slack
	}
	return total < math.MaxFloat64
}

// propagate narrows the box by each row of a system in turn, as the Gauss-Seidel method does, and reports whether
// anything is left. A row bounds its own unit, and also any residual that is wider than the row has room for.
func (r *relaxation) propagate(system *linearSystem, box []span) bool {
	m, centres, radii := r.m, r.centres[:r.m], r.radii[:r.m]
	measure := func(j int) {
		lo, hi := box[j].residual(system.slopes[j])
		centres[j] = lo/2 + hi/2
		radii[j] = hi/2 - lo/2 + rounding*(math.Abs(centres[j])+hi-lo+math.Abs(system.slopes[j])*box[j].size())
	}
	for j := range m {
		measure(j)
	}
	for i := range m {
		row, u := system.gain[i*m:(i+1)*m], &box[i]
		centre, radius := system.bias[i], system.slack[i]+rounding*(math.Abs(system.bias[i])+u.size())
		for j, g := range row {
			centre += g * centres[j]
			radius += math.Abs(g) * radii[j]
		}
		lo, hi, own := u.lo, u.hi, row[i]
		others, reach := centre-own*centres[i], radius-math.Abs(own)*radii[i]+rounding*radius
		if !u.restrict(1+own*system.slopes[i], -own, others-reach, others+reach) {
			return false
		}
		// above and below say how far the sum can fall from its top, or rise from its bottom, and still meet u.
		above, below := centre+radius-u.lo+rounding*radius, u.hi-(centre-radius)+rounding*radius
		for j := 0; j < m && min(above, below) < radius; j++ {
			term, spread := row[j]*centres[j], math.Abs(row[j])*radii[j]
			if j == i || !(2*spread > min(above, below)) {
				continue
			}
			if !box[j].restrict(-row[j]*system.slopes[j], row[j], term+spread-above, term-spread+below) {
				return false
			}
			measure(j)
		}
		if u.lo != lo || u.hi != hi {
			measure(i)
		}
	}
	return true
}

// choose returns the unit whose residual does most to widen the others, among those that splitting would help.
func (r *relaxation) choose(system *linearSystem, box []span) int {
	const resolution = 4 // a residual within a few strips' thickness says more of the envelope than of the box
	chosen, best := -1, 0.0
	for j, u := range box {
		thinnest := slices.MinFunc(u.strips, func(a, b strip) int { return cmp.Compare(a.radius, b.radius) })
		if len(u.strips) == 1 || r.radii[j] < resolution*thinnest.radius {
			continue
		}
		effect := 0.0
		for i := range r.m {
			effect += math.Abs(system.gain[i*r.m+j]) * r.radii[j]
		}
		if effect > best {
			chosen, best = j, effect
		}
	}
	return chosen
}

// invert inverts a small matrix in place by Gauss-Jordan elimination, which at this size is faster than
// LAPACK. It reports whether the pivots were not 0.
func invert(a []float64, m int) bool {
	var swaps [maxUnits]int
	for k := range m {
		best := k
		for i := k + 1; i < m; i++ {
			if math.Abs(a[i*m+k]) > math.Abs(a[best*m+k]) {
				best = i
			}
		}
		pivotRow := a[k*m : (k+1)*m]
		if swaps[k] = best; best != k {
			for j, x := range a[best*m : (best+1)*m] {
				a[best*m+j], pivotRow[j] = pivotRow[j], x
			}
		}
		if pivotRow[k] == 0 {
			return false
		}
		scale := 1 / pivotRow[k]
		pivotRow[k] = 1
		floats.Scale(scale, pivotRow)
		for i := range m {
			if factor := a[i*m+k]; i != k && factor != 0 {
				a[i*m+k] = 0
				floats.AddScaled(a[i*m:(i+1)*m], -factor, pivotRow)
			}
		}
	}
	for k := m - 1; k >= 0; k-- {
		for i := 0; i < m && swaps[k] != k; i++ {
			a[i*m+k], a[i*m+swaps[k]] = a[i*m+swaps[k]], a[i*m+k]
		}
	}
	return true
}
