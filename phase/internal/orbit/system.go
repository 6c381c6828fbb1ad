// Package orbit finds periodic orbits, stable or not, with their Floquet multipliers and phase responses, and follows
// them as parameters change.
//
// A cycle is the solution of a boundary value problem on a mesh, which one of two schemes discretises. Collocation
// serves small smooth systems. Multiple shooting on the tangent system serves the rest: resets, jumps and kinks, and
// large networks, for which it forms no matrix. Both leave their linear algebra to package cyclic.
//
// Each file uses only those before it:
//   - the problem and its solutions: system, solution, path, problem, motion, stability
//   - the schemes: gauss, collocation, mesh, multipliers; runner, shooting, monodromy
//   - one cycle, by [System.Refine] and [System.Response]: refine, response
//   - steps along any curve of cycles: tracker, follow, crossing, equilibria
//   - runs that look for a cycle: merson, simulation
//   - one family: study, traversal, junction, canard, ends, family
//   - all families, by [System.Follow]: switch, families
//   - a bifurcation in two parameters, by [System.Curve]: critical, curve, homoclinic, plane
package orbit

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// The most states for collocation, and for shooting with a whole matrix of tangents. The work of each grows as the cube.
const mostCollocated, mostDense = 16, 40

// An accuracy holds the relative tolerances of the runs that define a cycle, and of those that give its derivatives.
type accuracy struct {
	states, tangents float64
	samples          float64 // in the path of one period
	// A large system gets at least so many leading multipliers, right to this share of their distance from 0 and from the unit circle.
	leading     int
	multipliers float64
}

// A family of a large system takes the lesser one, which still leaves six digits for half the work.
var precise, economical = accuracy{1e-11, 1e-9, 256, 6, 1e-7}, accuracy{1e-9, 1e-7, 64, 2, 1e-3}

// roughRtol is the relative tolerance of the runs that look for a cycle.
const roughRtol = 1e-5

// A System is an autonomous system, of which each part is compiled when it is first needed. Goroutines may share one.
// A periodic drive must be written as an angle among the states.
type System struct {
	model  *model.System
	size   int
	work   float64 // of the rates
	angles func() []float64
	// A continuous system has no resets and no jumps of its rates. A smooth one has no kinks either.
	continuous, smooth bool
	parts              sync.Map // from a name to a func() any
}

// New compiles nothing.
func New(sys *model.System) *System {
	sys = sys.WithoutDetectors().During(0, 0)
	nodes := expr.Order(sys.Rates()...)
	s := &System{model: sys, size: sys.Size(), work: expr.Work(sys.Rates()...), angles: sync.OnceValue(sys.Angles)}
	s.continuous = len(sys.Events) == 0 && !slices.ContainsFunc(nodes, func(n *expr.Node) bool { return n.Is("if") || n.Func != nil && n.Func.Jump })
	s.smooth = s.continuous && !slices.ContainsFunc(nodes, (*expr.Node).IsRough)
	return s
}

// compiled returns a clone of a part, which it compiles once.
func compiled[T interface{ Clone() T }](s *System, name string, compile func() (T, error)) T {
	once, _ := s.parts.LoadOrStore(name, sync.OnceValues(compile))
	return must(once.(func() (T, error))()).Clone()
}

// must panics as building a graph does, with an [*expr.Error] that the exported methods catch.
func must[T any](part T, err error) T {
	if err != nil {
		panic(err)
	}
	return part
}

func (s *System) field() *field.Field {
	return compiled(s, "field", func() (*field.Field, error) { return field.New(s.model) })
}

// integrator is adaptive whatever the system's solver says, as it is to show the equations and not a scheme.
func (s *System) integrator(rtol float64) *ode.Integrator {
	return compiled(s, fmt.Sprint("run", rtol), func() (*ode.Integrator, error) {
		return ode.NewIntegrator(s.model.WithSolver(model.Solver{Rtol: rtol}), nil, 1)
	})
}

func (s *System) tangents(rtol float64, count int, inputs ...int) *ode.Integrator {
	return compiled(s, fmt.Sprint("tangents", rtol, count, inputs), func() (*ode.Integrator, error) {
		return ode.NewIntegrator(s.model.Tangent(count, inputs...).WithSolver(model.Solver{Rtol: rtol}), nil, 1)
	})
}

func inputsOf(varied []continuation.Parameter) (inputs []int) {
	for _, parameter := range varied {
		inputs = append(inputs, parameter.Input)
	}
	return inputs
}
