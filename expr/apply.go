package expr

import "slices"

// Apply returns the named function of the table, taken element by element.
func Apply(function string, args ...*Node) *Node {
	f := table[function]
	if f == nil || f.Arity != len(args) {
		fail("there is no function %s of %d arguments", function, len(args))
	}
	shape := commonShape(args...)
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Op == OpView && len(arg.Args[0].Shape) == 0 {
			args[i] = arg.Args[0]
		} else if value, ok := arg.Uniform(); ok && len(arg.Shape) > 0 {
			args[i] = Number(value) // folding would write it out in full, and equal copies would not merge
		}
	}
	result := simplified(function, args)
	if result == nil {
		result = finish(&Node{Op: OpApply, Shape: commonShape(args...), Args: args, Func: f})
	}
	return Broadcast(result, shape)
}

// combined joins each of the others to first in turn, by a function of two arguments.
func combined(function string, first *Node, others []*Node) *Node {
	for _, other := range others {
		first = Apply(function, first, other)
	}
	return first
}

// simplified returns a simpler form of function(args), or nil. It leaves 0/x
// alone, so that 0/0 is never taken for 0.
func simplified(function string, args []*Node) *Node {
	a, b := args[0], args[len(args)-1]
	if function == "if" {
		if condition, ok := a.Uniform(); ok && condition != 0 {
			return args[1]
		} else if value, same := b.Uniform(); ok || args[1] == b || same && args[1].Equals(value) {
			return b
		}
		return nil
	}
	if a.IsConst() && b.IsConst() {
		return nil
	}
	switch function {
	case "add":
		return simplifiedSum(a, b)
	case "sub":
		if b.IsConst() || b.Is("neg") || a.Equals(0) {
			return Add(a, Neg(b))
		}
	case "neg":
		if a.Is("neg") {
			return a.Args[0]
		}
	case "mul":
		return simplifiedProduct(a, b)
	case "div":
		return simplifiedQuotient(a, b)
	case "pow":
		return simplifiedPower(a, b)
	}
	return nil
}

func simplifiedSum(a, b *Node) *Node {
	switch {
	case a.Equals(0):
		return b
	case b.Equals(0):
		return a
	case b.Is("neg"):
		return Sub(a, b.Args[0])
	case a.Is("neg"):
		return Sub(b, a.Args[0])
	}
	return nil
}

func simplifiedProduct(a, b *Node) *Node {
	if b.IsConst() {
		a, b = b, a
	}
	switch {
	case a.Equals(0):
		return a
	case a.Equals(1):
		return b
	case a.Equals(-1):
		return Neg(b)
	case a == b:
		return Apply("square", a)
	case a.IsConst() && b.Is("neg"):
		return Mul(Neg(a), b.Args[0])
	}
	return nil
}

// simplifiedQuotient also spots the logistic, whose slope is finite where the
// quotient rule gives Inf/Inf.
func simplifiedQuotient(a, b *Node) *Node {
	if b.Equals(1) {
		return a
	}
	if b.Is("add") {
		for i, term := range b.Args {
			if term.Is("exp") && b.Args[1-i].Equals(1) {
				return Mul(a, Apply("sigmoid", Neg(term.Args[0])))
			}
		}
	}
	return nil
}

func simplifiedPower(base, exponent *Node) *Node {
	switch {
	case exponent.Equals(0):
		return Number(1)
	case exponent.Equals(1):
		return base
	case exponent.Equals(2):
		return Apply("square", base)
	case exponent.Equals(0.5):
		return Apply("sqrt", base)
	}
	return nil
}

// Add returns a + b.
func Add(a, b *Node) *Node { return Apply("add", a, b) }

// Sub returns a - b.
func Sub(a, b *Node) *Node { return Apply("sub", a, b) }

// Mul returns a * b.
func Mul(a, b *Node) *Node { return Apply("mul", a, b) }

// Div returns a / b.
func Div(a, b *Node) *Node { return Apply("div", a, b) }

// Neg returns -a.
func Neg(a *Node) *Node { return Apply("neg", a) }

// Scale returns c * a.
func Scale(c float64, a *Node) *Node { return Mul(Number(c), a) }

// Min returns the lesser of a and b, or NaN if either is NaN.
func Min(a, b *Node) *Node { return Apply("min", a, b) }

// Max returns the greater of a and b, or NaN if either is NaN.
func Max(a, b *Node) *Node { return Apply("max", a, b) }

// Less returns 1 where a < b, and otherwise 0.
func Less(a, b *Node) *Node { return Apply("lt", a, b) }

// AtMost returns 1 where a <= b, and otherwise 0.
func AtMost(a, b *Node) *Node { return Apply("le", a, b) }

// Equal returns 1 where a == b, and otherwise 0.
func Equal(a, b *Node) *Node { return Apply("eq", a, b) }

// If returns a where condition is not 0, and otherwise b. A NaN in the branch
// that is not taken does no harm.
func If(condition, a, b *Node) *Node { return Apply("if", condition, a, b) }

// And returns 1 where neither a nor b is 0, and otherwise 0.
func And(a, b *Node) *Node { return If(a, truth(b), Number(0)) }

// Or returns 0 where both a and b are 0, and otherwise 1.
func Or(a, b *Node) *Node { return If(a, Number(1), truth(b)) }

// Not returns 1 where a is 0, and otherwise 0.
func Not(a *Node) *Node { return If(a, Number(0), Number(1)) }

// IsComparison reports whether the node is one of <, <=, == and !=.
func (n *Node) IsComparison() bool { return n.Is("lt") || n.Is("le") || n.Is("eq") || n.Is("ne") }

// Thresholds returns the comparisons with < or <= that a condition is made of, and that depend on some variables.
func (n *Node) Thresholds(variables ...*Node) []*Node {
	depends := Dependents([]*Node{n}, variables...)
	return slices.DeleteFunc(Order(n), func(part *Node) bool { return !depends[part] || !part.Is("lt") && !part.Is("le") })
}

// Excess returns how far a threshold is passed. It is negative while the comparison is false.
func (n *Node) Excess() *Node { return Sub(n.Args[1], n.Args[0]) }

func truth(a *Node) *Node {
	if a.IsComparison() {
		return a
	}
	return If(a, Number(1), Number(0))
}

// Uniform returns a number in (0, 1) that looks random but is fixed by the bits
// of key and counter.
func Uniform(key, counter *Node) *Node { return Apply("draw", key, counter) }

// Normal is like [Uniform], with the standard normal distribution.
func Normal(key, counter *Node) *Node { return Apply("gauss", key, counter) }
