package xpp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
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
	initial map[string]phrase     // see setAtStart
}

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

// Limits on a file with its arrays, includes and functions written out. XPP itself stops at 5000 equations.
const (
	maxLines    = 100_000
	maxCode     = 8 << 20  // of statements, known before any is parsed
	maxBytes    = 32 << 20 // of all that is read and printed
	maxIncludes = 100
)

// spend counts text against the limit, so that no small file expands without end.
func (f *file) spend(pos expr.Pos, bytes int) {
	f.bytes += bytes
	if f.bytes > maxBytes {
		fail(pos, "the model expands past the limit of %d MiB of formulas; write it in YAML, with arrays", maxBytes>>20)
	}
}

func (f *file) spendCode(pos expr.Pos, bytes int) {
	f.code += bytes
	if f.code > maxCode {
		fail(pos, "the statements expand past the limit of %d MiB; write the model in YAML, with arrays", maxCode>>20)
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

func def(name, text string, pos expr.Pos) model.Def {
	return model.Def{Name: name, Pos: pos, Value: model.Value{Text: text, Pos: pos}}
}

func overwritten(defs []model.Def, d model.Def) []model.Def {
	if old := model.Find(defs, d.Name); old != nil {
		*old = d
		return defs
	}
	return append(defs, d)
}
