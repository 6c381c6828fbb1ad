package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// In a stride, steady lags read only whole steps. Their rows and fractions are then the same in each
// step, and need no search. Where each connection has a lag of its own, what depends only on long
// lags is computed for several steps at once: neighbouring rows fill a vector, and gathers become loads.

// aheadSteps is how many steps one run of [Program.Ahead] covers. The first of them is already taken,
// and its end serves as the start of the next.
const aheadSteps = 8

// AheadStrides is how many strides may follow one run of [Program.Ahead].
const AheadStrides = aheadSteps - 1

// A stride is the plan for them.
type stride struct {
	*Past
	e       *Equations
	rates   vector
	long    []tap
	short   []tap
	inputs  []node      // the largest parts of the rates that depend on long taps alone
	offsets []float64   // of the stages from the start of a step
	values  []Variables // of the inputs, for each offset and then each step
}

func (e *Equations) newStride() *stride {
	p := e.Past
	s := &stride{Past: p, e: e, rates: strict(e.Rates, e.undefined)}
	for _, t := range p.taps {
		s.classify(t)
	}
	if s.long == nil {
		return s
	}
	long := expr.Dependents(s.rates, variablesOf(s.long)...)
	changing := expr.Dependents(s.rates, slices.Concat(variablesOf(s.short), e.X.nodes(), vector{e.T.node, e.Frozen.node})...)
	users := slices.Clone(s.rates)
	for _, n := range graph.Select(s.rates, func(n node) bool { return changing[n] }) {
		users = append(users, n.Args...)
	}
	for _, n := range users {
		if long[n] && !changing[n] && !slices.Contains(s.inputs, n) {
			s.inputs = append(s.inputs, n)
		}
	}
	s.offsets = e.Method.Nodes()
	if len(s.offsets) > 1 && slices.Contains(s.offsets, 1) {
		s.offsets = s.offsets[1:]
	}
	for range s.offsets {
		s.values = append(s.values, lists.Map(s.inputs, func(n node) Variable {
			return e.like(expr.Zeros(expr.Shape{aheadSteps * n.Shape.Size()}))
		}))
	}
	return s
}

// classify calls a tap long or short. If it has lags of both kinds and is only summed along its rows, it splits it.
func (s *stride) classify(t tap) {
	least := num(aheadSteps * s.e.Dt * (1 - GridSlack))
	isShort, known := expr.Broadcast(less(t.Lag, least), t.Var.Shape).Value()
	if !known || !s.byColumn || s.e.Lanes > 1 || t.Lag.Shape.Size() == 1 {
		s.short = append(s.short, t)
		return
	}
	if !slices.Contains(isShort.Data, 1) {
		s.long = append(s.long, t)
		return
	}
	long, parts := t, map[node]node{}
	long.Var, long.Lag = expr.Var("long", t.Var.Shape), expr.Max(t.Lag, least)
	for _, sum := range graph.Select(s.rates, func(n node) bool { return sumsRowsOf(n, t.Var) }) {
		term, short := sum.Args[0], expr.Const(isShort)
		longTerm := choose(short, zero, expr.Substitute(map[node]node{t.Var: long.Var}, term)[0])
		if weights := term.Args[0]; term.Is("mul") && weights.IsConst() && term.Args[1] == t.Var {
			longTerm, short = mul(choose(short, zero, weights), long.Var), and(weights, short)
		}
		parts[sum] = add(sum.With(longTerm), s.sumOfFew(t, term, short))
	}
	s.rates = expr.Substitute(parts, s.rates...)
	s.short = append(s.short, t)
	if len(parts) > 0 {
		s.long = append(s.long, long)
	}
}

// sumsRowsOf reports whether a node sums the rows of an elementwise function of a matrix.
func sumsRowsOf(n, matrix node) bool {
	if n.Op != expr.OpReduce || n.Func.Name != "add" || n.Axis != 1 || len(matrix.Shape) != 2 || !n.Args[0].Shape.Equal(matrix.Shape) {
		return false
	}
	uses := expr.Dependents(n.Args, matrix)
	mixes := func(part node) bool { return uses[part] && part != matrix && part.Op != expr.OpApply }
	return n.Args[0] != matrix && uses[n.Args[0]] && !slices.ContainsFunc(expr.Order(n.Args[0]), mixes)
}

// sumOfFew sums the rows of a function of a tap over the few places that a constant marks.
func (s *stride) sumOfFew(t tap, term, marks node) node {
	marked, _ := expr.Broadcast(marks, term.Shape).Value()
	rows, columns := term.Shape[0], term.Shape[1]
	var places, used []float64 // with a column for each row of the term, and filled up with unused ones
	for row := range rows {
		count := 0
		for column, mark := range marked.Data[row*columns:][:columns] {
			if mark == 0 {
				continue
			}
			if count*rows == len(places) {
				places, used = append(places, make([]float64, rows)...), append(used, make([]float64, rows)...)
			}
			places[count*rows+row], used[count*rows+row] = float64(row*columns+column), 1
			count++
		}
	}
	if places == nil {
		return zero
	}
	shape := expr.Shape{len(places) / rows, rows}
	at := expr.Const(expr.Array{Shape: shape, Data: places})
	pick := func(n node) node { return inspect.Elements(expr.Broadcast(n, term.Shape), at) }
	few := t
	few.Var, few.Lag, few.column, few.Now = expr.Var("short", shape), pick(t.Lag), pick(t.column), inspect.Elements(s.signals[t.signal], pick(t.Element))
	s.short = append(s.short, few)
	uses := expr.Dependents([]node{term}, t.Var)
	terms := inspect.Pushed(term, at, func(n, element node) node {
		if n == t.Var {
			return few.Var
		} else if !uses[n] {
			return inspect.Elements(n, element)
		}
		return nil
	})
	return expr.Reduce("add", choose(expr.Const(expr.Array{Shape: shape, Data: used}), terms, zero), 0)
}

// place returns how many rows after the newest a lag reads at a fraction of a step, and at what fraction.
func (s *stride) place(lag node, offset float64) (rows, fraction node) {
	steps := sub(num(offset), expr.Scale(1/s.e.Dt, lag))
	back := expr.Min(expr.Apply("floor", steps), num(-1))
	return add(back, one), sub(steps, back)
}

func (s *stride) computeAhead(u *updates) {
	last := func(n node) node { return expr.Expand(n, len(n.Shape)) }
	for i, offset := range s.offsets {
		batches := map[node]node{}
		for _, t := range s.long {
			rows, fraction := s.place(t.Lag, offset)
			t.column = last(t.column)
			value := s.polynomial(t, add(s.Head.node, last(sub(rows, one))), expr.Range(aheadSteps), last(fraction))
			batches[t.Var] = expr.Broadcast(value, append(slices.Clone(t.Var.Shape), aheadSteps))
		}
		for j, batch := range expr.Batch(aheadSteps, batches, s.inputs...) {
			u.set(one, s.values[i][j], expr.Flatten(expr.Transpose(expr.Reshape(batch, expr.Shape{s.inputs[j].Shape.Size(), aheadSteps}))))
		}
	}
}

// ratesAt returns the rates at a fraction of a step that starts at a time, as graphs of X.
func (s *stride) ratesAt(start node, offset float64) vector {
	e := s.e
	values := map[node]node{e.T.node: add(start, num(offset*e.Dt))}
	for _, t := range s.short {
		rows, fraction := s.place(t.Lag, offset)
		correction := sub(expr.Substitute(values, t.Now)[0], s.polynomial(t, s.Head.node, zero, num(1+offset)))
		overlaps := less(t.Lag, num(e.Dt*(1-GridSlack)))
		values[t.Var] = add(s.polynomial(t, add(s.Head.node, rows), zero, fraction), choose(overlaps, correction, zero))
	}
	i, step := slices.Index(s.offsets, offset), add(sub(e.Index.node, s.AheadIndex.node), one)
	if i < 0 {
		i, step = len(s.offsets)-1, sub(step, one)
	}
	for j, input := range s.inputs {
		size := input.Shape.Size()
		position := add(clip(expr.Scale(float64(size), step), 0, float64(size*AheadStrides)), expr.Range(size))
		values[input] = expr.Reshape(expr.Gather(s.values[i][j].node, position), input.Shape)
	}
	return expr.Substitute(values, s.rates...)
}

// try completes a whole fixed step. Stages at the same time share what they read.
func (s *stride) try(trial *method.Trial) {
	known := map[float64]vector{}
	local := &method.Trial{T: zero, Dt: trial.Dt, End: trial.Dt, X: trial.X}
	s.e.Method.Try(local, method.FieldOf(func(t node, x vector) vector {
		elapsed, _ := t.Uniform()
		offset := elapsed / s.e.Dt
		if known[offset] == nil {
			known[offset] = s.ratesAt(trial.T, offset)
		}
		return expr.Substitute(trial.X.Bindings(nil, nil, x), known[offset]...)
	}))
	trial.Next, trial.Rate, trial.Interpolant = local.Next, local.Rate, local.Interpolant
}
