package method

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// The explicit methods. A new one needs only its table.
var (
	Euler    = euler.method()
	Midpoint = midpoint.method()
	Heun     = heun.method()
	RK4      = rk4.method()
	Dopri5   = dopri5.method()
	Dop853   = dop853.method()
)

func (m *tableau) method() *Method {
	return &Method{
		Try: m.try, Complete: m.complete, Order: m.order, Adaptive: m.e != nil, Degree: len(m.interpolant()), Stable: m.stable,
		Stages: m.last, Evaluations: m.last, ForInterpolant: len(m.a) - 1 - m.last, table: m,
	}
}

func (m *tableau) try(s *Trial, f *Field) {
	if s.Rate == nil {
		s.Rate = f.At(s.T, s.X)
	}
	k, points := []vector{s.Rate}, []vector{s.X}
	for i := 1; i <= m.last; i++ {
		t, a := s.timeAt(m.node(i)), m.a[i]
		points = append(points, s.advanced(a, k))
		if i < m.last && f.sums != nil {
			k = append(k, f.atStage(t, points[i], s.beforeNewest(a, k), expr.Scale(a[i-1], s.Dt), k[i-1], expr.Substitute))
		} else if i < m.last || m.e != nil {
			k = append(k, f.At(t, points[i]))
		}
	}
	s.Next, s.Stages = points[m.last], k
	m.complete(s, f)
	if m.e == nil {
		return
	}
	s.NextRate = k[m.last]
	s.Error = func(norm func(vector) node) node {
		size := func(e []float64) node { return graph.Square(mul(s.Dt, norm(graph.Sum(e, k)))) }
		fine := size(m.e)
		if m.coarse == nil {
			return fine
		}
		return div(graph.Square(fine), add(add(expr.Scale(0.01, size(m.coarse)), num(1e-100)), fine))
	}
	// The last two stages are at one time, so their difference gives the fastest rate of decay.
	// The weights bring out the elements that limit the step.
	s.Stiffness = func(weights vector) node {
		rise, run := k[m.last].Minus(k[m.last-1]), s.Next.Minus(points[m.last-1])
		return div(mul(s.Dt, rise.WeightedNorm(weights)), run.WeightedNorm(weights))
	}
}

// complete makes the interpolant, with any further stages that it takes.
func (m *tableau) complete(s *Trial, f *Field) {
	k := slices.Clip(s.Stages)
	for i := m.last + 1; i < len(m.a); i++ {
		k = append(k, f.At(s.timeAt(m.node(i)), s.advanced(m.a[i], k)))
	}
	s.Interpolant = lists.Map(m.interpolant(), func(weights []float64) vector { return graph.Sum(weights, k).Times(s.Dt) })
}

// advanced returns x + dt Σ a[j] k[j], with one operation between the newest k and the result.
func (s *Trial) advanced(a []float64, k []vector) vector {
	newest := len(a) - 1
	return s.beforeNewest(a, k).PlusSum(s.Dt, a[newest:], k[newest:])
}

// beforeNewest is [Trial.advanced] without its last term.
func (s *Trial) beforeNewest(a []float64, k []vector) vector {
	earlier := a[:len(a)-1]
	if s.Dt.IsConst() || len(earlier) < 2 {
		return s.X.PlusSum(s.Dt, earlier, k)
	}
	return s.X.Plus(graph.Sum(earlier, k).Times(s.Dt))
}

// Nodes returns the distinct fractions of a fixed step at which it computes the rates, in rising order.
func (m *Method) Nodes() (nodes []float64) {
	for i := range m.Stages {
		nodes = append(nodes, m.table.node(i))
	}
	return slices.Compact(nodes)
}

// InGo returns a function that takes fixed steps of a Go function of t and x, without graphs. It
// moves x on from the time origin + index*dt, and serves one goroutine.
func (m *Method) InGo(f *expr.Routine, size int, origin, dt float64) func(x []float64, index float64, steps int) {
	// In each table with a fixed step, a stage looks only at the one before.
	type stage struct{ lead, share float64 }
	var stages []stage
	for j := range m.Stages {
		stages = append(stages, stage{dt * m.table.a[j+1][j], dt * m.table.a[m.Stages][j]})
	}
	buffer := make([]float64, 3*size+1)
	return func(x []float64, index float64, steps int) {
		n := len(x) // slices of one known length need no bounds checks
		y, k, sum, t := buffer[:n], buffer[n:][:n], buffer[2*n:][:n], buffer[3*n:]
		rates, args := f.Run, [][]float64{t, y}
		inner, last := stages[:len(stages)-1], stages[len(stages)-1]
		copy(y, x)
		copy(sum, x)
		for range steps {
			start := origin + index*dt
			t[0] = start
			for _, stage := range inner {
				rates(k, args)
				for j, rate := range k {
					y[j] = x[j] + stage.lead*rate
					sum[j] += stage.share * rate
				}
				t[0] = start + stage.lead
			}
			rates(k, args)
			for j, rate := range k {
				next := sum[j] + last.share*rate
				x[j], y[j], sum[j] = next, next, next
			}
			index++
		}
	}
}
