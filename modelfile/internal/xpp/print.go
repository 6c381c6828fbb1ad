package xpp

import (
	"maps"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// A scope is what a formula is printed in.
type scope struct {
	owner       *symbol           // whose formula it is, if any
	arguments   map[string]phrase // of the function
	replaced    map[string]phrase // variables that an event has set, t in a table, i' in a sum
	counter     string            // what makes a random number new; empty if it is drawn once
	lanes       string            // in a table or a sum, a vector with an element for each evaluation
	from, count int               // the range of the sum, if it is written in numbers
}

func (f *file) print(n *node, in scope) (p phrase) {
	switch {
	case n.kind == numberNode:
		p = atom("%s", strings.TrimSuffix(n.text, "."))
		if n.text[0] == '.' {
			p.text = "0" + p.text
		}
		f.spend(n.pos, len(p.text))
	case n.kind == nameNode:
		p = f.printName(n, in)
		f.spend(n.pos, len(p.text))
	case n.kind == callNode:
		p = f.printCall(n, in)
	case len(n.args) == 2:
		p = binary(f.print(n.args[0], in), n.text, f.print(n.args[1], in))
	case n.text == "not":
		p = phrase{"not " + f.print(n.args[0], in).at(atomLevel), notLevel}
	default:
		p = phrase{"-" + f.print(n.args[0], in).at(powerLevel), signLevel}
	}
	if len(p.text) > expr.MaxLength {
		fail(n.pos, "the formula expands past the limit of %d bytes; name some of its parts", expr.MaxLength)
	}
	return p
}

func (f *file) printName(n *node, in scope) phrase {
	key := n.key()
	if p, ok := in.arguments[key]; ok {
		return p
	}
	if p, ok := in.replaced[key]; ok {
		return p
	}
	s := f.named[key]
	switch {
	case key == "t" || key == "pi":
		return phrase{key, atomLevel}
	case key == sumIndex:
		fail(n.pos, "i' has a meaning only within sum(...)of(...)")
	case s == nil:
		fail(n.pos, "unknown name %.60q; define it with par, or correct it: %s", n.text, expr.Suggest(n.text, f.names(parameter, derived, state, fixed, wiener)))
	case s.role == function || s.role == table || s.role == special:
		fail(n.pos, "%s is a function; call it as %[1]s(...)", n.text)
	case s.role == fixed && in.owner != nil && in.owner.role == fixed && s.index > in.owner.index:
		f.warn(n.pos, "%s is used above its definition: dynsim takes its current value, where XPP takes the one from its last evaluation", n.text)
	}
	return phrase{s.name, atomLevel}
}

// builtins gives XPP's functions their number of arguments and their name in dynsim.
var builtins = map[string]struct {
	arity int
	name  string
}{
	"sin": {1, "sin"}, "cos": {1, "cos"}, "tan": {1, "tan"}, "asin": {1, "asin"}, "acos": {1, "acos"}, "atan": {1, "atan"}, "atan2": {2, "atan2"},
	"sinh": {1, "sinh"}, "cosh": {1, "cosh"}, "tanh": {1, "tanh"}, "exp": {1, "exp"}, "ln": {1, "log"}, "log": {1, "log"}, "log10": {1, "log10"},
	"sqrt": {1, "sqrt"}, "abs": {1, "abs"}, "sign": {1, "sign"}, "heav": {1, "step"}, "flr": {1, "floor"}, "ceil": {1, "ceil"},
	"max": {2, "max"}, "min": {2, "min"}, "mod": {2, "mod"}, "erf": {1, "erf"}, "erfc": {1, "erfc"},
	"besselj": {2, "besselj"}, "bessely": {2, "bessely"}, "lgamma": {1, "lgamma"}, "if": {3, "if"},
	"delay": {2, ""}, "del_shft": {3, ""}, "poisson": {1, "poisson"}, "ran": {1, ""}, "normal": {2, ""}, "sum": {3, ""}, "shift": {2, ""},
}

func (f *file) printCall(n *node, in scope) phrase {
	s := f.named[n.key()]
	b, isBuiltin := builtins[n.key()]
	switch {
	case s != nil && s.role == function:
		b.arity, b.name = len(s.arguments), s.name
	case s != nil && (s.role == table || s.role == special):
		b.arity, b.name = 1, s.name
	case isBuiltin:
		s = nil
	case s != nil:
		fail(n.pos, "%s is not a function; write %[1]s*(...) to multiply", n.text)
	default:
		fail(n.pos, "unknown or unsupported function %.60q; %s", n.text, expr.Suggest(n.text, slices.AppendSeq(f.names(function, table, special), maps.Keys(builtins))))
	}
	if len(n.args) != b.arity {
		fail(n.pos, "%s takes %d arguments, and is given %d", n.text, b.arity, len(n.args))
	}
	switch {
	case s != nil && s.role == special:
		if in.owner != nil && in.owner.role == fixed {
			f.warn(n.pos, "%s is used in a fixed variable: dynsim takes its current value, where XPP takes the one from its last evaluation", n.text)
		}
		return atom("%s[%s]", s.name, f.printIndex(n.args[0], in))
	case s == nil && n.key() == "sum":
		return f.printSum(n, in)
	case s == nil && n.key() == "shift":
		return f.printShift(n, in)
	case s == nil && isDelay(n):
		return f.printDelay(n, in)
	}
	args := make([]phrase, len(n.args))
	for i, arg := range n.args {
		args[i] = f.print(arg, in)
	}
	switch {
	case s != nil:
		return f.apply(s, in, args...)
	case n.key() == "ran":
		return binary(args[0], "*", in.draw("uniform", "random"))
	case n.key() == "normal":
		return binary(args[0], "+", binary(args[1], "*", f.normal(in)))
	case n.key() == "poisson":
		args = append(args, in.draw("uniform", "random"))
	case n.key() == "besselj" || n.key() == "bessely":
		args[0] = f.printIndex(n.args[0], in)
	case n.key() == "mod" && n.args[1].has(mayBeNegative):
		// XPP takes C's remainder, and adds b if that is negative.
		b.name = f.helper(&f.spec.Equations, "remainder(a, b)", "if(b > 0, mod(a, b), if(a >= 0, mod(a, -b), mod(a, b) + b*(mod(a, b) < 0)))", n.pos)
	}
	return call(b.name, args)
}

func mayBeNegative(n *node) bool {
	return n.kind != numberNode && !slices.Contains([]string{"pi", "+", "*", "/"}, n.key())
}

// apply calls a function or table. It writes the function out if the scope changes its meaning.
func (f *file) apply(s *symbol, in scope, args ...phrase) phrase {
	if s.role != function {
		return call(s.name, args)
	}
	uses := f.uses(s)
	changed := drawsNumbers(uses) && (in.counter != f.stage || in.lanes != "") || uses["sum"] && in.lanes != ""
	for key := range uses {
		_, replaced := in.replaced[key]
		changed = changed || replaced && key != sumIndex
	}
	if f.spend(s.pos, len(uses)); !changed {
		return call(s.name, args)
	}
	in.arguments = map[string]phrase{}
	for i, name := range s.arguments {
		in.arguments[strings.ToLower(name)] = args[i]
	}
	return f.print(s.formula, in)
}

func (f *file) argumentName(name string) string {
	if expr.IsName(name) {
		return name
	}
	return f.fresh(notInName().ReplaceAllString(name, "_") + "_")
}

// draw calls one of two random functions: for a value that is drawn once, or anew with each count.
func (in scope) draw(once, anew string) phrase {
	switch {
	case in.counter == "" && in.lanes == "":
		return atom("%s()", once)
	case in.counter == "":
		return atom("%s(len(%s))", once, in.lanes)
	case in.lanes == "":
		return atom("%s(%s)", anew, in.counter)
	}
	return atom("%s(%s + 0*%s)", anew, in.counter, in.lanes)
}

func (f *file) normal(in scope) phrase {
	if in.counter == "" {
		return in.draw("normal", "")
	}
	return in.draw("", f.helper(&f.spec.Equations, "gaussian(k)", "sqrt(-2*log(random(k)))*cos(2*pi*random(k))", f.spec.Pos))
}

func isDelay(n *node) bool {
	return n.kind == callNode && (n.key() == "delay" || n.key() == "del_shft")
}

// hasDelays reports whether the file reads the past. XPP keeps none unless the option delay gives its length.
func (f *file) hasDelays() (found bool) {
	f.walkFormulas(func(n *node, _ []string) { found = found || isDelay(n) })
	return found && f.number("delay", 0) > 0
}

// printDelay prints delay(x, tau), or del_shft(x, shift, tau).
func (f *file) printDelay(n *node, in scope) phrase {
	delayed := n.args[0]
	if len(n.args) == 3 {
		delayed = &node{kind: callNode, text: "shift", pos: n.pos, args: n.args[:2]}
	}
	if !f.delayed {
		f.warnOnce(n.pos, "as in XPP, every delay is 0 without the option delay; add a line such as @ delay=10")
		return f.print(delayed, in)
	}
	return call("delay", []phrase{f.print(delayed, in), f.print(n.args[len(n.args)-1], in)})
}
