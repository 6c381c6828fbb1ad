package expr

import (
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/lists"
)

// A builtin is a function of the language. Its doc starts with its signature,
// which is also what calls are checked against: "name=" is optional, and "..."
// allows any number more.
type builtin struct {
	doc   string
	build func(c call) *Node
}

// A call holds a builtin's arguments in the order of its signature. One that
// was left out is nil.
type call struct {
	scope *Scope
	in    frame
	args  []*Node
	pos   Pos
}

var builtins = map[string]*builtin{}

// Manual returns a line for each built-in function, as "signature: meaning".
func Manual() []string {
	return lists.Map(slices.Sorted(maps.Keys(builtins)), func(name string) string { return builtins[name].doc })
}

// IsBuiltin reports whether a name is that of a built-in function.
func IsBuiltin(name string) bool { return builtins[name] != nil }

func init() {
	fillTable()
	zero, one := Number(0), Number(1)
	all := []builtin{
		{"sign(x): -1, 0 or 1", func(c call) *Node { return sign(c.args[0]) }},
		{"step(x): 1 where x >= 0, and otherwise 0", func(c call) *Node { return AtMost(zero, c.args[0]) }},
		{"relu(x): max(x, 0)", func(c call) *Node { return Max(c.args[0], zero) }},
		{"clip(x, low, high): x, kept between low and high", func(c call) *Node { return Min(Max(c.args[0], c.args[1]), c.args[2]) }},
		{"mod(a, b): a - b*floor(a/b)", func(c call) *Node { return modulo(c.args[0], c.args[1]) }},
		{"ceil(x): the least whole number not below x", func(c call) *Node { return Neg(Apply("floor", Neg(c.args[0]))) }},
		{"log10(x): the logarithm to base 10", func(c call) *Node { return Div(Apply("log", c.args[0]), Number(math.Ln10)) }},

		{"pulse(start, width): 1 while start <= t < start + width, and otherwise 0", pulse},
		{"sequence(patterns, duration, gap=): the rows in turn, over and over, each followed by a gap of zeros", sequence},
		{"delay(x, tau): the value that x had tau ago", delay},
		{"hold(x, xs, ys): the row of ys at the last of the rising xs that x has reached", hold},
		{"interp(x, xs, ys): straight lines through the rows of ys at the rising xs, level outside them. A position given twice is a jump", interp},

		{"sum(x, axis=): the sum, of all elements or along an axis", reduction(func(x *Node, axis int) *Node { return Reduce("add", x, axis) })},
		{"mean(x, axis=): the mean", reduction(func(x *Node, axis int) *Node { return Div(Reduce("add", x, axis), Number(float64(x.Shape[axis]))) })},
		{"amin(x, axis=): the least element", reduction(func(x *Node, axis int) *Node { return Reduce("min", x, axis) })},
		{"amax(x, axis=): the greatest element", reduction(func(x *Node, axis int) *Node { return Reduce("max", x, axis) })},
		{"argmin(x, axis=): the first position of the least element", position("min")},
		{"argmax(x, axis=): the first position of the greatest element", position("max")},

		{"len(x): the length of the first axis", func(c call) *Node { return Number(float64(c.args[0].Shape[axisOf(c.args[0], zero)])) }},
		{"outer(a, b): the matrix of all products a[i]*b[j]", func(c call) *Node { return Mul(Expand(Flatten(c.args[0]), 1), Flatten(c.args[1])) }},
		{"transpose(x): x with its axes reversed, also written x.T", func(c call) *Node { return Transpose(c.args[0]) }},
		{"reshape(x, ...): the elements of x, row by row, in the given sizes, of which one may be -1", reshape},
		{"concat(a, ..., axis=): the arrays joined along an axis, by default the first", concat},
		{"diag(x): the diagonal of a matrix, or the diagonal matrix of a vector", diagonal},
		{"roll(x, shift, axis=): x moved round along an axis, or else as one long row", roll},
		{"correlate(x, w): the sums of w[i]*x[j + i], for each j at which the vector w fits within the vector x", correlate},
		{"pinv(A): the pseudo-inverse of a matrix", func(c call) *Node { return pseudoInverse(c.args[0]) }},
		{"solve(A, b): the x with A @ x = b", func(c call) *Node { return solve(c.args[0], c.args[1]) }},
		{"grad(J, w): the gradient of the scalar J with respect to w", func(c call) *Node { return Grad(c.args[0], c.differentiand()) }},
		{"hessian(J, w): the second derivatives of the scalar J with respect to w", func(c call) *Node { return Jacobian(Grad(c.args[0], c.differentiand()), c.args[1]) }},

		{"zeros(...): zeros, in the given sizes", func(c call) *Node { return Zeros(sizes(c.args)) }},
		{"ones(...): ones, in the given sizes", func(c call) *Node { return Broadcast(one, sizes(c.args)) }},
		{"eye(n): the identity matrix", func(c call) *Node { return Eye(whole(c.args[0], "a size")) }},
		{"arange(n): 0, 1, ..., n - 1", func(c call) *Node { return Range(whole(c.args[0], "a size")) }},
		{"linspace(from, to, n): n evenly spaced numbers, both ends included", linspace},
		{"uniform(...): numbers drawn once from [0, 1), in the given sizes", drawn((*rand.Rand).Float64)},
		{"normal(...): numbers drawn once from the standard normal, in the given sizes", drawn((*rand.Rand).NormFloat64)},
		{"random(k): a number in (0, 1) that is new for each k, element and run", random},
		{"load(file, ...): the array in a data file, or with a second argument, the array or column of that name. Both are in quotes, and the file is relative to the model file", nil},
	}
	all = append(all, inverseTrigonometric...)
	for _, f := range table {
		if f.Doc != "" {
			all = append(all, builtin{f.Doc, func(c call) *Node { return combined(f.Name, Apply(f.Name, c.args[:f.Arity]...), c.args[f.Arity:]) }})
		}
	}
	for _, b := range all {
		name, _, _ := strings.Cut(b.doc, "(")
		builtins[name] = &b
	}
}

func (b *builtin) call(s *Scope, x *Syntax, in frame) *Node {
	if b.build == nil {
		return s.loaded(x.args)
	}
	signature, _, _ := strings.Cut(b.doc, ": ")
	parameters := strings.Split(signature[len(x.text)+1:len(signature)-1], ", ")
	var args []*Node
	var option *Node // no builtin has more than one, and it comes last
	last := parameters[len(parameters)-1]
	for _, arg := range x.args {
		switch {
		case arg.kind != keywordSyntax:
			args = append(args, s.build(arg, in))
		case arg.text+"=" == last:
			option = s.build(arg.args[0], in)
		default:
			failAt(arg.pos, "%s has no option %s=; it is %s", x.text, arg.text, b.doc)
		}
	}
	open := slices.Contains(parameters, "...")
	if strings.HasSuffix(last, "=") && (open || option != nil || len(args) < len(parameters)) {
		args = append(args, option)
	}
	if open && len(args) < len(parameters)-1 || !open && len(args) != len(parameters) {
		remedy := map[string]string{"min": " (amin takes one array)", "max": " (amax takes one array)"}[x.text]
		fail("%s cannot take %d arguments; it is %s%s", x.text, len(x.args), b.doc, remedy)
	}
	return b.build(call{s, in, args, x.pos})
}

// PartSeparator stands between a file and the name of an array or column in it, in the path that a loader is given.
const PartSeparator = "::"

func (s *Scope) loaded(args []*Syntax) *Node {
	if len(args) == 0 || len(args) > 2 || slices.ContainsFunc(args, func(arg *Syntax) bool { return arg.kind != stringSyntax }) {
		fail("load takes a file name in quotes, and perhaps the name of an array in it, as in load(\"weights.csv\") or load(\"network.npz\", \"W\")")
	}
	if s.load == nil {
		fail("this model has no way to load %q; set its Load function, or give the values directly", args[0].text)
	}
	array, err := s.load(strings.Join(lists.Map(args, func(arg *Syntax) string { return arg.text }), PartSeparator))
	if err != nil {
		fail("%v", err)
	}
	return Const(array)
}

// differentiand returns the w of grad(J, w). A gradient by something that J
// does not contain would be a silent zero.
func (c call) differentiand() *Node {
	w := c.args[1]
	if w.IsConst() || w.Op != OpVar && !c.args[0].DependsOn(w) {
		fail("the first argument is not written in terms of the second; differentiate by a whole state, output or parameter, and index the result")
	}
	if w.Op == OpView || w.Op == OpGather || w.Op == OpReshape {
		fail("the second argument is part of an array; differentiate by the whole array, and index the result")
	}
	c.scope.spend(Pos{}, 4*len(Order(c.args[0]))) // each derivative of a derivative is several times larger
	return w
}

// generator returns a stream that depends only on the seed, the value being
// defined and how many streams that value has used.
func (c call) generator() *rand.Rand {
	owner, hash := c.in.owner, fnv.New64a()
	hash.Write([]byte(owner.Name))
	owner.sites++
	return rand.New(rand.NewPCG(c.scope.seed, hash.Sum64()+uint64(owner.sites)))
}

func (c call) draw(shape Shape, from func(*rand.Rand) float64) *Node {
	generator, data := c.generator(), allocate[float64](shape)
	for i := range data {
		data[i] = from(generator)
	}
	return Const(Array{shape, data})
}

func drawn(from func(*rand.Rand) float64) func(call) *Node {
	return func(c call) *Node {
		if !c.in.owner.Draws {
			fail("these numbers are drawn only once, so they belong under parameters or initial; for a random input use noise, or random(k)")
		}
		if slices.ContainsFunc(c.args, func(size *Node) bool { x, ok := size.Uniform(); return ok && x < 1 }) {
			fail("uniform and normal take sizes, not bounds or a mean; write low + (high - low)*uniform(n), or mean + deviation*normal(n)")
		}
		return c.draw(sizes(c.args), from)
	}
}

func random(c call) *Node {
	keys := c.draw(c.args[0].Shape, (*rand.Rand).Float64)
	return Uniform(Uniform(keys, c.scope.Run), c.args[0])
}
