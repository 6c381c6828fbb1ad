package network

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// A reader follows each element through the graphs of the rates.
type reader struct {
	columns   int
	rates     []scalar
	constants map[*expr.Node]interval.Box
	elements  map[*expr.Node][]scalar
	calls     map[call]*quantity // so that a neuron that is written twice is one unit
}

func read(sys *model.System, variables []*expr.Node) (*reader, error) {
	if sys.Size() > MaxSize {
		return nil, errTooLarge
	}
	r := &reader{constants: map[*expr.Node]interval.Box{}, elements: map[*expr.Node][]scalar{}, calls: map[call]*quantity{}}
	for _, v := range variables {
		for range v.Shape.Size() {
			q := &quantity{column: r.columns}
			q.argument = q
			r.elements[v] = append(r.elements[v], whole(q))
			r.columns++
		}
	}
	roots := enclose.AsWritten(sys, sys.Rates()...)
	varies := expr.Dependents(roots, append(slices.Clone(variables), sys.Time)...)
	nodes := slices.DeleteFunc(expr.Order(roots...), func(n *expr.Node) bool { return !varies[n] })
	users, fixed := map[*expr.Node]int{}, slices.Clone(roots)
	for _, n := range nodes {
		if max(n.Shape.Size(), n.Products(), r.columns*sys.Size()) > MaxSize*MaxSize {
			return nil, errTooLarge
		}
		for _, arg := range n.Args {
			users[arg]++
			fixed = append(fixed, arg)
		}
	}
	fixed = slices.DeleteFunc(fixed, func(n *expr.Node) bool { return varies[n] })
	for i, values := range expr.Enclose(nil, fixed...) {
		r.constants[fixed[i]] = values
	}
	for _, n := range nodes {
		if err := r.follow(n); err != nil {
			return nil, err
		}
		// What several equations use, or what is moved or summed as an array, is an output of neurons.
		for _, arg := range n.Args {
			if users[arg] > 1 || n.Op != expr.OpApply && n.Op != expr.OpNamed {
				r.keepWhole(arg)
			}
		}
	}
	for _, root := range roots {
		for i := range root.Shape.Size() {
			r.rates = append(r.rates, r.at(root, i))
		}
	}
	return r, nil
}

func (r *reader) keepWhole(n *expr.Node) {
	for _, x := range r.elements[n] {
		if x.of != nil {
			x.of.keepWhole()
		}
	}
}

func (r *reader) at(n *expr.Node, i int) scalar {
	if elements := r.elements[n]; elements != nil {
		return elements[i]
	}
	return constant(r.constants[n][i])
}

// follow finds the elements of a node from those of its arguments.
func (r *reader) follow(n *expr.Node) (err error) {
	switch {
	case r.elements[n] != nil:
	case n.Op == expr.OpVar:
		return fmt.Errorf("the rates depend on %s", n.Name)
	case n.Op == expr.OpCall:
		return fmt.Errorf("the rates use %s", n.Routine.Name)
	case n.Op == expr.OpGather && slices.ContainsFunc(n.Args[1:], func(index *expr.Node) bool { return !index.IsConst() }):
		return errors.New("an index depends on the state")
	case n.Op == expr.OpReduce && n.Func.Name != "add":
		return fmt.Errorf("the rates take the %s of an array", n.Func.Name)
	case n.Op == expr.OpApply:
		r.elements[n], err = r.elementwise(n)
	case n.Op == expr.OpDot || n.Op == expr.OpReduce:
		r.elements[n], err = r.summed(n)
	default:
		r.elements[n] = r.rearranged(n)
	}
	return err
}

// broadcast returns the elements of n at the flat positions of a shape.
func (r *reader) broadcast(n *expr.Node, shape expr.Shape) func(int) scalar {
	if n.Shape.Equal(shape) {
		return func(i int) scalar { return r.at(n, i) }
	}
	sources := expr.Eval(nil, expr.Broadcast(expr.Positions(n.Shape), shape))[0].Data
	return func(i int) scalar { return r.at(n, int(sources[i])) }
}

func (r *reader) elementwise(n *expr.Node) (out []scalar, err error) {
	var args []func(int) scalar
	for _, arg := range n.Args {
		args = append(args, r.broadcast(arg, n.Shape))
	}
	out = make([]scalar, n.Shape.Size())
	for i := 0; i < len(out) && err == nil; i++ {
		c := call{f: n.Func}
		for k, arg := range args {
			c.args[k] = arg(i)
		}
		out[i], err = r.apply(c)
	}
	return out, err
}

func (r *reader) summed(n *expr.Node) (out []scalar, err error) {
	shape := n.Args[0].Shape
	if n.Op == expr.OpDot {
		shape = expr.Add(expr.Var("", shape), expr.Var("", n.Args[1].Shape)).Shape
	}
	first, last := r.broadcast(n.Args[0], shape), r.broadcast(n.Args[len(n.Args)-1], shape)
	parts, stride := make([]scalar, shape[n.Axis]), shape[n.Axis+1:].Size()
	for i := range n.Shape.Size() {
		for k := range parts {
			position := (i/stride*len(parts)+k)*stride + i%stride
			if parts[k] = first(position); n.Op == expr.OpReduce {
				continue
			}
			if parts[k], err = r.apply(call{multiply, [3]scalar{parts[k], last(position)}}); err != nil {
				return nil, err
			}
		}
		out = append(out, sum(parts...))
	}
	return out, nil
}

// rearranged follows a node that only moves elements, by moving their positions in the same way.
func (r *reader) rearranged(n *expr.Node) []scalar {
	var pool []scalar
	args := slices.Clone(n.Args)
	for k, arg := range args {
		if n.Op == expr.OpGather && k > 0 {
			break
		}
		args[k] = expr.Add(expr.Positions(arg.Shape), expr.Number(float64(len(pool))))
		if len(args) == 1 && r.elements[arg] != nil {
			pool = r.elements[arg]
			break
		}
		for i := range arg.Shape.Size() {
			pool = append(pool, r.at(arg, i))
		}
	}
	out := make([]scalar, n.Shape.Size())
	for i, source := range expr.Eval(nil, n.With(args...))[0].Data {
		out[i] = pool[int(source)]
	}
	return out
}

var multiply = expr.Mul(expr.Var("", nil), expr.Var("", nil)).Func

// apply computes one element of a function.
func (r *reader) apply(c call) (scalar, error) {
	a, b, minusOne := c.args[0], c.args[1], interval.Point(-1)
	switch name := c.f.Name; {
	case name == "add":
		return sum(a, b), nil
	case name == "sub":
		return sum(a, b.times(minusOne)), nil
	case name == "neg":
		return a.times(minusOne), nil
	case name == "mul" && a.of == nil:
		return b.times(a.offset), nil
	case name == "mul" && b.of == nil:
		return a.times(b.offset), nil
	case name == "div" && b.of == nil:
		return a.over(b.offset), nil
	case name == "if" && a.of == nil && a.offset.Is(0):
		return c.args[2], nil
	case name == "if" && a.of == nil && a.offset.Mig() > 0:
		return b, nil
	case c.f.Range == nil:
		return scalar{}, fmt.Errorf("interval arithmetic cannot bound %s", name)
	}
	return r.nonlinear(c)
}

func (r *reader) nonlinear(c call) (scalar, error) {
	var argument *quantity
	for _, x := range c.args {
		switch {
		case x.of == nil:
		case argument != nil && argument != x.of.argument:
			return scalar{}, errors.New("a nonlinear term depends on more than one sum of states")
		default:
			argument = x.of.argument
		}
	}
	switch {
	case argument == nil:
		return constant(c.f.Range(c.args[0].offset, c.args[1].offset, c.args[2].offset)), nil
	case argument.nonlinear:
		return scalar{}, errors.New("a nonlinear term depends on a sum of other nonlinear terms")
	case r.calls[c] == nil:
		r.calls[c] = &quantity{column: -1, call: c, argument: argument, nonlinear: true, unit: true}
	}
	const callsPerUnit = 16 // more than any activation is written with
	if len(r.calls) > callsPerUnit*MaxSize {
		return scalar{}, errTooLarge
	}
	return whole(r.calls[c]), nil
}
