package kernel

import (
	"cmp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Events of one instant apply in their order, each to the state that the one before has left.
// Where the elements of an event share a scalar, they too take turns, as they would if they fired
// a moment apart. Whatever has not had its turn waits for the next run of a kernel.

// The verdicts on an element of a condition.
const (
	Quiet = iota
	Fired
	FiredTooSoon
)

// pileUp is the share of t within which a second firing means that events pile up.
const pileUp = 1e-10

func (es *Events) nextTurn(u *updates) {
	due := lists.Map(es.List, func(event *Event) node { return event.waiting.node })
	es.takeTurn(u, due, lists.Map(es.List, func(event *Event) node { return event.begun.node }))
	u.stop = not(es.Backlog.node)
}

func (es *Events) fire(u *updates, last *Interpolant) {
	t, asked := es.e.T.node, es.e.Asked.node
	fires := lists.Map(es.List, func(event *Event) node { return and(asked, less(event.Held.node, event.holds())) })
	x := es.takeTurn(u, fires, slices.Repeat([]node{zero}, len(fires)))
	for i, event := range es.List {
		u.set(asked, event.Held, event.when)
		u.set(fires[i], event.Last, t)
		if event.touched.Slot != nil {
			u.set(asked, event.touched, zero)
		}
		tooSoon := zero
		if !event.isFloor {
			tooSoon = atMost(sub(t, event.Last.node), expr.Scale(pileUp, abs(t)))
		}
		if es.Located && len(event.Set) > 0 && (!event.ResetsItself || event.landing != nil) {
			tooSoon = or(tooSoon, es.fallsBack(event, x, expr.Scale(pileUp, expr.Max(abs(t), last.dt.node))))
		}
		u.set(one, event.Verdict, choose(fires[i], choose(tooSoon, num(FiredTooSoon), num(Fired)), num(Quiet)))
	}
	u.set(one, es.Firing, some(fires...))
}

// fallsBack says that a reset has only turned the state x around, and that it turns again
// within an instant. Such a bounce may be too low to make the condition false, and the state
// would then pass through the threshold unnoticed.
func (es *Events) fallsBack(event *Event, x vector, instant node) node {
	t, field := es.e.T.node, es.e.Field()
	straight := x.Plus(field.At(t, x).Times(instant))
	curved := x.Plus(field.At(t, straight).Times(instant))
	holdsAt := func(x vector) node { return es.e.bind(add(t, instant), x, cmp.Or(event.landing, event.when))[0] }
	return less(holdsAt(straight), holdsAt(curved))
}

// takeTurn gives one turn to the elements that are due, and returns the new state. begun is 1
// for each event that has had a turn at this instant.
func (es *Events) takeTurn(u *updates, due, begun []node) vector {
	x, backlog := es.e.X.nodes(), zero
	for i, event := range es.List {
		all := and(not(backlog), due[i])
		turn := all
		if es.takesTurns(event) {
			positions := expr.Positions(all.Shape)
			turn = expr.Equal(positions, graph.Least(choose(all, positions, infinity)))
		}
		x = es.reset(event, x, turn, and(not(begun[i]), all))
		if turn != all || backlog != zero {
			waiting := sub(due[i], turn)
			u.set(one, event.waiting, waiting)
			u.set(one, event.begun, not(backlog))
			backlog = some(backlog, waiting)
		}
	}
	u.setAll(one, es.e.X, x)
	es.e.noteJumps(u, x)
	u.set(one, es.Backlog, backlog)
	return x
}

// reset returns the state that an event makes of x. Most values go to the elements whose turn it
// is, and those that count the firings to all at once.
func (es *Events) reset(event *Event, x vector, turn, atOnce node) vector {
	values := lists.Map(event.Set, func(r model.Reset) node { return r.Value })
	if event.touched.Slot != nil { // a value that counts the firings must see those between two steps too
		tests := map[node]node{}
		for _, test := range inspect.Jumps(values, es.tested(event)) {
			if test.IsComparison() && test.Shape.Equal(event.when.Shape) {
				tests[test] = or(test, and(atOnce, not(event.when)))
			}
		}
		values = expr.Substitute(tests, values...)
	}
	values = es.e.adoptGraphs(values...)
	values = expr.Substitute(map[node]node{event.Fired: turn}, es.e.bind(es.e.T.node, x, values...)...)
	x = slices.Clone(x)
	for i, r := range event.Set {
		mask, whole := turn, r.Value.DependsOn(event.Fired)
		if es.countsFirings(event, r) && !whole {
			mask = atOnce
		}
		if len(x[r.State].Shape) == 0 || whole {
			mask = some(mask)
		}
		x[r.State] = choose(mask, values[i], x[r.State])
	}
	return x
}

// tested returns the states and delays that the condition of an event depends on.
func (es *Events) tested(event *Event) vector {
	delayed := lists.Map(es.e.Rolled.Delays, func(d expr.Delay) node { return d.Var })
	return slices.DeleteFunc(append(es.e.X.nodes(), delayed...), func(x node) bool { return !event.When.DependsOn(x) })
}

// countsFirings reports whether a new value tests the array that fires, as in s + sum(v > 1).
// It then covers all the elements of an instant by itself.
func (es *Events) countsFirings(event *Event, r model.Reset) bool {
	jumps := inspect.Jumps([]node{r.Value}, append(es.tested(event), es.e.System.Time))
	return slices.ContainsFunc(jumps, func(n node) bool { return n.Shape.Size() > 1 })
}

func (es *Events) takesTurns(event *Event) bool {
	return event.when.Shape.Size() > 1 && slices.ContainsFunc(event.Set, func(r model.Reset) bool {
		return len(r.Value.Shape) == 0 && !es.countsFirings(event, r) && !r.Value.DependsOn(event.Fired)
	})
}
