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

// kind picks out the commonest functions, which are called directly, and those that need a rule of their own.
type kind uint8

const (
	general kind = iota
	add
	sub
	mul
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
			if in := newInstruction(n, places); varies[in.out] {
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

func newInstruction(n *expr.Node, places map[*expr.Node]int32) instruction {
	var args [3]int32
	for i, arg := range n.Args {
		args[i] = places[arg]
		if n.Is("mul") && isComplement(n.Args[1-i], arg) {
			return instruction{kind: logistic, out: places[n], a: args[i], f: n.Func}
		}
	}
	return instruction{kinds[n.Func.Name], places[n], args[0], args[1], args[2], n.Func}
}

// isComplement reports whether n is 1 - y.
func isComplement(n, y *expr.Node) bool { return n.Is("sub") && n.Args[0].Equals(1) && n.Args[1] == y }

func (t *Tape) run(code []instruction) {
	r := t.registers
	for i := range code {
		switch in := &code[i]; {
		case in.kind == add:
			r[in.out] = interval.Add(r[in.a], r[in.b])
		case in.kind == sub:
			r[in.out] = interval.Sub(r[in.a], r[in.b])
		case in.kind == mul:
			r[in.out] = interval.Mul(r[in.a], r[in.b])
		case in.kind == logistic:
			r[in.out] = logisticSlope(r[in.a])
		case in.f.Range == nil:
			r[in.out] = interval.Unknown()
		default:
			r[in.out] = in.f.Range(r[in.a], r[in.b], r[in.c])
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

// Len returns the number of operations up to the end of a group.
func (t *Tape) Len(group int) int { return t.groups[group].end }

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

// NeverZero reports whether the expressions of the first group are proven not to vanish together in the box. A change
// of sign across a pole is no zero, but one across a jump may be, since runs can come to rest on the switch.
func (t *Tape) NeverZero(box interval.Box) bool {
	return t.everyCase(box, 0, t.sidesOfPole, interval.Box.ExcludesZero)
}

// EveryCase reports whether the ranges of a group pass a test, with the two sides of a jump taken as separate cases.
// Each point of the box belongs to one of the cases.
func (t *Tape) EveryCase(box interval.Box, group int, test func(interval.Box) bool) bool {
	return t.everyCase(box, group, t.sidesOfJump, test)
}

// everyCase splits the result of an instruction into the sides that hold it between them, if there are any.
func (t *Tape) everyCase(box interval.Box, group int, sidesOf func(instruction) []interval.Interval, test func(interval.Box) bool) bool {
	const maxSplits = 4 // the number of cases doubles with each
	var passes func(start, splits int) bool
	passes = func(start, splits int) bool {
		for i := start; i < t.Len(group); i++ {
			t.run(t.code[i : i+1])
			out := &t.registers[t.code[i].out]
			if out.Continuous() || splits == maxSplits {
				continue
			}
			if sides := sidesOf(t.code[i]); sides != nil {
				return !slices.ContainsFunc(sides, func(side interval.Interval) bool {
					*out = side
					return !passes(i+1, splits+1)
				})
			}
		}
		t.next = t.Len(group)
		return test(t.Group(group))
	}
	t.Over(box)
	defer t.Over(box)
	return passes(0, 0)
}

func (t *Tape) sidesOfPole(in instruction) []interval.Interval {
	switch a, b := t.registers[in.a], t.registers[in.b]; {
	case in.f.Name == "tan":
		if left, right := interval.TanPieces(a); left != right {
			return []interval.Interval{left, right}
		}
	case in.f.Name == "div" && b.Lo < 0 && b.Hi > 0:
		return []interval.Interval{interval.Div(a, interval.New(b.Lo, 0)), interval.Div(a, interval.New(0, b.Hi))}
	}
	return nil
}

// sidesOfJump rests on comparisons and floor giving whole numbers.
func (t *Tape) sidesOfJump(in instruction) []interval.Interval {
	if y := t.registers[in.out]; in.f.Jump && y.Width() == 1 {
		return interval.At([]float64{y.Lo, y.Hi})
	}
	return nil
}
