package algebra

import (
	"math/big"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
)

// Ring rewrites the expressions of one graph within one case: a choice of side for each abs, min, max and comparison.
// The result holds where the Ring's conditions do and the expression is defined.
type Ring struct {
	field
	graph      *enclose.Graph
	atoms      []atom
	done       map[*expr.Node]Fraction
	everywhere bool
	switches   []Fraction // those met so far
	signs      [][]int    // for each switch, its sign in this case and then those still to be tried
}

// atom is an input, or a function of fractions.
type atom struct {
	node     *expr.Node
	function string
	args     []Fraction
}

// EachCase calls visit with a Ring for each case that visit comes across, until it returns false. It reports whether
// all calls returned true within the budget.
//
// Unless everywhere is set, the cases leave out surfaces on which a polynomial in the inputs switches. These have no
// volume, so what is continuous behaves on them as it does beside them.
func EachCase(g *enclose.Graph, budget Budget, everywhere bool, visit func(*Ring) bool) (all bool) {
	defer func() {
		if caught := recover(); caught != nil && caught != (tooLarge{}) {
			panic(caught)
		}
	}()
	var signs [][]int
	for {
		r := &Ring{field: field{Budget: &budget}, graph: g, done: map[*expr.Node]Fraction{}, everywhere: everywhere, signs: signs}
		if !visit(r) {
			return false
		}
		// Move on the last switch that has a sign left, and forget those after it.
		for signs = r.signs; len(signs) > 0 && len(signs[len(signs)-1]) == 1; {
			signs = signs[:len(signs)-1]
		}
		if len(signs) == 0 {
			return true
		}
		signs[len(signs)-1] = signs[len(signs)-1][1:]
	}
}

// Of rewrites scalars of the graph.
func (r *Ring) Of(nodes ...*expr.Node) []Fraction {
	// Exponentials go first, so that a sigmoid knows whether it must be written in terms of one.
	for _, n := range expr.Order(nodes...) {
		if n.Is("exp") || n.Is("expm1") || n.Is("sinh") || n.Is("cosh") {
			r.of(n)
		}
	}
	fractions := make([]Fraction, len(nodes))
	for i, n := range nodes {
		if f := r.of(n); !r.vanishes(f) {
			fractions[i] = f
		}
	}
	return fractions
}

func (r *Ring) of(n *expr.Node) Fraction {
	f, ok := r.done[n]
	if !ok {
		*r.Budget--
		f = r.rewrite(n)
		r.done[n] = f
	}
	return f
}

func (r *Ring) rewrite(n *expr.Node) Fraction {
	if x, ok := r.graph.Value(n); ok && x.Is(x.Lo) {
		return Fraction{numerator: constant(new(big.Rat).SetFloat64(x.Lo))}
	}
	switch {
	case n.Op != expr.OpApply:
		return r.atom(atom{node: n})
	case n.Is("if"):
		c, known := r.of(n.Args[0]).rational()
		if !known {
			panic(tooLarge{})
		}
		return r.of(n.Args[2-c.Sign()*c.Sign()])
	}
	a, b, one := r.of(n.Args[0]), r.of(n.Args[len(n.Args)-1]), number(1)
	switch n.Func.Name {
	case "add":
		return r.add(a, b)
	case "sub":
		return r.sub(a, b)
	case "neg":
		return r.sub(number(0), a)
	case "mul", "square":
		return r.mul(a, b)
	case "div":
		return r.Div(a, b)
	case "pow":
		if k, ok := b.rational(); ok && isSmallWhole(k) {
			return r.pow(a, int(k.Num().Int64()))
		}
	case "exp":
		return r.exp(a, 1)
	case "expm1":
		return r.sub(r.exp(a, 1), one)
	case "sigmoid":
		if e, ok := r.knownExp(a, 1); ok {
			return r.Div(e, r.add(e, one))
		}
	case "tanh":
		if e, ok := r.knownExp(a, 2); ok {
			return r.Div(r.sub(e, one), r.add(e, one))
		}
	case "sinh":
		return r.Div(r.sub(r.exp(a, 1), r.exp(a, -1)), number(2))
	case "cosh":
		return r.Div(r.add(r.exp(a, 1), r.exp(a, -1)), number(2))
	case "log", "atanh":
		if f, ok := r.cancelInverse(n.Func.Name, a); ok {
			return f
		}
	case "abs", "min", "max", "lt", "le":
		return r.switched(n.Func.Name, a, b)
	}
	if n.Func.Jump {
		panic(tooLarge{})
	}
	return r.atom(atom{n, n.Func.Name, []Fraction{a, b}})
}

// maxPower is the highest power that is multiplied out. A higher one stays an atom.
const maxPower = 32

func isSmallWhole(k *big.Rat) bool { return k.IsInt() && k.Num().CmpAbs(big.NewInt(maxPower)) <= 0 }

// switched returns the side of a piecewise function that holds in this case.
func (r *Ring) switched(function string, a, b Fraction) Fraction {
	if function == "abs" {
		return r.mul(number(int64(r.sign(a))), a)
	}
	sign := r.sign(r.sub(b, a))
	switch {
	case function == "lt" && sign > 0, function == "le" && sign >= 0:
		return number(1)
	case function == "lt" || function == "le":
		return number(0)
	case (function == "min") == (sign > 0):
		return a
	}
	return b
}

// sign returns the sign that f has in this case, and makes a choice if f is new.
func (r *Ring) sign(f Fraction) int {
	if c, ok := f.rational(); ok {
		return c.Sign()
	}
	for i, known := range r.switches {
		if c, ok := r.ratio(f, known); ok {
			return c.Sign() * r.signs[i][0]
		}
	}
	if len(r.signs) == len(r.switches) {
		signs := []int{1, -1, 0}
		if !r.everywhere && r.inInputsAlone(f.numerator) {
			signs = signs[:2]
		}
		r.signs = append(r.signs, signs)
	}
	r.switches = append(r.switches, f)
	return r.signs[len(r.switches)-1][0]
}

// inInputsAlone reports whether p has no other atom. If it has, it may be 0 throughout a box, as atan(relu(x)) is.
func (r *Ring) inInputsAlone(p polynomial) bool {
	for m := range p {
		for i, n := range []byte(m) {
			if n > 0 && !slices.Contains(r.graph.Inputs, r.atoms[i].node) {
				return false
			}
		}
	}
	return true
}

// vanishes reports whether f is a multiple of a switch that is 0 in this case.
func (r *Ring) vanishes(f Fraction) bool {
	for i, known := range r.switches {
		if r.signs[i][0] != 0 {
			continue
		}
		if _, divides := r.quotient(f.numerator, known.numerator); divides {
			return true
		}
	}
	return false
}

// atom returns the atom that equals a, which it adds if it is new.
func (r *Ring) atom(a atom) Fraction {
	i := slices.IndexFunc(r.atoms, func(b atom) bool {
		return a.node == b.node || a.function != "" && a.function == b.function &&
			slices.EqualFunc(a.args, b.args, func(f, g Fraction) bool { return r.sub(f, g).IsZero() })
	})
	if i < 0 {
		i, r.atoms = len(r.atoms), append(r.atoms, a)
	}
	return Fraction{numerator: polynomial{power(i, 1): whole(1)}}
}

// exp returns e^(k x) as a power of an atom. A new atom is e^(x/2), so that the exponentials of x/2, x, -x and 2x,
// which is how sigmoids are spelt, are all powers of one.
func (r *Ring) exp(x Fraction, k int64) Fraction {
	if e, ok := r.knownExp(x, k); ok {
		return e
	}
	half := r.Div(x, number(2))
	node := expr.Apply("exp", r.Node(half))
	return r.pow(r.atom(atom{node, "exp", []Fraction{half}}), int(2*k))
}

// knownExp returns e^(k x) if it needs no new atom.
func (r *Ring) knownExp(x Fraction, k int64) (Fraction, bool) {
	if x.IsZero() {
		return number(1), true
	}
	for _, a := range r.atoms {
		if a.function != "exp" {
			continue
		}
		if c, ok := r.ratio(x, a.args[0]); ok && isSmallWhole(c.Mul(c, whole(k))) {
			return r.pow(r.atom(a), int(c.Num().Int64())), true
		}
	}
	return Fraction{}, false
}
