package kernel

import (
	"cmp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// A Log is what a kernel leaves of its latest steps, so that Go can show them without a call for each.
type Log struct {
	// Values has the states, the tracked graphs and the time at the start of each step. Steps are the last axis.
	Values Variables
	Length int
	graphs vector
}

func (e *Equations) newLog(length int, graphs vector) Log {
	values := graph.Map(graphs, func(n node) Variable { return e.like(alongLog(n, length)) })
	return Log{values, length, graphs}
}

// alongLog repeats a graph for each entry of a log.
func alongLog(n node, length int) node {
	if length == 1 {
		return n
	}
	return expr.Broadcast(expr.Expand(n, len(n.Shape)), append(slices.Clone(n.Shape), length))
}

// logLength returns how many entries suit some graphs. Each step rewrites them all, which only a small system has idle vector units for.
func logLength(graphs vector) int {
	const mostElements, mostBlocks = 320, 4
	if slices.ContainsFunc(graphs, func(n node) bool { return len(n.Shape) == expr.MaxRank }) {
		return 1
	}
	return max(1, block*min(mostElements/block/graphs.Size(), mostBlocks))
}

// enter logs the start of a step at [Program.Entry], which moves on if the step is taken.
func (p *Program) enter(u *updates, t, taken node) {
	log, isDue, next := p.Log(), one, add(p.Entry.node, taken)
	if log.Length > 1 {
		isDue = expr.Equal(expr.Range(log.Length), p.Entry.node)
	}
	u.setAll(isDue, log.Values, graph.Map(p.bind(t, p.X.nodes(), log.graphs...), func(n node) node { return alongLog(n, log.Length) }))
	u.set(one, p.Entry, next)
	u.stop = or(cmp.Or(u.stop, zero), atMost(num(float64(log.Length)), next))
}
