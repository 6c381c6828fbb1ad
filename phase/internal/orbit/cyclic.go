package orbit

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A cyclic system is what both collocation and multiple shooting reduce Newton's equations to. Its unknowns are the
// states x[i] at the nodes of a mesh and a few global ones q: the period and the parameters. Each node is linked to the
// next, and the last to the first, by
//
//	x[i+1]/units[i] + C[i] x[i] + E[i] q = r[i],
//
// and there is a dense border for each of q. The nodes are eliminated in turn with pivoting over both links that hold
// them, which unlike multiplying the links is stable for unstable cycles (Doedel, Keller and Kernévez 1991).
type cyclic struct {
	nodes, size, globals int
	scale, units         []float64 // of each element, and of each in each link
	links                []float64 // the rows of C[i] and E[i], side by side
	borders              []float64 // a row over all x and then q, for each of q
	// leastSquares lets the system be singular, as it is within a family of neutral cycles.
	leastSquares bool
	// gains holds about the most by which each link magnifies an error across the flow, once the multipliers are known.
	gains []float64

	stages, last blocks
	svd          mat.SVD
	scratch      []float64
}

// reset makes the links and the borders 0.
func (c *cyclic) reset(nodes, globals int, scale, units []float64) {
	c.nodes, c.size, c.globals, c.scale, c.units = nodes, len(scale), globals, scale, units
	c.links = zeros(c.links, nodes*c.size*(c.size+globals))
	c.borders = zeros(c.borders, globals*(nodes*c.size+globals))
	c.scratch = zeros(c.scratch, 3*c.size+globals)
}

// link returns row j of the link from node i.
func (c *cyclic) link(i, j int) []float64 { return row(c.links, i*c.size+j, c.size+c.globals) }

func (c *cyclic) border(b int) []float64 { return row(c.borders, b, c.nodes*c.size+c.globals) }

// factor reports whether the system is regular. The stage that eliminates x[i] has the columns x[i], x[i+1], x[0] and
// q. Its rows are the link from node 0 to node i, the link from node i, and the borders.
func (c *cyclic) factor() bool {
	n, k := c.size, c.globals
	c.stages.reset(c.nodes, shape{rows: 2*n + k, columns: 3*n + k, eliminated: n, candidates: 2 * n})
	stage := c.stages.at(0) // as if it had been eliminated
	for j := range n {
		stage.row(n + j)[n+j] = 1 / c.units[j]
		copy(stage.row(n + j)[2*n:], c.link(0, j))
	}
	for b := range k {
		copy(stage.row(2*n + b)[2*n:], c.border(b)[:n])
		copy(stage.row(2*n + b)[3*n:], c.border(b)[c.nodes*n:])
	}
	for i := 1; i < c.nodes; i++ {
		previous := stage
		stage = c.stages.at(i)
		carry := func(to, from []float64) {
			copy(to, from[n:2*n])
			copy(to[2*n:], from[2*n:])
		}
		for j := range n {
			carry(stage.row(j), previous.row(n+j))
			to, link := stage.row(n+j), c.link(i, j)
			copy(to, link[:n])
			to[n+j] = 1 / c.units[i*n+j]
			copy(to[3*n:], link[n:])
		}
		for b := range k {
			carry(stage.row(2*n+b), previous.row(2*n+b))
			floats.Add(stage.row(2*n + b)[:n], row(c.border(b), i, n))
		}
		if !stage.eliminate() {
			return false
		}
	}
	return c.close(stage)
}

// close factors what the last stage leaves, where the node after the last is the first.
func (c *cyclic) close(stage block) bool {
	n, size := c.size, c.size+c.globals
	c.last.reset(1, shape{size, size, size, size})
	last := c.last.at(0)
	for r := range size {
		copy(last.row(r), stage.row(n + r)[2*n:])
		floats.Add(last.row(r)[:n], stage.row(n + r)[n:2*n])
	}
	if !c.leastSquares {
		return last.eliminate()
	}
	for r := range size {
		floats.Mul(last.row(r)[:n], c.scale)
	}
	return c.svd.Factorize(mat.NewDense(size, size, last.entries), mat.SVDThin)
}

// determinantSign is right up to a factor that depends only on the shape. The first stage eliminates nothing.
func (c *cyclic) determinantSign() float64 { return c.stages.sign(1) * c.last.sign(0) }

// solve overwrites the right-hand sides of the links and then of the borders with x and q.
func (c *cyclic) solve(x []float64) {
	n, k, work := c.size, c.globals, c.scratch
	globals := x[c.nodes*n:]
	copy(work[n:], x[:n])
	copy(work[2*n:], globals)
	for i := 1; i < c.nodes; i++ {
		stage, node := c.stages.at(i), row(x, i, n)
		copy(work, work[n:2*n])
		copy(work[n:], node)
		stage.forward(work)
		copy(node, work)
	}
	copy(work[2*n:], work[n:2*n+k])
	c.solveLast(work[2*n:])
	copy(x[:n], work[2*n:])
	copy(globals, work[3*n:])
	for i := c.nodes - 1; i > 0; i-- {
		stage, node := c.stages.at(i), row(x, i, n)
		copy(work, node)
		copy(work[n:], row(x, (i+1)%c.nodes, n))
		stage.backward(work)
		copy(node, work)
	}
}

func (c *cyclic) solveLast(x []float64) {
	if !c.leastSquares {
		last := c.last.at(0)
		last.forward(x)
		last.backward(x)
		return
	}
	const noise = 1e-8 // in the links, which come from an integrator
	var solution mat.VecDense
	c.svd.SolveVecTo(&solution, mat.NewVecDense(len(x), x), max(c.svd.Rank(noise), 1))
	copy(x, solution.RawVector().Data)
	floats.Mul(x[:c.size], c.scale)
}
