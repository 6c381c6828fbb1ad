package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// block is the steps that fill the widest vector.
const block = 8

// A Log is what a kernel leaves of its latest steps, so that Go can show them without a call for each.
type Log struct {
	// Values has the states, the tracked graphs and the time at the start of each step. Steps are the last axis.
	Values Variables
	Length int
	graphs vector
}

func (e *Equations) newLog(length int, graphs vector) Log {
	values := lists.Map(graphs, func(n node) Variable { return e.like(alongLog(n, length)) })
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

// A Relaxation has a kernel that takes a step of Newton's method. Once that has converged it takes the block, logs
// it, and counts down Blocks, to stop at 0. A round costs about half as much as the block's strides.
type Relaxation struct {
	Kernel Kernel
	Log
	Blocks Variable
	// Guesses are the rates at each stage. Any finite ones will do.
	Guesses Variables
}
