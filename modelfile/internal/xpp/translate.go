// Package xpp translates the .ode files of XPPAUT into a [model.Spec], keeping XPP's meaning.
//
// Lines are joined and arrays written out (expand.go), statements become symbols with parsed formulas
// (statements.go, formula.go), and each formula is printed in dynsim's language (print.go). Faults
// are raised by panicking with an *expr.Error, which Translate catches.
package xpp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Translate returns the model in the text of an .ode file, and a warning for each place where XPP
// does not take the file at its word, or dynsim does not follow XPP.
func Translate(path, text string, read ReadFunc) (spec model.Spec, warnings []string, err error) {
	defer expr.Catch(&err)
	f := &file{
		read: read, warned: map[string]bool{}, named: map[string]*symbol{}, byRole: map[role][]*symbol{},
		options: map[string]item{}, taken: map[string]bool{}, helpers: map[string]string{}, runs: map[[2]*symbol]string{},
		spec: model.Spec{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Pos: expr.Pos{File: path}},
	}
	if lines := f.logicalLines(path, text); equationCount().MatchString(text) && len(lines) > 0 {
		f.oldStatements(lines[1:])
	} else {
		for _, l := range f.expandArrays(lines) {
			f.statement(l)
		}
	}
	f.delayed = f.hasDelays()
	f.settleLists()
	f.settleSolver()
	if len(f.byRole[state]) == 0 {
		fail(f.spec.Pos, "the file has no differential equation; write one as x'=... or dx/dt=...")
	}
	f.chooseNames()
	f.markMoving()
	f.settleDraws()
	f.settleNoise()
	for _, s := range f.symbols {
		f.translate(s)
	}
	for _, g := range f.globals {
		f.translateGlobal(g)
	}
	f.settleRegion()
	f.settleAngles()
	return f.spec, f.warnings, nil
}

// markMoving finds the parameters that events set, which become states that rest between events.
func (f *file) markMoving() {
	for _, g := range f.globals {
		for _, target := range g.targets {
			if s := f.named[target.key()]; s != nil && s.role == parameter {
				s.moving = true
			}
		}
	}
	for _, s := range f.byRole[derived] {
		for _, key := range slices.Sorted(maps.Keys(f.uses(s))) {
			used := f.named[key]
			if key == "t" || used != nil && !slices.Contains([]role{parameter, derived, function, table}, used.role) {
				fail(s.pos, "the derived parameter %s depends on %s, which changes in time; remove the ! to make it follow", s.name, key)
			}
			s.moving = s.moving || used != nil && used.moving
		}
	}
}

// translate adds what a symbol defines to the spec.
func (f *file) translate(s *symbol) {
	add := func(list *[]model.Def, name, text string) { *list = append(*list, def(name, text, s.pos)) }
	running, once := scope{owner: s, counter: f.stage}, scope{owner: s}
	switch {
	case s.role == parameter && s.moving:
		add(&f.spec.Equations, "d"+s.name+"/dt", "0")
		add(&f.spec.Initial, s.name, f.print(s.formula, once).text)
	case s.role == parameter || s.role == derived && !s.moving:
		add(&f.spec.Parameters, s.name, f.print(s.formula, once).text)
	case s.role == state:
		add(&f.spec.Equations, "d"+s.name+"/dt", f.print(cmp.Or(s.drift, s.formula), running).text)
		if s.noise != nil {
			add(&f.spec.Noise, s.name, f.print(s.noise, running).text)
		}
		if s.start != nil || f.delayed {
			add(&f.spec.Initial, s.name, f.print(orZero(s.start), once).text)
		}
		if f.delayed { // XPP's past is the formula of the line x(0)=..., or else 0, whatever the initial value is
			add(&f.spec.History, s.name, f.print(orZero(s.past), once).text)
		}
	case s.role == wiener && !s.isNoise:
		add(&f.spec.Equations, s.name, fmt.Sprintf("%s/sqrt(%v)", f.normal(scope{counter: f.step}), f.dt))
	case s.role == function:
		names := make([]string, len(s.arguments))
		running.arguments = map[string]phrase{}
		for i, argument := range s.arguments {
			names[i] = f.argumentName(argument)
			running.arguments[strings.ToLower(argument)] = atom("%s", names[i])
		}
		f.uses(s) // refuses recursion
		add(&f.spec.Equations, s.name+"("+strings.Join(names, ", ")+")", f.print(s.formula, running).text)
	case s.role == table:
		f.translateTable(s)
	case s.role == special:
		add(&f.spec.Equations, s.name, f.printSpecial(s, running))
	case s.role != wiener && !f.onlyShows(s):
		add(&f.spec.Equations, s.name, f.print(s.formula, running).text)
	}
}

// settleNoise makes a wiener variable the model's own noise, which analyses know of, if it is a term
// of just one rate, under Euler's method. Any other is a number drawn anew at each step.
func (f *file) settleNoise() {
	if f.spec.Solver.Method != "euler" || f.byRole[wiener] == nil {
		return
	}
	counts := map[string]int{}
	f.walkFormulas(func(n *node, _ []string) { counts[n.key()]++ })
	for _, x := range f.byRole[state] {
		var found []*node
		x.formula.walk(func(n *node) {
			if w := f.named[n.key()]; w != nil && w.role == wiener {
				found = append(found, n)
			}
		})
		if len(found) == 1 && counts[found[0].key()] == 1 {
			rest, factor := split(x.formula, found[0])
			x.drift, x.noise, f.named[found[0].key()].isNoise = orZero(rest), factor, factor != nil
		}
	}
}

func orZero(n *node) *node { return cmp.Or(n, &node{text: "0"}) }

// split writes n as rest + factor*w, with nil for 0. The factor is nil too if n is not linear in w.
func split(n, w *node) (rest, factor *node) {
	if n == w {
		return nil, &node{text: "1"}
	}
	if n.kind != operatorNode || !slices.Contains([]string{"+", "-", "*", "/"}, n.text) {
		return n, nil
	}
	for i, arg := range n.args {
		rest, factor = split(arg, w)
		if factor == nil || n.text == "/" && i == 1 {
			continue
		}
		with := func(part *node) *node {
			if part == nil {
				return nil
			}
			changed := *n
			changed.args = slices.Clone(n.args)
			changed.args[i] = part
			return &changed
		}
		switch other := n.args[len(n.args)-1-i]; {
		case n.text == "*" && factor.text == "1":
			return with(rest), other
		case n.text == "*" || n.text == "/" || len(n.args) == 1:
			return with(rest), with(factor)
		case rest == nil && (n.text == "+" || i == 1):
			rest = other
		case rest == nil:
			rest = negated(other)
		default:
			rest = with(rest)
		}
		if n.text == "-" && i == 1 {
			factor = negated(factor)
		}
		return rest, factor
	}
	return n, nil
}

func negated(n *node) *node { return &node{kind: operatorNode, text: "-", args: []*node{n}} }

// translateGlobal makes an event of a global. XPP carries out its actions in turn, so each is
// written in terms of the values from before the event.
func (f *file) translateGlobal(g global) {
	if g.sign == "0" && g.condition.kind == nameNode && g.condition.key() == "t" && f.number("t0", 0) == 0 {
		f.setAtStart(g)
		return
	}
	event := model.EventSpec{Pos: g.pos}
	event.Set, event.Stop = f.actions(g, scope{counter: "t", replaced: map[string]phrase{}})
	if xppLevels[g.condition.text] == xppPower && !strings.ContainsAny(g.condition.text, "^*") {
		f.warn(g.pos, "as in XPP, this event waits for its condition to change sign, which a comparison never does; write a difference such as v-1")
	}
	comparisons := map[string][]string{"1": {">="}, "-1": {"<="}, "0": {">", "<"}, "-0": {">", "<"}}[g.sign]
	if len(comparisons) == 2 {
		f.warn(g.pos, "this event fires whenever its condition crosses 0; XPP fires it only if a step lands on 0 exactly")
	}
	left, right := g.condition, &node{text: "0"}
	if left.kind == operatorNode && left.text == "-" && len(left.args) == 2 {
		left, right = left.args[0], left.args[1]
	}
	for _, comparison := range comparisons {
		when := f.print(&node{kind: operatorNode, text: comparison, args: []*node{left, right}}, scope{counter: f.step})
		event.Name, event.When = fmt.Sprint("global", len(f.spec.Events)+1), model.Value{Text: when.text, Pos: g.pos}
		f.spec.Events = append(f.spec.Events, event)
	}
}

func (f *file) actions(g global, in scope) (set []model.Def, stop bool) {
	values := map[string]phrase{}
	for i, target := range g.targets {
		s := f.named[target.key()]
		switch {
		case s == nil && target.key() == "arret":
			value, ok := g.values[i].integer()
			stop = value > 0
			if !ok {
				fail(target.pos, "arret must be 0 or 1 here; put the condition for stopping in a global of its own")
			}
		case s == nil && (target.key() == "out_put" || target.key() == "no_interp"):
		case s == nil || s.role != state && s.role != parameter:
			fail(target.pos, "an event can set only a variable with a differential equation or a parameter, and %s is neither", target.text)
		default:
			values[s.key] = f.print(g.values[i], in)
			set = overwritten(set, def(s.name, values[s.key].text, target.pos))
			if s.role == state { // XPP changes parameters only after all the actions
				in.replaced[s.key] = values[s.key]
			}
		}
	}
	maps.Copy(in.replaced, values)
	return set, stop
}

// setAtStart handles "global 0 t {...}", XPP's way to compute initial values.
func (f *file) setAtStart(g global) {
	if f.initial == nil {
		f.initial = map[string]phrase{}
		for _, s := range f.symbols {
			if s.role == state {
				f.initial[s.key] = f.print(orZero(s.start), scope{})
			} else if s.role == parameter && s.moving {
				f.initial[s.key] = f.print(s.formula, scope{})
			}
		}
	}
	set, _ := f.actions(g, scope{replaced: f.initial})
	for _, d := range set {
		f.spec.Initial = overwritten(f.spec.Initial, d)
	}
}
