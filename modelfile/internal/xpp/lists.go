package xpp

import (
	"cmp"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// An item is one name=value of a list that commas or spaces divide.
type item struct {
	name      string
	pos       expr.Pos
	value     line
	spaced    bool // there is a space beside its =
	commented bool // it follows a #, which does not stop XPP from reading it
}

var (
	listItem      = input.Pattern(`^([^\s,=#%]+)(?:(\s*=\s*)([^\s,#%]*))?|^.`)
	leadingNumber = input.Pattern(`^[-+]?` + numberPattern)
)

func (f *file) items(l line) (items []item) {
	commented := false
	for l.text != "" {
		m := listItem().FindStringSubmatch(l.text)
		it := item{name: m[1], pos: l.pos, value: l.upTo(len(m[0])), spaced: len(m[2]) > 1, commented: commented}
		it.value = it.value.from(len(m[1]) + len(m[2]))
		l = l.from(len(m[0]))
		switch named := wholeName().MatchString(it.name); {
		case m[0] == "#" || m[0] == "%":
			commented = true
		case m[0] == "," || m[0] == ";":
		case commented && (!named || it.spaced || !leadingNumber().MatchString(it.value.text)):
		case !named && m[2] == "":
			f.warn(it.pos, "%.40q is no name=value, and is left out as in XPP", m[0])
		case !named:
			fail(it.pos, "%.40q is not a name; write name=value", it.name)
		default:
			items = append(items, it)
		}
	}
	return items
}

// leadingNumber reads a value as XPP does: the number that it starts with, or else 0.
func (f *file) leadingNumber(name string, value line) *node {
	number := leadingNumber().FindString(value.text)
	if number != strings.TrimSuffix(value.text, ";") {
		f.warn(value.pos, "%s is %s: XPP reads only a plain number from %.40q; write the number out, or convert the model to YAML", name, cmp.Or(number, "0"), value.text)
	}
	value.text = cmp.Or(number, "0")
	return parse(value)
}

func (f *file) parameterLine(l line) {
	for _, it := range f.items(l) {
		s := &symbol{role: parameter, name: it.name, pos: it.pos}
		if it.commented {
			f.commented = append(f.commented, it)
			continue
		}
		if it.spaced {
			f.warnOnce(it.pos, "values with a space beside = are read as written; XPPAUT 6.11 refuses them or takes 0")
		}
		s.formula = f.leadingNumber(it.name, it.value)
		f.define(s)
	}
}

// A start is an initial value, which may come before its equation.
type start struct {
	item
	formula *node
}

// startLine reads x(0)=value. XPP evaluates a formula there only in an array.
func (f *file) startLine(name string, l, value line) {
	s := start{item: item{name: name, pos: l.pos}}
	if l.inArray {
		s.formula = parse(value)
	} else {
		s.formula = f.leadingNumber(name+"(0)", value)
	}
	f.starts = append(f.starts, s)
}

// settleLists gives states their initial values, the last one winning, and defines a parameter from a
// trailing comment if a formula needs it.
func (f *file) settleLists() {
	for _, s := range f.starts {
		target := f.named[strings.ToLower(s.name)]
		switch isState := target != nil && target.role == state; {
		case isState && s.commented:
			f.warn(s.pos, "%s starts at %s: XPP reads on past a # in a list", s.name, s.value.text)
			fallthrough
		case isState:
			target.start = s.formula
		case !s.commented:
			fail(s.pos, "%s has an initial value but no differential equation; %s", s.name, expr.Suggest(s.name, f.names(state)))
		}
	}
	used := map[string]bool{}
	f.walkFormulas(func(n *node, _ []string) { used[n.key()] = true })
	for _, it := range f.commented {
		if key := strings.ToLower(it.name); used[key] && f.named[key] == nil && key != "t" && key != "pi" {
			f.warn(it.pos, "%s is a parameter: XPP reads on past a # in a list", it.name)
			f.define(&symbol{role: parameter, name: it.name, pos: it.pos, formula: f.leadingNumber(it.name, it.value)})
		}
	}
}
