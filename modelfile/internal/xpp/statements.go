package xpp

import (
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

type role int

const (
	parameter role = iota
	derived        // !name=
	state
	fixed
	auxiliary
	wiener
	function
	table
	special
)

// A symbol is something that the file names.
type symbol struct {
	role      role
	name      string // as the file spells it, and later as the model does
	key       string // the file's name in lower case
	pos       expr.Pos
	formula   *node // the value, rate or body
	start     *node // of a state, if given
	past      *node // of a state, for delays
	arguments []string
	index     int  // among the symbols that shift counts with it
	moving    bool // a parameter that an event sets, or one derived from such
	grid      grid
	uses      map[string]bool // see file.uses
}

func (s *symbol) isConstant() bool {
	return s.role == parameter || s.role == derived || s.role == wiener
}

// A global is an event.
type global struct {
	pos       expr.Pos
	sign      string
	condition *node
	targets   []*node
	values    []*node
}

var (
	rateLine     = input.Pattern(`^(?:(` + namePattern + `)\s*'|[dD](` + namePattern + `)\s*/\s*[dD][tT])\s*=`)
	startLine    = input.Pattern(`^(` + namePattern + `)\s*\(\s*0\s*\)\s*=`)
	mapLine      = input.Pattern(`^` + namePattern + `\s*\(\s*[tT]\s*\+\s*1\s*\)\s*=`)
	functionLine = input.Pattern(`^(` + namePattern + `)\s*\(([^()]*)\)\s*=`)
	valueLine    = input.Pattern(`^(!?)\s*(` + namePattern + `)\s*=`)
	keywordLine  = input.Pattern(`^(\pL+)\s+`)
	tableLine    = input.Pattern(`(?i)^t\pL*\s+(` + namePattern + `)\s+`)
	globalLine   = input.Pattern(`^([-+]?[01])\b\s*(?:\{([^{}]*)\}|([^{}]*))\s*\{([^{}]*)\}[\s;]*$`)
	integral     = input.Pattern(`(?i)\bint\s*[\[{]`)
	algebraic    = input.Pattern(`^0\s*=`)
	wholeName    = input.Pattern(`^` + namePattern + `$`)
)

func refuse(pos expr.Pos, what string) {
	fail(pos, "%s are not supported: dynsim solves ordinary, delay and stochastic differential equations; run this file in XPPAUT", what)
}

// statement reads one line of the file.
func (f *file) statement(whole line) {
	l := withoutComment(whole)
	if integral().MatchString(l.text) {
		refuse(l.pos, "Volterra integrals")
	}
	if l.text[0] == '@' {
		f.optionLine(whole)
	} else if m := rateLine().FindStringSubmatch(l.text); m != nil {
		f.define(&symbol{role: state, name: m[1] + m[2], pos: l.pos, formula: parse(l.from(len(m[0])))})
	} else if m := startLine().FindStringSubmatch(l.text); m != nil {
		f.startLine(m[1], l, l.from(len(m[0])))
	} else if mapLine().MatchString(l.text) {
		refuse(l.pos, "maps (difference equations)")
	} else if algebraic().MatchString(l.text) {
		refuse(l.pos, "algebraic conditions (DAEs)")
	} else if m := functionLine().FindStringSubmatch(l.text); m != nil {
		f.functionLine(m[1], m[2], l, l.from(len(m[0])))
	} else if m := valueLine().FindStringSubmatch(l.text); m != nil {
		s := &symbol{role: fixed, name: m[2], pos: l.pos, formula: parse(l.from(len(m[0])))}
		if m[1] == "!" {
			s.role = derived
		}
		f.define(s)
	} else if m := keywordLine().FindStringSubmatch(l.text); m != nil {
		f.keywordLine(strings.ToLower(m[1]), l.pos, whole.from(len(m[0])))
	} else {
		f.strayLine(l)
	}
}

// keywordLine goes by the first letters of the keyword, as XPP does.
func (f *file) keywordLine(keyword string, pos expr.Pos, whole line) {
	rest := withoutComment(whole)
	is := func(prefix string) bool { return strings.HasPrefix(keyword, prefix) }
	switch {
	case is("p"), is("n"):
		f.parameterLine(whole)
	case is("i"):
		f.initLine(whole)
	case is("w"):
		for _, item := range f.items(rest) {
			f.define(&symbol{role: wiener, name: item.name, pos: item.pos})
		}
	case is("au"):
		name, _, found := strings.Cut(rest.text, "=")
		if !found {
			fail(rest.pos, "write aux name=formula")
		}
		f.add(&symbol{role: auxiliary, name: strings.TrimSpace(name), pos: rest.pos, formula: parse(rest.from(len(name) + 1))})
	case is("g") && !is("gr"):
		f.globalLine(rest)
	case is("ta"):
		f.tableLine(whole)
	case is("sp"):
		f.specialLine(rest)
	case is("b"):
		f.warnOnce(pos, "boundary conditions are left out; the run starts from the initial values, as XPP's does")
	case is("se"), is("on"):
		// Named sets and the list of columns do not change the run.
	case is("ma"):
		refuse(pos, "Markov processes")
	case is("v"):
		refuse(pos, "Volterra equations")
	case is("so"):
		refuse(pos, "algebraic conditions (DAEs)")
	case is("ex"):
		refuse(pos, "calls to compiled libraries (export)")
	case is("op"):
		f.warn(pos, "the option file is left out, as XPPAUT 6.11 takes nothing from it; copy its settings into @ lines")
	default:
		f.strayLine(line{text: keyword + " " + rest.text, pos: pos})
	}
}

// strayLine passes over prose, which XPP also does, but not over what may be an equation.
func (f *file) strayLine(l line) {
	if strings.ContainsAny(l.text, "={") {
		fail(l.pos, "cannot read %.40q; write x'=..., name=..., f(x)=..., or start with par, init, aux, global, table, special, wiener or @", l.text)
	}
	f.warn(l.pos, "%.40q is no statement, and is left out; start a comment with #", l.text)
}

func (f *file) functionLine(name, arguments string, l, body line) {
	s := &symbol{role: function, name: name, pos: l.pos}
	for argument := range strings.SplitSeq(arguments, ",") {
		argument = strings.TrimSpace(argument)
		if !wholeName().MatchString(argument) || slices.ContainsFunc(s.arguments, func(a string) bool { return strings.EqualFold(a, argument) }) || len(s.arguments) == maxArguments {
			fail(l.pos, "%.40q cannot be an argument of %s; give up to %d different names", argument, name, maxArguments)
		}
		s.arguments = append(s.arguments, argument)
	}
	s.formula = parse(body)
	f.define(s)
}

const maxArguments = 100

func (f *file) globalLine(l line) {
	m := globalLine().FindStringSubmatchIndex(l.text)
	if m == nil {
		fail(l.pos, "write global SIGN CONDITION {name=formula; ...}, where SIGN is 1, -1 or 0")
	}
	sign, braced, bare, actions := m[2:4], m[4:6], m[6:8], m[8:10] // from and to, or -1
	condition := l.upTo(max(braced[1], bare[1])).from(max(braced[0], bare[0]))
	g := global{pos: l.pos, sign: strings.TrimPrefix(l.text[:sign[1]], "+"), condition: parse(condition)}
	offset := actions[0]
	for text := range strings.SplitSeq(l.text[actions[0]:actions[1]], ";") {
		start := offset
		offset += len(text) + 1
		if strings.TrimSpace(text) == "" {
			continue
		}
		action := l.upTo(start + len(text)).from(start)
		target := valueLine().FindStringSubmatch(action.text)
		if target == nil {
			fail(action.pos, "write name=formula, with ; between the actions")
		}
		g.targets = append(g.targets, &node{kind: nameNode, text: target[2], pos: action.pos})
		g.values = append(g.values, parse(action.from(len(target[0]))))
	}
	f.globals = append(f.globals, g)
}

// define adds a symbol that formulas can name.
func (f *file) define(s *symbol) {
	key := strings.ToLower(s.name)
	if key == "t" || key == "pi" {
		fail(s.pos, "%s is reserved; choose another name", s.name)
	}
	if first := f.named[key]; first != nil {
		fail(s.pos, "%s is already defined on line %d, and XPP ignores letter case; remove or rename one of them", s.name, first.pos.Line)
	}
	f.named[key] = s
	f.add(s)
}

func (f *file) add(s *symbol) {
	s.key, s.index = strings.ToLower(s.name), len(f.byRole[s.role])
	if s.isConstant() {
		s.index, f.constants = len(f.constants), append(f.constants, s)
	}
	f.symbols, f.byRole[s.role] = append(f.symbols, s), append(f.byRole[s.role], s)
}
