package method

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A tree is a rooted tree; each one is an order condition.
type tree struct {
	order    int
	density  float64
	children []*tree
}

func treesUpTo(order int) []*tree {
	var all []*tree
	var grow func(order, left int, pool, children []*tree)
	grow = func(order, left int, pool, children []*tree) {
		if left == 0 {
			t := &tree{order, float64(order), slices.Clone(children)}
			for _, c := range children {
				t.density *= c.density
			}
			all = append(all, t)
		}
		for i, c := range pool {
			if c.order <= left {
				grow(order, left-c.order, pool[i:], append(children, c))
			}
		}
	}
	for n := 1; n <= order; n++ {
		grow(n, n-1, all, nil)
	}
	return all
}

// A scheme is a Rosenbrock method in its classical form. With beta = alpha it is a Runge-Kutta method.
type scheme struct{ alpha, beta *mat.Dense }

// weights returns the tree's elementary weight at each stage.
func (s scheme) weights(t *tree) []float64 {
	n, _ := s.alpha.Dims()
	phi, a := slices.Repeat([]float64{1}, n), s.alpha
	if len(t.children) == 1 {
		a = s.beta
	}
	for _, c := range t.children {
		var v mat.VecDense
		v.MulVec(a, mat.NewVecDense(n, s.weights(c)))
		floats.Mul(phi, v.RawVector().Data)
	}
	return phi
}

// order returns the order of the weights b as an approximation at the fraction theta of a step.
// With theta = 0 it is the order up to which an error estimate vanishes.
func (s scheme) order(b []float64, theta float64) int {
	for _, t := range treesUpTo(9) {
		if math.Abs(floats.Dot(b, s.weights(t)[:len(b)])-math.Pow(theta, float64(t.order))/t.density) > 1e-12 {
			return t.order - 1
		}
	}
	return 9
}

func matrixOf(rows [][]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows), nil)
	for i, row := range rows {
		copy(m.RawRowView(i), row)
	}
	return m
}

func weightsAt(theta float64, rows [][]float64, stages int) []float64 {
	b := make([]float64, stages)
	for j, row := range slices.Backward(rows) {
		floats.Add(b[:len(row)], row)
		floats.Scale([]float64{theta, 1 - theta}[j%2], b)
	}
	return b
}

func TestTreeCount(t *testing.T) {
	if got := len(treesUpTo(8)); got != 200 {
		t.Errorf("%d conditions for order 8, want 200", got)
	}
}

func TestRungeKuttaOrderConditions(t *testing.T) {
	for name, want := range map[string]struct {
		m                *tableau
		e, coarse, dense int
	}{
		"euler": {euler, 9, 9, 1}, "midpoint": {midpoint, 9, 9, 2}, "heun": {heun, 9, 9, 2},
		"rk4": {rk4, 9, 9, 3}, "dopri5": {dopri5, 4, 9, 4}, "dop853": {dop853, 5, 3, 7},
	} {
		m := want.m
		s := scheme{matrixOf(m.a), matrixOf(m.a)}
		got := []int{s.order(m.a[m.last], 1), s.order(m.e, 0), s.order(m.coarse, 0)}
		if !slices.Equal(got, []int{m.order, want.e, want.coarse}) {
			t.Errorf("%s: the step and its estimates have orders %v", name, got)
		}
		for _, theta := range []float64{0.2, 0.45, 0.9} {
			if got := s.order(weightsAt(theta, m.interpolant(), len(m.a)), theta); got != want.dense {
				t.Errorf("%s: the interpolant has order %d at %g, want %d", name, got, theta, want.dense)
			}
		}
	}
}

func TestRosenbrockOrderConditions(t *testing.T) {
	m, n := rodas5p, len(rodas5p.c)
	var gamma, alpha, beta mat.Dense
	inverse := matrixOf(m.c)
	inverse.Scale(-1, inverse)
	for i := range n {
		inverse.Set(i, i, 1/m.gamma)
	}
	if err := gamma.Inverse(inverse); err != nil {
		t.Fatal(err)
	}
	alpha.Mul(matrixOf(m.a[:n]), &gamma)
	beta.Add(&alpha, &gamma)
	order := func(weights []float64, theta float64) int {
		var b mat.VecDense
		b.MulVec(gamma.T(), mat.NewVecDense(n, weights))
		return scheme{&alpha, &beta}.order(b.RawVector().Data, theta)
	}
	got := []int{
		order(m.a[n], 1), order(append(slices.Clone(m.a[n-1]), 0), 1),
		order(weightsAt(0.3, m.interpolant(), n), 0.3), order(weightsAt(0.8, m.interpolant(), n), 0.8),
	}
	if !slices.Equal(got, []int{5, 4, 4, 4}) {
		t.Errorf("the step, its partner and the interpolant have orders %v", got)
	}
	for i := range n {
		if math.Abs(floats.Sum(alpha.RawRowView(i))-m.node[i])+math.Abs(floats.Sum(gamma.RawRowView(i))-m.d[i]) > 1e-12 {
			t.Errorf("stage %d: node and d are not the row sums", i)
		}
	}
}
