package kernel

import (
	"math/bits"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Past is what a system with delays remembers: for each step, a polynomial for every element of the
// signals that its taps read (the method of steps, with a continuous extension; Bellen and Zennaro,
// Numerical Methods for Delay Differential Equations). A step leaves its polynomials in Newest, Go
// appends them to a [Store], and kernels read that by gathers.
type Past struct {
	t, origin node // the time, and that of the start
	lanes     int
	taps      []tap
	delayed   map[node]node // a graph of the taps for each of the system's delays
	signals   vector
	lags      vector // of the system's delays
	// Terms is the number of coefficients in a polynomial, and Width that of all in a step.
	Terms, Width int
	// Elements is the size of the signals. If Jumped is in use, each has one more column after its
	// terms, with the time at which it next jumps. A spike then costs steps only for its own connections.
	Elements int
	Jumped   Variable // 1 in the elements that a reset has changed, or the zero value
	// Places has the position in the flat state of each element of the signals, or -1 if it is not one of a state.
	Places []int
	// Steady says that no lag changes in a run.
	Steady bool
	// A breakpoint is a time at which a derivative of the state jumps, and its order is that of the
	// lowest. Steps land where those up to lastOrder arrive through a lag.
	FirstOrder, lastOrder float64
	distinctLags          float64

	Head       Variable  // the row of the last step
	Newest     Variable  // its polynomials, term by term
	Start, Dt  Variable  // and its place
	Arrived    Variable  // the lowest order of the breakpoints that arrived at its end, or +Inf
	Longest    Variable  // lag so far
	AheadIndex Variable  // the Index at which [Program.Ahead] last ran
	Oldest     Variable  // the earliest time that must be kept
	Starts     Variables // the first state of the run
	Peaks      Variables // the largest magnitude that each signal has had
	// byColumn keeps the rows of a column together, since each element is read at a time of its own.
	byColumn     bool
	firstRows    int
	stores       [Sizes]func() Store
	search       node // gathering from this at a time gives the row that holds it
	table, terms node // stand for those of a store
	rows, pitch  node // stand for its Rows and ColumnStride
	from, length node // stand for the start and the length of the step that is being tried, if there is one
}

type tap struct {
	inspect.Tap
	search node // like that of the past, for the stages of a step
	signal int  // its position among the signals
	column node // of the first term of its polynomials
	blur   node // bounds its error
}

// Store holds a row for each of the latest steps, in the order of time. Unused rows start at +Inf.
type Store struct {
	Rows int
	// Table has the Columns, one after another. Terms has its polynomials, in columns that follow [Past.Newest].
	Table, Terms            Variable
	RowStride, ColumnStride int // in Terms
	lastStart               int // of the first terms that are read together
}

// The columns of a table: a step's start and inverse length, and the time and order of the next breakpoint.
const (
	startColumn = iota
	speedColumn
	breakColumn
	orderColumn
	Columns
)

// Sizes is how many there are of stores, each four times the one before. Each has kernels of its own.
const Sizes = 12

// Store returns that of a size.
func (p *Past) Store(size int) Store { return p.stores[size]() }

// Rows returns how many the store of a size has.
func (p *Past) Rows(size int) int { return p.firstRows << (2 * size) }

// A stand-in is an array to gather from, until [Past.link] puts the real thing in place of the gather.
// Building a Jacobian may take it apart and put it together again.
func standIn() node { return expr.Var("past", expr.Shape{standInSize}) }

const standInSize = 2

func (p *Past) variables() vector { return variablesOf(p.taps) }

// histories returns the formulas for the time before the start, whose bumps steps must not miss.
func (p *Past) histories() vector { return lists.Map(p.taps, func(t tap) node { return t.History }) }

// grain is more than the rounding error of t - lag.
func (p *Past) grain(t, lag node) node {
	return expr.Scale(4*GridSlack, add(add(abs(t), abs(p.origin)), lag))
}

// key returns the time by which to find the step that holds t - lag. It is nudged toward the inside
// of the step that is being tried, so that one which ends on a breakpoint reads only its own side.
func (p *Past) key(t, lag node) node {
	return add(sub(t, lag), mul(choose(less(p.from, t), num(-1), one), p.grain(t, lag)))
}

// mostRead is how many past steps an adaptive one may read through one lag. A brief feature took
// more than that to follow, so no step can miss it.
const mostRead = 12

func (p *Past) startKey(lag node) node { return add(sub(p.t, lag), p.grain(p.t, lag)) }

func (p *Past) rowAtStart(lag node) node { return expr.Gather(p.search, p.startKey(lag)) }

func (p *Past) cell(row node, column float64) node {
	return expr.Gather(p.table, add(row, expr.Scale(column, p.rows)))
}

// term reads one of a tap's polynomials, in the row that is some rows after another.
func (p *Past) term(t tap, row, after node, k int) node {
	start, run := expr.Scale(float64(p.Width), row), add(expr.Scale(float64(p.Width), after), t.column)
	if p.byColumn {
		start, run = add(row, mul(t.column, p.pitch)), after
	}
	return expr.Gather(p.terms, add(start, add(run, expr.Scale(float64(k*p.Elements), p.pitch))))
}

func (p *Past) polynomial(t tap, row, after, fraction node) node {
	return horner(p.Terms, fraction, func(k int) node { return p.term(t, row, after, k) })
}

// horner computes a polynomial in powers of the distance from the middle of a step.
func horner(terms int, fraction node, coefficient func(k int) node) node {
	sum, x := zero, sub(fraction, num(0.5))
	for k := terms - 1; k >= 0; k-- {
		sum = add(coefficient(k), mul(sum, x))
	}
	return sum
}

func (p *Past) read(t tap, row, time node) node {
	fraction := mul(sub(time, p.cell(row, startColumn)), p.cell(row, speedColumn))
	return p.polynomial(t, row, zero, fraction)
}

// overlaps says that a lag is shorter than the step that is being tried, or is 0.
func (p *Past) overlaps(t, lag node) node {
	grain := p.grain(t, lag)
	return atMost(lag, expr.Max(grain, sub(p.length, grain)))
}

// value returns a tap at the time T and the state X. A lag that reaches into the step itself takes
// the present value, less the change over the lag by the last step's polynomial. That is exact
// for a lag of 0, and lets steps be far longer than a short one.
func (p *Past) value(t tap) node {
	now := p.t
	key := p.key(now, t.Lag)
	correction := choose(p.overlaps(now, t.Lag), sub(t.Now, p.read(t, p.Head.node, now)), zero)
	return choose(less(key, p.origin), t.History, add(p.read(t, expr.Gather(t.search, key), sub(now, t.Lag)), correction))
}

// expand writes the taps in some graphs as functions of T and X.
func (p *Past) expand(roots []node) vector {
	if p == nil {
		return roots
	}
	values := map[node]node{}
	for _, t := range p.taps {
		values[t.Var] = p.value(t)
	}
	return expr.Substitute(values, roots...)
}

// extended returns graphs of the taps in which a root is 0 where its argument is negative by no more
// than the error of the past. A signal that drains to 0 leaves polynomials that dip below it.
func (p *Past) extended(graphs vector) vector {
	if p == nil {
		return graphs
	}
	graphs = expr.Substitute(nil, graphs...) // so that equal nodes are one
	roots := inspect.Roots(graphs, p.variables())
	return expr.Rewrite(graphs, func(old, n node) node {
		if !slices.Contains(roots, old) {
			return n
		}
		base, blur := n.Args[0], zero
		for _, t := range p.taps {
			move := map[node]node{t.Var: expr.Broadcast(t.blur, t.Var.Shape)}
			blur = add(blur, abs(graph.Slopes(move, base)[0]))
		}
		return inspect.WithRadicand(n, expr.Min(expr.Max(base, zero), add(base, blur)))
	})
}

// follow adds the slopes of the taps to those of T and X.
func (p *Past) follow(slopes map[node]node) map[node]node {
	if p != nil {
		for i, slope := range graph.Slopes(slopes, p.expand(p.variables())...) {
			slopes[p.taps[i].Var] = slope
		}
	}
	return slopes
}

// link completes a kernel for the store of a size.
func (p *Past) link(u *updates, size int) {
	store, searches := p.Store(size), append(lists.Map(p.taps, func(t tap) node { return t.search }), p.search)
	u.rewrite(func(values []node) []node {
		if values = p.expand(values); u.readsNearby {
			values = p.searchNearby(values, store)
		}
		return expr.Rewrite(values, func(old, n node) node {
			switch {
			case old == p.from:
				return infinity
			case old == p.rows:
				return num(float64(store.Rows))
			case old == p.pitch:
				return num(float64(store.ColumnStride))
			case old == p.length:
				return zero
			case n.Op != expr.OpGather || n.Args[0].Shape.Size() != standInSize:
			case n.Args[0].DependsOn(searches...):
				return expr.Broadcast(store.find(n.Args[1], zero, store.Rows, p.lanes), n.Shape)
			case n.Args[0].DependsOn(p.table):
				return expr.Gather(store.Table.node, n.Args[1])
			case n.Args[0].DependsOn(p.terms):
				return expr.Gather(store.Terms.node, store.asRun(n.Args[1]))
			}
			return n
		})
	})
}

// searchNearby has the stages of a step search only the few rows after the one that its start reads.
func (p *Past) searchNearby(values []node, store Store) []node {
	span := 1 << bits.Len(mostRead+1)
	return expr.Rewrite(values, func(_, n node) node {
		i := slices.IndexFunc(p.taps, func(t tap) bool { return n.Op == expr.OpGather && t.search == n.Args[0] })
		if i < 0 {
			return n
		}
		first := expr.Min(p.rowAtStart(p.taps[i].Lag), num(float64(store.Rows-span)))
		return expr.Broadcast(store.find(n.Args[1], first, span, p.lanes), n.Shape)
	})
}

// asRun writes a position of the form a + [first, first+1, ...] so that the engine reads whole vectors.
func (s Store) asRun(position node) node {
	if !position.Is("add") || position.Args[1].Op != expr.OpConst || len(position.Args[1].Shape) != 1 {
		return position
	}
	return add(clip(position.Args[0], 0, float64(s.lastStart)), position.Args[1])
}

// find returns the last row that starts at or before a time, among a span of rows from one on, by bisection. For one
// time, the last few rounds would leave the vector unit idle and wait for each other, so it counts those rows instead.
func (s Store) find(time, row node, span, lanes int) node {
	const mostCounted = 256
	counted := 1
	if lanes*time.Shape.Size() == 1 {
		counted = min(span, mostCounted)
	}
	for half := span / 2; half >= counted; half /= 2 {
		further := add(row, num(float64(half)))
		row = choose(atMost(expr.Gather(s.Table.node, further), time), further, row)
	}
	if counted == 1 {
		return row
	}
	starts := expr.Slice(s.Table.node, 0, 0, counted)
	if counted < s.Rows {
		starts = expr.Gather(s.Table.node, add(clip(expr.Reshape(row, nil), 0, float64(s.Rows)), expr.Range(counted)))
	}
	return add(row, expr.Max(sub(expr.Sum(atMost(starts, expr.Reshape(time, nil))), one), zero))
}

func variablesOf(taps []tap) vector { return lists.Map(taps, func(t tap) node { return t.Var }) }
