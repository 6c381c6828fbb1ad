package enclose

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Tape evaluates groups of scalar expressions over a box. Each group reuses the work of those before it, and is
// computed only when it is asked for. A Tape serves one goroutine.
type Tape struct {
	registers []interval.Interval // the inputs come first
	code      []instruction
	groups    []group
	next      int // the first instruction that has not run on this box
}

type group struct {
	end       int
	registers []int32
	values    interval.Box
}

type instruction struct {
	kind         kind
	out, a, b, c int32
	f            *expr.Function
}

// kind picks out the commonest functions, which are called directly.
type kind uint8

const (
	general kind = iota
	add
	sub
	mul
	scale    // a is a finite constant
	logistic // a (1 - a)
)

var kinds = map[string]kind{"add": add, "sub": sub, "mul": mul}

// Tape compiles groups of the graph's expressions.
func (g *Graph) Tape(groups ...[]*expr.Node) *Tape {
	t := &Tape{registers: make([]interval.Interval, len(g.Inputs))}
	places, varies := map[*expr.Node]int32{}, slices.Repeat([]bool{true}, len(g.Inputs))
	for i, input := range g.Inputs {
		places[input] = int32(i)
	}
	merged := expr.Substitute(nil, slices.Concat(groups...)...)
	for _, members := range groups {
		roots := merged[:len(members)]
		merged = merged[len(members):]
		for _, n := range expr.Order(roots...) {
			if _, done := places[n]; done {
				continue
			}
			places[n] = int32(len(t.registers))
			value, constant := g.Value(n)
			t.registers = append(t.registers, value)
			varies = append(varies, slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return varies[places[arg]] }))
			if constant {
				continue
			}
			if in := t.instruction(n, places, varies); varies[in.out] {
				t.code = append(t.code, in)
			} else {
				t.run([]instruction{in})
			}
		}
		compiled := group{end: len(t.code), values: make(interval.Box, len(roots))}
		for _, root := range roots {
			compiled.registers = append(compiled.registers, places[root])
		}
		t.groups = append(t.groups, compiled)
	}
	return t
}

func (t *Tape) instruction(n *expr.Node, places map[*expr.Node]int32, varies []bool) instruction {
	var args [3]int32
	for i, arg := range n.Args {
		args[i] = places[arg]
	}
	in := instruction{kinds[n.Func.Name], places[n], args[0], args[1], args[2], n.Func}
	if in.kind != mul {
		return in
	}
	for i, arg := range n.Args {
		x, other := t.registers[args[i]], n.Args[1-i]
		if !varies[args[i]] && x.Is(x.Lo) && x.Flaws == 0 {
			return instruction{kind: scale, out: in.out, a: args[i], b: args[1-i], f: n.Func}
		}
		if other.Is("sub") && other.Args[0].Equals(1) && other.Args[1] == arg {
			return instruction{kind: logistic, out: in.out, a: args[i], f: n.Func}
		}
	}
	return in
}

func (t *Tape) run(code []instruction) {
	r := t.registers
	for i := range code {
		in := &code[i]
		switch in.kind {
		case add:
			r[in.out] = interval.Add(r[in.a], r[in.b])
		case sub:
			r[in.out] = interval.Sub(r[in.a], r[in.b])
		case mul:
			r[in.out] = interval.Mul(r[in.a], r[in.b])
		case scale:
			r[in.out] = interval.Scale(r[in.a].Lo, r[in.b])
		case logistic:
			r[in.out] = logisticSlope(r[in.a])
		default:
			if in.f.Range == nil {
				r[in.out] = interval.Unknown()
			} else {
				r[in.out] = in.f.Range(r[in.a], r[in.b], r[in.c])
			}
		}
	}
}

// logisticSlope returns y (1 - y), the slope of the sigmoid, without the overestimate of a product.
func logisticSlope(y interval.Interval) interval.Interval {
	at := func(y interval.Interval) interval.Interval {
		return interval.Mul(y, interval.Sub(interval.Point(1), y))
	}
	if !y.Bounded() {
		return at(y)
	}
	slope := interval.Hull(at(interval.Point(y.Lo)), at(interval.Point(y.Hi)))
	if y.Contains(0.5) {
		slope.Hi = 0.25
	}
	return slope.With(y.Flaws)
}

// Len returns the number of operations on the tape.
func (t *Tape) Len() int { return len(t.code) }

// Over sets the box, and returns the tape.
func (t *Tape) Over(box interval.Box) *Tape {
	for i, x := range box {
		t.registers[i] = interval.New(x.Lo, x.Hi)
	}
	t.next = 0
	return t
}

// At sets the box to one point, and returns the tape.
func (t *Tape) At(x []float64) *Tape {
	for i, v := range x {
		t.registers[i] = interval.Point(v)
	}
	t.next = 0
	return t
}

// Group returns the ranges of a group's expressions. The next call for that group overwrites them.
func (t *Tape) Group(k int) interval.Box {
	g := &t.groups[k]
	if t.next < g.end {
		t.run(t.code[t.next:g.end])
		t.next = g.end
	}
	for i, register := range g.registers {
		g.values[i] = t.registers[register]
	}
	return g.values
}

// Clone returns a copy for another goroutine.
func (t *Tape) Clone() *Tape {
	c := *t
	c.registers, c.groups = slices.Clone(t.registers), slices.Clone(t.groups)
	for k, g := range c.groups {
		c.groups[k].values = slices.Clone(g.values)
	}
	return &c
}

// NeverZero reports whether the expressions of the first group are proven not to vanish together in the box. A change
// of sign across a pole is no zero, but one across a jump may be, since runs can come to rest on the switch.
func (t *Tape) NeverZero(box interval.Box) bool {
	return t.everyCase(box, cases{0, (*Tape).sidesOfPole, interval.Box.ExcludesZero})
}

// EveryCase reports whether the ranges of a group pass a test, with the two sides of a jump taken as separate cases.
// Each point of the box belongs to one of the cases.
func (t *Tape) EveryCase(box interval.Box, group int, test func(interval.Box) bool) bool {
	return t.everyCase(box, cases{group, (*Tape).sidesOfJump, test})
}

// cases says how to split and test a group. The two sides between them hold the result of an instruction.
type cases struct {
	group int
	sides func(*Tape, *instruction) (sides [2]interval.Interval, split bool)
	test  func(interval.Box) bool
}

func (t *Tape) everyCase(box interval.Box, c cases) bool {
	const maxSplits = 4 // the number of cases doubles with each
	defer t.Over(box)
	return t.Over(box).casesFrom(0, maxSplits, c)
}

func (t *Tape) casesFrom(start, splits int, c cases) bool {
	end := t.groups[c.group].end
	for i := start; i < end; i++ {
		t.run(t.code[i : i+1])
		out := &t.registers[t.code[i].out]
		if out.Continuous() || splits == 0 {
			continue
		}
		if sides, split := c.sides(t, &t.code[i]); split {
			return !slices.ContainsFunc(sides[:], func(side interval.Interval) bool {
				*out = side
				return !t.casesFrom(i+1, splits-1, c)
			})
		}
	}
	t.next = end
	return c.test(t.Group(c.group))
}

func (t *Tape) sidesOfPole(in *instruction) (sides [2]interval.Interval, split bool) {
	switch a, b := t.registers[in.a], t.registers[in.b]; {
	case in.f.Name == "tan":
		sides[0], sides[1] = interval.TanPieces(a)
		return sides, sides[0] != sides[1]
	case in.f.Name == "div" && b.Lo < 0 && b.Hi > 0:
		return [2]interval.Interval{interval.Div(a, interval.New(b.Lo, 0)), interval.Div(a, interval.New(0, b.Hi))}, true
	}
	return sides, false
}

// sidesOfJump rests on comparisons and floor giving whole numbers.
func (t *Tape) sidesOfJump(in *instruction) (sides [2]interval.Interval, split bool) {
	y := t.registers[in.out]
	return [2]interval.Interval{interval.Point(y.Lo), interval.Point(y.Hi)}, in.f.Jump && y.Width() == 1
}
