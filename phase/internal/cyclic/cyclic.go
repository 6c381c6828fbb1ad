// Package cyclic solves the linear systems of periodic boundary value problems, and finds their Floquet multipliers.
package cyclic

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A System is what both collocation and multiple shooting reduce Newton's equations to. Its unknowns are the
// states x[i] at the nodes of a mesh and a few global ones q: the period and the parameters. Each node is linked to the
// next, and the last to the first, by
//
//	x[i+1]/units[i] + C[i] x[i] + E[i] q = r[i],
//
// and there is a dense border for each of q. The nodes are eliminated in turn with pivoting over both links that hold
// them, which unlike multiplying the links is stable for unstable cycles (Doedel, Keller and Kernévez 1991).
type System struct {
	nodes, size, globals int
	scale, units         []float64 // of each element, and of each in each link
	links                []float64 // the rows of C[i] and E[i], side by side
	borders              []float64 // a row over all x and then q, for each of q
	// Gains holds about the most by which each link magnifies an error across the flow, once the multipliers are known.
	Gains []float64

	stages, last Blocks
	scratch      []float64
}

// Reset makes the links and the borders 0.
func (c *System) Reset(nodes, globals int, scale, units []float64) {
	c.nodes, c.size, c.globals, c.scale, c.units = nodes, len(scale), globals, scale, units
	c.links = vector.Zeros(c.links, nodes*c.size*(c.size+globals))
	c.borders = vector.Zeros(c.borders, globals*(nodes*c.size+globals))
	c.scratch = vector.Zeros(c.scratch, 3*c.size+globals)
}

// Shape returns the numbers of nodes, of elements in each, and of global unknowns.
func (c *System) Shape() (nodes, size, globals int) { return c.nodes, c.size, c.globals }

// Link returns row j of the link from node i.
func (c *System) Link(i, j int) []float64 { return vector.Row(c.links, i*c.size+j, c.size+c.globals) }

// Border returns a row over all x and then q.
func (c *System) Border(b int) []float64 { return vector.Row(c.borders, b, c.nodes*c.size+c.globals) }

// Factor reports whether the system is regular. The stage that eliminates x[i] has the columns x[i], x[i+1], x[0] and
// q. Its rows are the link from node 0 to node i, the link from node i, and the borders.
func (c *System) Factor() bool {
	if !finite.All(c.links) {
		return false
	}
	n, k := c.size, c.globals
	c.stages.Reset(c.nodes, Shape{Rows: 2*n + k, Columns: 3*n + k, Eliminated: n, Candidates: 2 * n})
	stage := c.stages.At(0) // as if it had been eliminated
	for j := range n {
		stage.Row(n + j)[n+j] = 1 / c.units[j]
		copy(stage.Row(n + j)[2*n:], c.Link(0, j))
	}
	for b := range k {
		copy(stage.Row(2*n + b)[2*n:], c.Border(b)[:n])
		copy(stage.Row(2*n + b)[3*n:], c.Border(b)[c.nodes*n:])
	}
	for i := 1; i < c.nodes; i++ {
		previous := stage
		stage = c.stages.At(i)
		carry := func(to, from []float64) {
			copy(to, from[n:2*n])
			copy(to[2*n:], from[2*n:])
		}
		for j := range n {
			carry(stage.Row(j), previous.Row(n+j))
			to, link := stage.Row(n+j), c.Link(i, j)
			copy(to, link[:n])
			to[n+j] = 1 / c.units[i*n+j]
			copy(to[3*n:], link[n:])
		}
		for b := range k {
			carry(stage.Row(2*n+b), previous.Row(2*n+b))
			floats.Add(stage.Row(2*n + b)[:n], vector.Row(c.Border(b), i, n))
		}
		if !stage.Eliminate() {
			return false
		}
	}
	return c.close(stage)
}

// close factors what the last stage leaves, where the node after the last is the first.
func (c *System) close(stage Block) bool {
	n, size := c.size, c.size+c.globals
	c.last.Reset(1, Shape{size, size, size, size})
	last := c.last.At(0)
	for r := range size {
		copy(last.Row(r), stage.Row(n + r)[2*n:])
		floats.Add(last.Row(r)[:n], stage.Row(n + r)[n:2*n])
	}
	return last.Eliminate()
}

// DeterminantSign is right up to a factor that depends only on the shape. The first stage eliminates nothing.
func (c *System) DeterminantSign() float64 { return c.stages.Sign(1) * c.last.Sign(0) }

// Solve overwrites the right-hand sides of the links and then of the borders with x and q.
func (c *System) Solve(x []float64) {
	n, k, work := c.size, c.globals, c.scratch
	globals := x[c.nodes*n:]
	copy(work[n:], x[:n])
	copy(work[2*n:], globals)
	for i := 1; i < c.nodes; i++ {
		stage, node := c.stages.At(i), vector.Row(x, i, n)
		copy(work, work[n:2*n])
		copy(work[n:], node)
		stage.Forward(work)
		copy(node, work)
	}
	copy(work[2*n:], work[n:2*n+k])
	last := c.last.At(0)
	last.Forward(work[2*n:])
	last.Backward(work[2*n:])
	copy(x[:n], work[2*n:])
	copy(globals, work[3*n:])
	for i := c.nodes - 1; i > 0; i-- {
		stage, node := c.stages.At(i), vector.Row(x, i, n)
		copy(work, node)
		copy(work[n:], vector.Row(x, (i+1)%c.nodes, n))
		stage.Backward(work)
		copy(node, work)
	}
}
