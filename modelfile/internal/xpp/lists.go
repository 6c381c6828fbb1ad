package xpp

import (
	"cmp"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

var (
	listItem      = input.Pattern(`^([^\s,=#%]+)(?:(\s*=\s*)([^\s,#%]*))?|^.`)
	wholeName     = input.Pattern(`^` + namePattern + `$`)
	valueLine     = input.Pattern(`^(!?)\s*(` + namePattern + `)\s*=`)
	leadingNumber = input.Pattern(`^[-+]?` + numberPattern)
)

// afterTab reports whether only tabs part the item from the one before, whose value XPP then takes it for.
func (it item) afterTab() bool { return it.gap != "" && strings.Trim(it.gap, "\t") == "" }

func (f *file) items(l line) (items []item) {
	commented, gap := false, ""
	for l.text != "" {
		m := listItem().FindStringSubmatch(l.text)
		it := item{name: m[1], pos: l.pos, value: l.upTo(len(m[0])), spaced: len(m[2]) > 1, commented: commented, gap: gap}
		it.value = it.value.from(len(m[1]) + len(m[2]))
		rest := l.text[len(m[0]):]
		if l, gap = l.from(len(m[0])), rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]; m[0] == "," {
			gap = "," + gap
		}
		switch named := wholeName().MatchString(it.name); {
		case m[0] == "#" || m[0] == "%":
			commented = true
		case m[0] == "," || m[0] == ";":
		case commented && (!named || it.spaced || !leadingNumber().MatchString(it.value.text)):
		case !named && m[2] == "":
			f.warn(it.pos, "%.40q is no name=value, and is left out as in XPP", m[0])
		case strings.HasSuffix(it.name, "(0)"):
			f.warn(it.pos, "%.40s sets no initial value here, as in XPP; write it on a line of its own", it.name)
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

func (f *file) initLine(l line) {
	for _, it := range f.items(l) {
		if it.afterTab() {
			f.warn(it.pos, "%s is left out, as XPP ignores what follows a tab; put a comma before it", it.name)
		} else {
			f.starts = append(f.starts, start{item: it})
		}
	}
}

// startLine reads x(0)=value. XPP evaluates a formula there only in an array, and for the past.
func (f *file) startLine(name string, l, value line) {
	s := start{item: item{name: name, pos: l.pos, value: value}, ownLine: true, ofArray: l.step != 0}
	if l.step < 0 {
		f.warn(l.pos, "these initial values are left out, as XPP ignores them if the range runs backwards; put the smaller index first")
		return
	}
	if l.inArray {
		s.formula = parse(value)
	}
	f.starts = append(f.starts, s)
}

// settleStarts gives states their initial values. The last one wins, but XPP sets those of arrays after all others.
func (f *file) settleStarts() {
	byArray := map[*symbol]bool{}
	for _, s := range f.starts {
		target := f.named[strings.ToLower(s.name)]
		switch isState := target != nil && target.role == state; {
		case !isState && !s.commented:
			fail(s.pos, "%s has an initial value but no differential equation; %s", s.name, expr.Suggest(s.name, f.names(state)))
		case !isState:
		case byArray[target] && !s.ofArray:
			f.warn(s.pos, "this initial value of %s is left out, as in XPP that of an array wins; set the array with init", s.name)
		default:
			target.start, byArray[target] = f.startValue(s, target), s.ofArray
		}
	}
}

func (f *file) startValue(s start, target *symbol) *node {
	if s.commented {
		f.warn(s.pos, "%s starts at %s: XPP reads on past a # in a list", s.name, s.value.text)
	}
	switch isPast := f.delayed && s.ownLine && !s.ofArray; {
	case isPast:
		target.past = parse(s.value)
		s.value.text = cmp.Or(leadingNumber().FindString(s.value.text), "0")
	case s.formula != nil:
		return s.formula
	case s.ownLine:
		s.name += "(0)"
	}
	return f.leadingNumber(s.name, s.value)
}

// settleLists also defines a parameter from a trailing comment if a formula needs it.
func (f *file) settleLists() {
	f.settleStarts()
	used := map[string]bool{}
	f.walkFormulas(func(n *node, _ []string) { used[n.key()] = true })
	for _, it := range f.commented {
		if key := strings.ToLower(it.name); used[key] && f.named[key] == nil && key != "t" && key != "pi" {
			f.warn(it.pos, "%s is a parameter: XPP reads on past a # in a list", it.name)
			f.define(&symbol{role: parameter, name: it.name, pos: it.pos, formula: f.leadingNumber(it.name, it.value)})
		}
	}
}
