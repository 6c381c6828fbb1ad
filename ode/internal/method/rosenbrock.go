package method

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Rodas5P is the stiff method.
var Rodas5P = rodas5p.method()

func (m *rosenbrock) method() *Method {
	return &Method{Try: m.try, Order: m.order, Adaptive: true, Degree: len(m.interpolant()), Stages: len(m.c), Evaluations: len(m.c) + 1}
}

// try needs the trial to start at the field's own variables, where the derivatives are taken.
func (m *rosenbrock) try(s *Trial, f *Field) {
	perStep := div(one, s.Dt)
	solve, radius := f.linearise(expr.Scale(1/m.gamma, perStep), s.Live)
	byTime := lists.Map(expr.Tangent(map[node]node{f.t: one}, f.rates...), finiteOrZero)
	var u []vector
	for i := range m.c {
		right := s.Rate
		if i > 0 {
			right = f.At(s.timeAt(m.node[i]), s.X.Plus(graph.Sum(m.a[i], u)))
			right = right.Plus(graph.Sum(m.c[i], u).Times(perStep))
		}
		u = append(u, solve(right.PlusSum(s.Dt, m.d[i:i+1], []vector{byTime})))
	}
	for _, weights := range m.interpolant() {
		s.Interpolant = append(s.Interpolant, graph.Sum(weights, u))
	}
	s.Next = s.X.Plus(s.Interpolant[0])
	s.NextRate = f.At(s.End, s.Next)
	// A very stiff state that follows a slow input ends any step in the right place, however
	// wrong the path between. So the interpolant is held to the equations at one point inside.
	const inside, leeway = 0.4, 50
	miss := solve(f.At(s.timeAt(inside), s.At(num(inside))).Minus(s.Velocity(inside).Times(perStep)))
	s.Error = func(norm func(vector) node) node {
		return graph.Square(expr.Max(norm(u[len(u)-1]), expr.Scale(1./leeway, norm(miss))))
	}
	s.Stiffness = func(vector) node { return mul(s.Dt, radius) }
}
