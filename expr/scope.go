package expr

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/lists"
)

const (
	// maxExpansion is the most operations that the functions of one model may expand to.
	maxExpansion = 300_000
	// maxChain is the most definitions that may wait on one another.
	maxChain = 20_000
	// maxHeld is the most elements in all the constants of one model.
	maxHeld = 4 * MaxSize
)

// Scope holds named definitions, in any order, and turns syntax into nodes.
type Scope struct {
	// Time and Run are the variables for t and for the number of a run in an
	// ensemble, which keys its random numbers.
	Time, Run *Node

	seed        uint64
	load        func(path string) (Array, error)
	definitions map[string]*Definition
	known       interner
	merged      map[*Node]*Node
	open        []*Definition // being built, the innermost last
	places      Places
	delays      []Delay
	expanded    int // against maxExpansion
	held        int // against maxHeld
}

// Definition is a value or a function.
type Definition struct {
	Name string
	Pos  Pos
	// Parameters are the arguments of a function, and nil for a value.
	Parameters []string
	Body       *Syntax
	// Draws allows uniform and normal, whose numbers are fixed by the seed and Name.
	Draws bool
	// Finish, if set, gives what stands for the value that Body yields. It may
	// panic with an [*Error].
	Finish func(*Node) *Node

	node     *Node
	building bool
	sites    int // how many random functions Body has called
}

// NewScope returns a scope that knows t, pi and the built-in functions. load
// reads a data file; it may be nil.
func NewScope(seed uint64, load func(path string) (Array, error)) *Scope {
	return &Scope{
		Time: Var("t", nil), Run: Var("run", nil),
		seed: seed, load: load, definitions: map[string]*Definition{}, known: newInterner(0), merged: map[*Node]*Node{}, places: Places{},
	}
}

// Define adds a name. It hides a built-in function of the same name only if it
// is a function itself.
func (s *Scope) Define(d Definition) error {
	switch first := s.definitions[d.Name]; {
	case d.Name == "t":
		return Errorf(d.Pos, "t is the time, and cannot be defined; choose another name")
	case strings.ContainsAny(d.Name, "(/'"):
		return Errorf(d.Pos, "%.60q is not a name; functions and rates go under equations", d.Name)
	case !IsName(d.Name):
		return Errorf(d.Pos, "%.60q is not a name; use letters, digits and _, starting with a letter", d.Name)
	case first != nil && first.Pos.Line > 0:
		return Errorf(d.Pos, "%s is already defined on line %d; remove or rename one of them (the start of a state goes under initial)", d.Name, first.Pos.Line)
	case first != nil:
		return Errorf(d.Pos, "%s is defined twice; remove or rename one of them", d.Name)
	}
	s.definitions[d.Name] = &d
	return nil
}

// Lookup returns the value of a name, still to be folded by [Fold].
func (s *Scope) Lookup(name string) (*Node, error) {
	return s.Build(Definition{Body: &Syntax{kind: nameSyntax, text: name}})
}

// Build returns the value of a definition that nothing else refers to, still to
// be folded by [Fold].
func (s *Scope) Build(d Definition) (node *Node, err error) {
	defer Catch(&err)
	return s.value(&d), nil
}

// enter marks a definition as being built, and returns what undoes that.
func (s *Scope) enter(d *Definition) (leave func()) {
	if d.building {
		cycle := lists.Map(s.open[slices.Index(s.open, d):], func(d *Definition) string { return d.Name })
		failAt(d.Pos, "%s is defined in terms of itself (%s -> %s); make one of these a state, or give it a value", d.Name, strings.Join(cycle, " -> "), d.Name)
	}
	if len(s.open) > maxChain {
		failAt(d.Pos, "definitions depend on one another in a chain longer than the limit of %d; use an array", maxChain)
	}
	d.building, s.open = true, append(s.open, d)
	return func() { d.building, s.open = false, s.open[:len(s.open)-1] }
}

func (s *Scope) value(d *Definition) *Node {
	if d.node == nil {
		defer s.enter(d)()
		d.sites = 0 // an earlier attempt may have failed
		node := s.build(d.Body, frame{owner: d})
		if d.Finish != nil {
			node = s.located(d.Pos, func() *Node { return d.Finish(node) })
		}
		if s.held += len(node.Data); s.held > maxHeld {
			failAt(d.Pos, "with %s, the model's arrays pass the limit of %d elements in all; use fewer or smaller ones", d.Name, maxHeld)
		}
		d.node = shielded(node)
	}
	return d.node
}

func shielded(n *Node) *Node {
	if n.IsConst() {
		return named(n)
	}
	return n
}

// located gives a place to the errors of build that lack one.
func (s *Scope) located(pos Pos, build func() *Node) (node *Node) {
	var err error
	func() { // panicking anew within the deferred call would cost time for each frame below
		defer Catch(&err)
		node = build()
	}()
	if fault, ok := errors.AsType[*Error](err); ok {
		if fault.Pos == (Pos{}) {
			fault.Pos = pos
			fault.Within(s.open[len(s.open)-1].Name)
		}
		panic(fault)
	}
	return node
}

// A frame is where an expression is read: in which value, and with which
// arguments of a function.
type frame struct {
	owner     *Definition
	arguments map[string]*Node
}

// list stacks its entries. One of another shape than the first is blamed, as the list may begin many lines above it.
func (s *Scope) list(entries []*Syntax, in frame) *Node {
	parts := s.buildAll(entries, in)
	if odd := slices.IndexFunc(parts, func(part *Node) bool { return !part.Shape.Equal(parts[0].Shape) }); odd >= 0 {
		return s.located(entries[odd].pos, func() *Node { return Stack(parts...) })
	}
	return Stack(parts...)
}

func (s *Scope) build(x *Syntax, in frame) *Node {
	if x.kind == valueSyntax {
		return s.merge(x.value)
	}
	if in.arguments != nil {
		s.spend(x.pos, 1)
	}
	node := s.merge(s.located(x.pos, func() *Node {
		switch x.kind {
		case nameSyntax:
			return s.name(x.text, in)
		case operatorSyntax:
			return operate(x.text, s.buildAll(x.args, in))
		case listSyntax:
			return s.list(x.args, in)
		case indexSyntax:
			return s.index(s.build(x.args[0], in), x.args[1:], in)
		case callSyntax:
			return s.call(x, in)
		case stringSyntax:
			fail("text in quotes is only for the file name in load(\"...\"); remove the quotes")
		}
		fail("%s= has no meaning here; write == to compare", x.text)
		return nil
	}))
	if _, known := s.places[node]; !known && node.Op == OpApply {
		s.places[node] = x.pos
	}
	return node
}

// spend counts operations that a call stands for.
func (s *Scope) spend(pos Pos, operations int) {
	if s.expanded += operations; s.expanded > maxExpansion {
		failAt(pos, "functions expand to more than the limit of %d operations; use arrays, or name a shared result", maxExpansion)
	}
}

// merge makes equal formulas one node, so that grad and limits recognise them.
func (s *Scope) merge(n *Node) *Node {
	if n.Op == OpNamed || len(n.Args) == 0 {
		return s.known.node(n)
	}
	if s.merged[n] == nil {
		first := s.known.node(n.With(lists.Map(n.Args, s.merge)...))
		s.merged[n], s.merged[first] = first, first
	}
	return s.merged[n]
}

func (s *Scope) buildAll(items []*Syntax, in frame) []*Node {
	return lists.Map(items, func(item *Syntax) *Node { return s.build(item, in) })
}

func (s *Scope) name(name string, in frame) *Node {
	switch d := s.definitions[name]; {
	case in.arguments[name] != nil:
		return in.arguments[name]
	case d != nil && d.Parameters == nil:
		return s.value(d)
	case name == "t":
		return s.Time
	case name == "pi" || name == "π":
		return Number(math.Pi)
	case d != nil || builtins[name] != nil:
		fail("%s is a function; call it as %s(...), or define a value of that name", name, name)
	case foreignValues[name] != "":
		fail("unknown name %q; %s", name, foreignValues[name])
	}
	known := slices.AppendSeq(s.names(false), maps.Keys(in.arguments))
	fail("unknown name %.60q; define it under parameters, or correct it: %s", name, Suggest(name, append(known, "t", "pi")))
	return nil
}

// names lists the user's functions, or else the user's values.
func (s *Scope) names(functions bool) []string {
	var names []string
	for name, d := range s.definitions {
		if functions == (d.Parameters != nil) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Scope) call(x *Syntax, in frame) *Node {
	switch d := s.definitions[x.text]; {
	case d != nil && d.Parameters != nil:
		return s.expand(d, s.buildAll(x.args, in), in)
	case builtins[x.text] != nil:
		return builtins[x.text].call(s, x, in)
	case d != nil && len(x.args) == 1 && (x.args[0].text == "t" || x.args[0].text == "-" && x.args[0].args[0].text == "t"):
		fail("%s is a value, not a function; write %[1]s alone for its current value, delay(%[1]s, tau) for an earlier one, or %[1]s*(...) to multiply", x.text)
	case d != nil || in.arguments[x.text] != nil:
		fail("%s is a value, not a function; write %[1]s*(...) to multiply, or %[1]s[...] to index", x.text)
	case foreignFunctions[x.text] != "":
		fail("unknown function %q; %s", x.text, foreignFunctions[x.text])
	}
	fail("unknown function %.60q; %s", x.text, Suggest(x.text, slices.AppendSeq(s.names(true), maps.Keys(builtins))))
	return nil
}

func (s *Scope) expand(d *Definition, args []*Node, caller frame) *Node {
	if len(args) != len(d.Parameters) {
		fail("%s(%s) cannot take %d arguments; give it %d", d.Name, strings.Join(d.Parameters, ", "), len(args), len(d.Parameters))
	}
	defer s.enter(d)()
	in := frame{caller.owner, map[string]*Node{}}
	for i, name := range d.Parameters {
		in.arguments[name] = shielded(args[i])
	}
	return s.build(d.Body, in)
}

var operators = map[string]func(a, b *Node) *Node{
	"+": Add, "-": Sub, "@": MatMul, "and": And, "or": Or, "<": Less, "<=": AtMost, "==": Equal,
	"*":  func(a, b *Node) *Node { return withLimit(Mul(a, b)) },
	"/":  func(a, b *Node) *Node { return withLimit(Div(a, b)) },
	"^":  func(a, b *Node) *Node { return Apply("pow", a, b) },
	">":  func(a, b *Node) *Node { return Less(b, a) },
	">=": func(a, b *Node) *Node { return AtMost(b, a) },
	"!=": func(a, b *Node) *Node { return Apply("ne", a, b) },
}

var prefixes = map[string]func(*Node) *Node{"-": Neg, "not": Not, ".T": Transpose}

func operate(operator string, args []*Node) *Node {
	if len(args) == 1 {
		return prefixes[operator](args[0])
	}
	return operators[operator](args[0], args[1])
}

// whole returns the value of a size, an axis or a bound of a slice.
func whole(n *Node, role string) int {
	folded := Fold(n)[0]
	if !folded.IsConst() {
		fail("%s sets a shape, so it must stay the same in every run and at all times; use a number or a parameter that is not varied", role)
	}
	value, ok := folded.Uniform()
	if !ok || len(n.Shape) > 0 {
		fail("%s must be one number, not an array of shape %v", role, n.Shape)
	}
	if value != math.Trunc(value) || math.Abs(value) > 1<<40 {
		fail("%s must be a whole number of moderate size, not %g; floor(...) rounds down", role, value)
	}
	return int(value)
}
