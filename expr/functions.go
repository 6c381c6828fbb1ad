package expr

import (
	"maps"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/compiler/simd"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Function is one row of the table of elementwise functions: all that dynsim
// knows about it.
type Function struct {
	Name  string
	Arity int
	// Doc is the line in the manual. Without one, users reach the function
	// only through an operator or another function.
	Doc string
	// Jump marks a piecewise constant function. Every discontinuity of a
	// model comes from one, or from the condition of an "if".
	Jump bool
	// Traits and Period describe the function's shape to solvers and analyses. Period is 0 unless it is periodic.
	Traits Traits
	Period float64
	// Eval computes one element, and ignores the arguments past Arity.
	Eval func(a, b, c float64) float64
	// Lower emits vector code. Without it, compiled code calls Eval.
	Lower simd.Lowering
	// Range encloses the values over intervals. Without it, nothing is proven.
	Range func(a, b, c interval.Interval) interval.Interval

	// chain returns d times the slope of y in its argument i. Without it the
	// slopes are 0.
	chain func(y *Node, i int, d *Node) *Node
	// steep marks a slope that can be infinite or NaN.
	steep bool
}

// Traits is a set of facts about a function.
type Traits uint8

// The traits of a function.
const (
	// Kink marks a continuous function whose slope jumps.
	Kink Traits = 1 << iota
	// Partial marks a function that is NaN for some finite arguments.
	Partial
	// ZeroAtZero marks a function of one argument that is 0 at 0, with a finite slope.
	ZeroAtZero
	// EdgeAtZero marks a function that turns from one behaviour to another where its argument is near 0.
	EdgeAtZero
	// Cheap marks a function that takes about one instruction.
	Cheap
)

// Has reports whether the node applies, or reduces by, a function with one of the traits.
func (n *Node) Has(traits Traits) bool { return n.Func != nil && n.Func.Traits&traits != 0 }

// IsRough reports whether the node's function has a jump or a kink.
func (n *Node) IsRough() bool { return n.Has(Kink) || n.Func != nil && n.Func.Jump }

var table = map[string]*Function{}

// Functions returns the rows of the table, in the order of their names.
func Functions() []*Function {
	return lists.Map(slices.Sorted(maps.Keys(table)), func(name string) *Function { return table[name] })
}

// fillTable is no initialiser, because the derivatives refer back to the table.
func fillTable() {
	one, zero := Number(1), Number(0)
	square := func(x *Node) *Node { return Apply("square", x) }
	over := func(x *Node) *Node { return Div(one, x) }
	common := []*Function{
		{Name: "add", Arity: 2, Traits: Cheap, Eval: func(a, b, _ float64) float64 { return a + b }, Lower: simd.Primitive(simd.Add), Range: range2(interval.Add),
			chain: func(_ *Node, _ int, d *Node) *Node { return d }},
		{Name: "sub", Arity: 2, Traits: Cheap, Eval: func(a, b, _ float64) float64 { return a - b }, Lower: simd.Primitive(simd.Sub), Range: range2(interval.Sub),
			chain: slopes(func(_, _, _ *Node) (*Node, *Node) { return one, Number(-1) })},
		{Name: "mul", Arity: 2, Traits: Cheap, Eval: func(a, b, _ float64) float64 { return a * b }, Lower: simd.Primitive(simd.Mul), Range: range2(interval.Mul),
			chain: slopes(func(a, b, _ *Node) (*Node, *Node) { return b, a })},
		{Name: "div", Arity: 2, Traits: Partial, Eval: func(a, b, _ float64) float64 { return a / b }, Lower: simd.Primitive(simd.Div), steep: true, Range: range2(interval.Div),
			chain: slopes(func(_, b, y *Node) (*Node, *Node) { return over(b), Neg(Mul(y, over(b))) })},
		{Name: "pow", Arity: 2, Traits: Partial, Eval: func(a, b, _ float64) float64 { return math.Pow(a, b) }, Lower: simd.Pow, steep: true, Range: range2(interval.Pow),
			chain: slopes(func(a, b, y *Node) (*Node, *Node) {
				return Mul(b, Apply("pow", a, Sub(b, one))), If(y, Mul(y, Apply("log", a)), zero)
			})},
		{Name: "neg", Arity: 1, Traits: ZeroAtZero | Cheap, Eval: func(x, _, _ float64) float64 { return -x }, Lower: simd.Neg, Range: range1(interval.Neg),
			chain: slope(func(_, _ *Node) *Node { return Number(-1) })},
		{Name: "square", Arity: 1, Traits: ZeroAtZero | Cheap, Eval: func(x, _, _ float64) float64 { return x * x }, Lower: simd.Square, Range: range1(interval.Square),
			chain: slope(func(x, _ *Node) *Node { return Scale(2, x) })},
		{Name: "lt", Arity: 2, Traits: Cheap, Jump: true, Eval: func(a, b, _ float64) float64 { return flag(a < b) }, Lower: simd.Comparison(simd.IfLess), Range: range2(interval.Less)},
		{Name: "le", Arity: 2, Traits: Cheap, Jump: true, Eval: func(a, b, _ float64) float64 { return flag(a <= b) }, Lower: simd.Comparison(simd.IfAtMost), Range: range2(interval.LessEqual)},
		{Name: "eq", Arity: 2, Traits: Cheap, Jump: true, Eval: func(a, b, _ float64) float64 { return flag(a == b) }, Lower: simd.Comparison(simd.IfEqual), Range: range2(interval.Equal)},
		{Name: "ne", Arity: 2, Traits: Cheap, Jump: true, Eval: func(a, b, _ float64) float64 { return flag(a != b) }, Lower: simd.Unequal, Range: range2(interval.NotEqual)},
		{Name: "draw", Arity: 2, Jump: true, Eval: simd.UniformOf, Lower: simd.Uniform},
		{Name: "gauss", Arity: 2, Jump: true, Eval: simd.NormalOf, Lower: simd.Normal},
		{Name: "roughlog2", Arity: 1, Eval: simd.RoughLog2Of, Lower: simd.RoughLog2},
		{Name: "exprel", Arity: 2, Traits: EdgeAtZero, Eval: simd.ExprelOf, Lower: simd.Exprel, Range: range2(interval.Exprel),
			chain: slopes(func(x, n, _ *Node) (*Node, *Node) { return Apply("exprel", x, Add(n, one)), zero })},

		{Name: "if", Arity: 3, Traits: Cheap, Doc: "if(c, a, b): a where c is not 0, and otherwise b", Eval: choose, Lower: simd.If, Range: interval.If,
			chain: func(y *Node, i int, d *Node) *Node {
				branches := [3]*Node{zero, zero, zero}
				branches[i] = d
				return If(y.Args[0], branches[1], branches[2])
			}},
		{Name: "min", Arity: 2, Traits: Kink | Cheap, Doc: "min(a, b, ...): the least, element by element", Eval: func(a, b, _ float64) float64 { return min(a, b) }, Lower: simd.Least, Range: range2(interval.Min),
			chain: slopes(func(a, b, _ *Node) (*Node, *Node) { return AtMost(a, b), Not(AtMost(a, b)) })},
		{Name: "max", Arity: 2, Traits: Kink | Cheap, Doc: "max(a, b, ...): the greatest, element by element", Eval: func(a, b, _ float64) float64 { return max(a, b) }, Lower: simd.Greatest, Range: range2(interval.Max),
			chain: slopes(func(a, b, _ *Node) (*Node, *Node) { return Less(b, a), Not(Less(b, a)) })},
		{Name: "abs", Arity: 1, Traits: Kink | ZeroAtZero | Cheap, Doc: "abs(x): the magnitude", Eval: unary(math.Abs), Lower: simd.Abs, Range: range1(interval.Abs),
			chain: slope(func(x, _ *Node) *Node { return sign(x) })},
		{Name: "floor", Arity: 1, Traits: Cheap, Doc: "floor(x): the greatest whole number not above x", Jump: true, Eval: unary(math.Floor), Lower: simd.Primitive(simd.Floor), Range: range1(interval.Floor)},
		{Name: "sqrt", Arity: 1, Traits: Partial, Doc: "sqrt(x): the square root", Eval: unary(math.Sqrt), Lower: simd.Primitive(simd.Sqrt), steep: true, Range: range1(interval.Sqrt),
			chain: slope(func(_, y *Node) *Node { return Div(Number(0.5), y) })},
		{Name: "exp", Arity: 1, Traits: EdgeAtZero, Doc: "exp(x): e to the power x", Eval: unary(math.Exp), Lower: simd.Exp, steep: true, Range: range1(interval.Exp),
			chain: slope(func(_, y *Node) *Node { return y })},
		{Name: "expm1", Arity: 1, Traits: ZeroAtZero | EdgeAtZero, Doc: "expm1(x): exp(x) - 1, accurate near 0", Eval: unary(math.Expm1), Lower: simd.Expm1, steep: true, Range: range1(interval.Expm1),
			chain: slope(func(x, _ *Node) *Node { return Apply("exp", x) })},
		{Name: "log", Arity: 1, Traits: Partial, Doc: "log(x): the natural logarithm", Eval: unary(math.Log), Lower: simd.Log, steep: true, Range: range1(interval.Log),
			chain: slope(func(x, _ *Node) *Node { return over(x) })},
		{Name: "log1p", Arity: 1, Traits: Partial | ZeroAtZero, Doc: "log1p(x): log(1 + x), accurate near 0", Eval: unary(math.Log1p), Lower: simd.Log1p, steep: true, Range: range1(interval.Log1p),
			chain: slope(func(x, _ *Node) *Node { return over(Add(one, x)) })},
		{Name: "sin", Arity: 1, Traits: ZeroAtZero, Period: 2 * math.Pi, Doc: "sin(x): the sine of x radians", Eval: unary(math.Sin), Lower: simd.Sin, Range: range1(interval.Sin),
			chain: slope(func(x, _ *Node) *Node { return Apply("cos", x) })},
		{Name: "cos", Arity: 1, Period: 2 * math.Pi, Doc: "cos(x): the cosine of x radians", Eval: unary(math.Cos), Lower: simd.Cos, Range: range1(interval.Cos),
			chain: slope(func(x, _ *Node) *Node { return Neg(Apply("sin", x)) })},
		{Name: "tan", Arity: 1, Traits: ZeroAtZero, Period: math.Pi, Doc: "tan(x): the tangent of x radians", Eval: unary(math.Tan), Lower: simd.Tan, Range: range1(interval.Tan),
			chain: slope(func(_, y *Node) *Node { return Add(one, square(y)) })},
		{Name: "atan", Arity: 1, Traits: ZeroAtZero | EdgeAtZero, Doc: "atan(x): the arctangent", Eval: unary(math.Atan), Lower: simd.Atan, Range: range1(interval.Atan),
			chain: slope(func(x, _ *Node) *Node { return over(Add(one, square(x))) })},
		{Name: "sinh", Arity: 1, Traits: ZeroAtZero, Doc: "sinh(x): the hyperbolic sine", Eval: unary(math.Sinh), Lower: simd.Sinh, steep: true, Range: range1(interval.Sinh),
			chain: slope(func(x, _ *Node) *Node { return Apply("cosh", x) })},
		{Name: "cosh", Arity: 1, Traits: EdgeAtZero, Doc: "cosh(x): the hyperbolic cosine", Eval: unary(math.Cosh), Lower: simd.Cosh, steep: true, Range: range1(interval.Cosh),
			chain: slope(func(x, _ *Node) *Node { return Apply("sinh", x) })},
		{Name: "tanh", Arity: 1, Traits: ZeroAtZero | EdgeAtZero, Doc: "tanh(x): the hyperbolic tangent", Eval: unary(math.Tanh), Lower: simd.Tanh, Range: range1(interval.Tanh),
			chain: slope(func(_, y *Node) *Node { return Sub(one, square(y)) })},
		{Name: "atanh", Arity: 1, Traits: Partial | ZeroAtZero, Doc: "atanh(x): the inverse of tanh", Eval: unary(math.Atanh), Lower: simd.Atanh, steep: true, Range: range1(interval.Atanh),
			chain: slope(func(x, _ *Node) *Node { return over(Sub(one, square(x))) })},
		{Name: "sigmoid", Arity: 1, Traits: EdgeAtZero, Doc: "sigmoid(x): the logistic function 1/(1 + exp(-x))", Eval: unary(logistic), Lower: simd.Sigmoid, Range: range1(interval.Sigmoid),
			chain: slope(func(_, y *Node) *Node { return Mul(y, Sub(one, y)) })},
		{Name: "erf", Arity: 1, Traits: ZeroAtZero | EdgeAtZero, Doc: "erf(x): the error function", Eval: unary(math.Erf), Range: range1(interval.Erf),
			chain: slope(func(x, _ *Node) *Node { return Scale(2/math.SqrtPi, Apply("exp", Neg(square(x)))) })},
	}
	for _, f := range append(common, specialFunctions()...) {
		table[f.Name] = f
	}
}

func unary(f func(float64) float64) func(a, b, c float64) float64 {
	return func(x, _, _ float64) float64 { return f(x) }
}

func range1(f func(x interval.Interval) interval.Interval) func(a, b, c interval.Interval) interval.Interval {
	return func(x, _, _ interval.Interval) interval.Interval { return f(x) }
}

func range2(f func(a, b interval.Interval) interval.Interval) func(a, b, c interval.Interval) interval.Interval {
	return func(a, b, _ interval.Interval) interval.Interval { return f(a, b) }
}

// slope makes a chain rule from the slope of y = f(x).
func slope(of func(x, y *Node) *Node) func(*Node, int, *Node) *Node {
	return func(y *Node, _ int, d *Node) *Node { return Mul(of(y.Args[0], y), d) }
}

// slopes makes a chain rule from the two slopes of y = f(a, b).
func slopes(of func(a, b, y *Node) (*Node, *Node)) func(*Node, int, *Node) *Node {
	return func(y *Node, i int, d *Node) *Node {
		var both [2]*Node
		both[0], both[1] = of(y.Args[0], y.Args[1], y)
		return Mul(both[i], d)
	}
}

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func choose(condition, a, b float64) float64 {
	if condition != 0 {
		return a
	}
	return b
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func sign(x *Node) *Node { return Sub(Less(Number(0), x), Less(x, Number(0))) }
