package sweep

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

var reductions = map[Kind]ode.Reduction{Min: ode.Min, Max: ode.Max, Mean: ode.Mean}

// A measureSet is a study's measures on one system, sorted by how they are taken.
// Each kind remembers the positions of its own among the study's.
type measureSet struct {
	sys *model.System // with what the measures add to it

	running   []ode.Measure
	runningAt []int
	finals    []*expr.Node
	finalAt   []int
	counters  [][]int // for each event
}

func newMeasureSet(sys *model.System, s *Study) (*measureSet, error) {
	g := &measureSet{sys: sys, counters: make([][]int, len(sys.Events))}
	if !(s.Transient >= 0 && s.Transient < sys.End-sys.Start) && s.Transient != 0 {
		return nil, invalid("the transient is %g, but must lie between 0 and the length of a run, %g", s.Transient, sys.End-sys.Start)
	}
	for i, m := range s.Measures {
		if slices.Contains(s.Measures[:i], m) {
			return nil, invalid("%.60q is measured twice; remove one", m)
		}
		if err := g.add(sys, i, m, s.Transient); err != nil {
			return nil, fmt.Errorf("the measure %.60q: %w", m, err)
		}
	}
	return g, nil
}

func (g *measureSet) add(sys *model.System, position int, m Measure, transient float64) (err error) {
	running := ode.Measure{Kind: ode.Mean, Transient: transient}
	switch m.Kind {
	case Count:
		return g.count(position, m.Of)
	case Final:
		node, err := scalar(sys, m)
		g.finals, g.finalAt = append(g.finals, node), append(g.finalAt, position)
		return err
	case Min, Max, Mean:
		running.Kind = reductions[m.Kind]
		running.Of, err = scalar(sys, m)
	case Exponent:
		if m.Of != "" {
			return invalid("the exponent is that of the whole system, and takes no expression")
		}
		g.sys, running.Of, err = withTangent(sys)
	default:
		return invalid("write min:EXPR, max:EXPR, mean:EXPR, final:EXPR, count:EVENT or exponent")
	}
	g.running, g.runningAt = append(g.running, running), append(g.runningAt, position)
	return err
}

func scalar(sys *model.System, m Measure) (*expr.Node, error) {
	if m.Of == "" {
		return nil, invalid("it needs an expression, as in %s:%s", m.Kind, sys.Label(0))
	}
	node, err := sys.Expression(m.Of)
	if err != nil {
		return nil, err
	}
	if node.Shape.Size() != 1 {
		return nil, invalid("it must be one number, but has shape %v; pick an element, or take its mean(...) or amax(...)", node.Shape)
	}
	return expr.Reshape(node, nil), nil
}

func (g *measureSet) count(position int, name string) error {
	var names []string
	for i, event := range g.sys.Events {
		names = append(names, event.Name)
		if name == "" || name == event.Name {
			g.counters[i] = append(g.counters[i], position)
		}
	}
	switch {
	case names == nil:
		return invalid("the model has no events; add one, such as events: [{name: spike, when: v > 0}]")
	case name != "" && !slices.Contains(names, name):
		return invalid("there is no such event; %s", expr.Suggest(name, names))
	}
	return nil
}

// A readout computes graphs at the end of a run. Goroutines may share one.
type readout struct {
	functions sync.Pool
	size      int // of the state, without what the measures add
}

func newReadout(sys *model.System, nodes []*expr.Node) (*readout, error) {
	function, err := engine.NewFunction(append(sys.Arguments(), sys.Time, sys.Run), nodes...)
	return &readout{sync.Pool{New: func() any { return function.Clone() }}, sys.Size()}, err
}

// read writes each graph's value to its position in dst.
func (r *readout) read(dst []float64, positions []int, o *ode.Outcome, inputs []float64) {
	function := r.functions.Get().(*engine.Function)
	defer r.functions.Put(function)
	for i, value := range function.Append(make([]float64, 0, 8), o.Final[:r.size], inputs, []float64{o.T, float64(o.Run)}) {
		dst[positions[i]] = value
	}
}
