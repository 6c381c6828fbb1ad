package enclose

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Tails bounds functions of one variable on a half-line, where plain intervals give infinity over infinity, as for
// u/(1 + |u|). It follows how fast each term grows. It serves one goroutine.
type Tails struct {
	graph        *Graph
	roots, nodes []*expr.Node
	exponents    []*expr.Node // the arguments of the exponentials
	tape         *Tape        // those; their slopes
}

// Tails prepares functions of the only input of a graph.
func (g *Graph) Tails(roots ...*expr.Node) *Tails {
	t := &Tails{graph: g, roots: roots, nodes: expr.Order(roots...)}
	var slopes []*expr.Node
	for _, n := range t.nodes {
		if n.Is("exp") || n.Is("sigmoid") {
			t.exponents, slopes = append(t.exponents, n.Args[0]), append(slopes, g.Slope(n.Args[0]))
		}
	}
	t.tape = g.Tape(t.exponents, slopes)
	return t
}

// Over encloses the roots on a half-line that does not hold 0.
func (t *Tails) Over(u interval.Interval) interval.Box {
	h := halfLine{start: u.Mig(), side: math.Copysign(1, u.Lo), growths: map[*expr.Node]growth{}, ranges: map[*expr.Node]interval.Interval{}}
	h.expand(t, u)
	for _, n := range t.nodes {
		if value, constant := t.graph.Value(n); constant {
			h.ranges[n], h.growths[n] = value, growth{factor: value}
		} else if n.Op == expr.OpVar {
			h.ranges[n], h.growths[n] = u, growth{factor: interval.Point(h.side * h.start), power: interval.Point(1)}
		} else {
			h.apply(n)
		}
	}
	ranges := make(interval.Box, len(t.roots))
	for i, root := range t.roots {
		ranges[i] = h.ranges[root]
	}
	return ranges
}

// A growth is factor (|u|/start)^power exp(rate (|u| - start)), where all three may vary with u within their intervals.
type growth struct{ factor, power, rate interval.Interval }

func (a growth) times(b growth) growth {
	return growth{interval.Mul(a.factor, b.factor), interval.Add(a.power, b.power), interval.Add(a.rate, b.rate)}
}

func (a growth) over(b growth) growth {
	return growth{interval.Div(a.factor, b.factor), interval.Sub(a.power, b.power), interval.Sub(a.rate, b.rate)}
}

func (a growth) raised(exponent interval.Interval) growth {
	return growth{interval.Pow(a.factor, exponent), interval.Mul(a.power, exponent), interval.Mul(a.rate, exponent)}
}

func (a growth) with(factor interval.Interval) growth { return growth{factor, a.power, a.rate} }

func (a growth) negated() growth { return a.with(interval.Neg(a.factor)) }

var unity = growth{factor: interval.Point(1)}

// A halfLine holds what is known of each node for side*u >= start.
type halfLine struct {
	start, side  float64
	growths      map[*expr.Node]growth
	ranges       map[*expr.Node]interval.Interval
	exponentials map[*expr.Node]growth // exp(z), by z
}

// expand finds the growth of each exponential from the mean value theorem for its argument.
func (h *halfLine) expand(t *Tails, u interval.Interval) {
	atStart := slices.Clone(t.tape.At([]float64{h.side * h.start}).Group(0))
	beyond := t.tape.Over(interval.Box{u})
	h.exponentials = map[*expr.Node]growth{}
	for k, z := range t.exponents {
		if slope := beyond.Group(1)[k]; beyond.Group(0)[k].Continuous() && slope.Defined() {
			h.exponentials[z] = growth{factor: interval.Exp(atStart[k]), rate: interval.Scale(h.side, slope)}
		}
	}
}

// bounded reports whether the power and the exponential together never exceed 1. It uses |u|/start <= exp(|u|/start - 1).
func (h *halfLine) bounded(a growth) bool {
	fromPower := interval.Div(interval.Point(max(a.power.Hi, 0)), interval.Point(h.start))
	return interval.Add(a.rate, fromPower).Hi <= 0
}

func (h *halfLine) rangeOf(a growth) interval.Interval {
	size := interval.New(0, math.Inf(1))
	if h.bounded(a) {
		size.Hi = 1
	}
	if h.bounded(unity.over(a)) {
		size.Lo = 1
	}
	return interval.Mul(a.factor, size)
}

// sum takes the growth of the faster term out of both.
func (h *halfLine) sum(a, b growth) growth {
	if b.factor.Is(0) {
		return a
	}
	if a.factor.Is(0) {
		return b
	}
	if !h.bounded(b.over(a)) {
		a, b = b, a
	}
	return a.with(interval.Add(a.factor, h.rangeOf(b.over(a.with(unity.factor)))))
}

// apply sets the range of a node, and its growth. The flaws are those of plain intervals.
func (h *halfLine) apply(n *expr.Node) {
	var args [3]interval.Interval
	for i, arg := range n.Args {
		args[i] = h.ranges[arg]
	}
	y := interval.Unknown()
	if n.Func.Range != nil {
		y = n.Func.Range(args[0], args[1], args[2])
	}
	h.ranges[n], h.growths[n] = y, growth{factor: y}
	if g, known := h.growthOf(n, args); known && y.Defined() && g.factor.Defined() {
		bounds := h.rangeOf(g)
		h.ranges[n], h.growths[n] = interval.Intersect(y, interval.New(bounds.Lo, bounds.Hi)), g
	}
}

func (h *halfLine) growthOf(n *expr.Node, args [3]interval.Interval) (g growth, known bool) {
	a, b := h.growths[n.Args[0]], h.growths[n.Args[len(n.Args)-1]]
	switch n.Func.Name {
	case "add":
		return h.sum(a, b), true
	case "sub":
		if y := n.Args[1]; n.Args[0].Equals(1) && y.Is("sigmoid") { // the difference would hide its decay
			e, known := h.exponentials[y.Args[0]]
			return unity.over(h.sum(unity, e)), known
		}
		return h.sum(a, b.negated()), true
	case "neg":
		return a.negated(), true
	case "abs":
		return a.with(interval.Abs(a.factor)), true
	case "mul":
		return a.times(b), true
	case "div":
		return a.over(b), true
	case "square":
		return a.raised(interval.Point(2)), true
	case "sqrt":
		return a.raised(interval.Point(0.5)), true
	case "pow":
		return a.raised(args[1]), args[1].Bounded()
	case "exp":
		g, known = h.exponentials[n.Args[0]]
		return g, known
	case "sigmoid":
		e, known := h.exponentials[n.Args[0]]
		return unity.over(h.sum(unity, unity.over(e))), known
	case "min":
		return choose(args[0].Hi <= args[1].Lo, args[1].Hi <= args[0].Lo, a, b)
	case "max":
		return choose(args[0].Hi <= args[1].Lo, args[1].Hi <= args[0].Lo, b, a)
	case "if":
		return choose(!args[0].Contains(0), args[0].Is(0), h.growths[n.Args[1]], b)
	}
	return g, false
}

// choose returns the branch that is taken throughout, if there is one.
func choose(alwaysA, alwaysB bool, a, b growth) (g growth, known bool) {
	if alwaysA {
		return a, true
	}
	return b, alwaysB
}
