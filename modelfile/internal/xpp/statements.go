package xpp

import (
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

var (
	rateLine     = input.Pattern(`^(?:(` + namePattern + `)\s*'|[dD](` + namePattern + `)\s*/\s*[dD][tT])\s*=`)
	startLine    = input.Pattern(`^(` + namePattern + `)\s*\(\s*0\s*\)\s*=`)
	mapLine      = input.Pattern(`^` + namePattern + `\s*\(\s*[tT]\s*\+\s*1\s*\)\s*=`)
	functionLine = input.Pattern(`^(` + namePattern + `)\s*\(([^()]*)\)\s*=`)
	keywordLine  = input.Pattern(`^(\pL+)\s+`)
	globalLine   = input.Pattern(`^([-+]?[01])\b\s*(?:\{([^{}]*)\}|([^{}]*))\s*\{([^{}]*)\}[\s;]*$`)
	algebraic    = input.Pattern(`^0\s*=`)
)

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
