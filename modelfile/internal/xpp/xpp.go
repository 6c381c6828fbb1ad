// Package xpp translates the .ode files of XPPAUT into a [model.Spec], keeping XPP's meaning.
//
// Lines are joined and arrays written out (lines.go), statements become symbols with parsed formulas
// (statements.go, formula.go), and each formula is printed in dynsim's language (print.go). Faults
// are raised by panicking with an *expr.Error, which Translate catches.
package xpp

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/model"
)

// ReadFunc returns the path and text of a file that the model names: an include or a table.
type ReadFunc func(name string) (path, text string, err error)

// A file is an .ode file on its way to a spec.
type file struct {
	read                  ReadFunc
	code, bytes, includes int // so far, against the limits
	warnings              []string
	warned                map[string]bool

	symbols   []*symbol
	named     map[string]*symbol // by lower-case name
	byRole    map[role][]*symbol
	constants []*symbol // parameters, derived ones and wiener variables, which shift counts together
	folded    []item
	starts    []start
	commented []item
	globals   []global
	options   map[string]item

	spec    model.Spec
	step    string // the number of the current step, which keys random numbers
	stage   string // the same for each evaluation of the rates; see settleDraws
	delayed bool
	dt      float64               // XPP's step
	taken   map[string]bool       // the model's names, in lower case
	helpers map[string]string     // the names of added definitions, by what they hold
	runs    map[[2]*symbol]string // the names of vectors of variables, by their first and last
	noises  map[*symbol]bool      // see isNoise
	initial map[string]phrase     // see setAtStart
}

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

func fail(pos expr.Pos, format string, args ...any) { panic(expr.Errorf(pos, format, args...)) }

// warn gives each line one warning of a kind, however many elements its array has.
func (f *file) warn(pos expr.Pos, format string, args ...any) {
	const most = 100
	if key := fmt.Sprint(pos, format); !f.warned[key] && len(f.warnings) <= most {
		text := expr.Errorf(pos, format, args...).Error()
		if len(f.warnings) == most {
			text = pos.String() + ": further warnings are left out"
		}
		f.warned[key], f.warnings = true, append(f.warnings, text)
	}
}

func (f *file) warnOnce(pos expr.Pos, message string) {
	if !f.warned[message] {
		f.warned[message] = true
		f.warn(pos, "%s", message)
	}
}

func (f *file) readText(name string, pos expr.Pos) (path, text string) {
	path, text, err := f.read(name)
	if err != nil {
		fail(pos, "%v", err)
	}
	f.spend(pos, len(text))
	return path, text
}

func (f *file) names(roles ...role) (names []string) {
	for _, r := range roles {
		for _, s := range f.byRole[r] {
			names = append(names, s.name)
		}
	}
	return names
}

// walkFormulas visits every node, with the arguments of the function that it is in, if any.
func (f *file) walkFormulas(visit func(n *node, arguments []string)) {
	walk := func(arguments []string, roots ...*node) {
		for _, root := range roots {
			if root != nil {
				root.walk(func(n *node) { visit(n, arguments) })
			}
		}
	}
	for _, s := range f.symbols {
		walk(s.arguments, s.formula, s.start, s.past)
	}
	for _, g := range f.globals {
		walk(nil, g.condition)
		walk(nil, g.values...)
	}
}

// uses returns the names in a symbol's formula, and in the functions and derived parameters behind them.
func (f *file) uses(s *symbol) map[string]bool { return f.usesWithin(s, 0) }

func (f *file) usesWithin(s *symbol, depth int) map[string]bool {
	if s.uses != nil {
		return s.uses
	}
	if depth > expr.MaxDepth {
		fail(s.pos, "%s is defined in terms of itself, or through more than %d other definitions", s.name, expr.MaxDepth)
	}
	uses := map[string]bool{}
	s.formula.walk(func(n *node) {
		isArgument := func(a string) bool { return strings.EqualFold(a, n.text) }
		if n.kind == numberNode || n.kind == operatorNode || uses[n.key()] || slices.ContainsFunc(s.arguments, isArgument) {
			return
		}
		uses[n.key()] = true
		if inner := f.named[n.key()]; inner != nil && (inner.role == function || inner.role == derived) {
			f.spend(n.pos, len(f.usesWithin(inner, depth+1)))
			maps.Copy(uses, inner.uses)
		}
	})
	s.uses = uses
	return uses
}

var notInName = input.Pattern(`[^\pL\d_]+`)

// chooseNames keeps each name as its definition spells it, unless dynsim's language cannot.
func (f *file) chooseNames() {
	builtin := map[string]bool{}
	for _, line := range expr.Manual() {
		name, _, _ := strings.Cut(line, "(")
		builtin[name] = true
	}
	f.taken["t"], f.taken["pi"] = true, true
	var renamed []*symbol
	for _, s := range f.symbols {
		callable := s.role == function || s.role == table
		if s.role == auxiliary || !expr.IsName(s.name) || callable && builtin[s.name] {
			renamed = append(renamed, s)
			continue
		}
		f.taken[s.key] = true
	}
	for _, s := range renamed {
		if s.role != auxiliary {
			s.name = f.fresh(strings.TrimRight(notInName().ReplaceAllString(s.name, "_"), "_") + "_")
		} else if !f.onlyShows(s) {
			if f.named[s.key] == nil && s.key != "t" && s.key != "pi" {
				f.named[s.key] = s
			}
			s.name = f.fresh(strings.TrimRight(notInName().ReplaceAllString(s.name, "_"), "_"))
		}
	}
	for _, s := range f.byRole[function] {
		for _, argument := range s.arguments {
			f.taken[strings.ToLower(argument)] = true
		}
	}
}

// onlyShows reports whether s is "aux x=x", for an x that is in the results anyway.
func (f *file) onlyShows(s *symbol) bool {
	shown := f.named[s.formula.key()]
	return s.role == auxiliary && s.formula.kind == nameNode && s.key == s.formula.key() &&
		shown != nil && (shown.role == fixed || shown.role == state)
}

// fresh returns an unused name like the wanted one.
func (f *file) fresh(wanted string) string {
	if !expr.IsName(wanted) {
		wanted = "_" + wanted
	}
	name := wanted
	if f.taken[strings.ToLower(name)] {
		name += "_"
	}
	for n := len(f.taken); f.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(wanted, "_", n)
	}
	f.taken[strings.ToLower(name)] = true
	return name
}

// helper adds a definition to the list, once, and returns its name. heading is the name with any arguments.
func (f *file) helper(list *[]model.Def, heading, body string, pos expr.Pos) string {
	if f.helpers[body] == "" {
		wanted, _, _ := strings.Cut(heading, "(")
		f.helpers[body] = f.fresh(wanted)
		f.spend(pos, len(body))
		*list = append(*list, def(f.helpers[body]+heading[len(wanted):], body, pos))
	}
	return f.helpers[body]
}

func def(name, text string, pos expr.Pos) model.Def {
	return model.Def{Name: name, Pos: pos, Value: model.Value{Text: text, Pos: pos}}
}
