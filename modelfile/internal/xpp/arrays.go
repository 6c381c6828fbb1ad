package xpp

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// XPP has no arrays: shift, sum and special count along variables in the order of their definitions.
// Here such a run of variables is gathered into a vector, and a sum is computed on whole vectors.

// printIndex truncates, as XPP does, unless the formula can only be whole.
func (f *file) printIndex(n *node, in scope) phrase {
	if value, ok := n.integer(); ok {
		return whole(value)
	}
	p, isWhole := f.print(n, in), true
	n.walk(func(n *node) {
		_, ok := n.integer()
		isWhole = isWhole && (ok || slices.Contains([]string{sumIndex, "+", "-", "*", "mod", "flr"}, n.key()))
	})
	if isWhole {
		return p
	}
	return atom("%s(%s)", f.helper(&f.spec.Equations, "truncate(x)", "sign(x)*floor(abs(x))", n.pos), p)
}

func whole(value int) phrase {
	if value < 0 {
		return phrase{strconv.Itoa(value), signLevel}
	}
	return atom("%d", value)
}

func plus(p phrase, offset int) phrase {
	switch {
	case offset < 0:
		return binary(p, "-", whole(-offset))
	case offset > 0:
		return binary(p, "+", whole(offset))
	}
	return p
}

func (f *file) printSum(n *node, in scope) phrase {
	if in.lanes != "" {
		fail(n.pos, "a sum within a sum or a table is not supported; give the inner sum a name of its own")
	}
	from, fromKnown := n.args[0].integer()
	to, toKnown := n.args[1].integer()
	index := plus(atom("arange(%d)", to-from+1), from)
	if in.from, in.count = from, to-from+1; !fromKnown || !toKnown {
		low := f.printIndex(n.args[0], in)
		count := plus(binary(f.printIndex(n.args[1], in), "-", low), 1)
		index, in.count = binary(atom("arange(%s)", count), "+", low), 0
	} else if to < from {
		return whole(0)
	}
	in.lanes, in.replaced = index.at(atomLevel), maps.Clone(in.replaced)
	if in.replaced == nil {
		in.replaced = map[string]phrase{}
	}
	in.replaced[sumIndex] = index
	term, varies := f.print(n.args[2], in), false
	n.args[2].walk(func(n *node) { varies = varies || n.key() == sumIndex })
	if !varies {
		term = binary(term, "+", binary(whole(0), "*", index))
	}
	return atom("sum(%s)", term)
}

// countedFrom returns the symbol that n names, among all that XPP keeps in order with it.
func (f *file) countedFrom(n *node, in scope) (all []*symbol, at int) {
	s := f.named[n.key()]
	if _, isArgument := in.arguments[n.key()]; n.kind != nameNode || s == nil || isArgument || !slices.Contains([]role{parameter, state, fixed}, s.role) {
		fail(n.pos, "expected the name of a variable or parameter to count from, such as u0")
	}
	return f.byRole[s.role], s.index
}

// run returns count variables as a vector, from offset places after the one that n names.
func (f *file) run(n *node, offset, count int, in scope) phrase {
	all, at := f.countedFrom(n, in)
	if at += offset; at < 0 || at+count > len(all) {
		fail(n.pos, "counting from %s passes the first or last variable of its kind; check the sizes and the order of the definitions", n.text)
	}
	ends := [2]*symbol{all[at], all[at+count-1]}
	_, onlyIndex := in.replaced[sumIndex]
	shared := in.counter != "" && (len(in.replaced) == 0 || len(in.replaced) == 1 && onlyIndex)
	if shared && f.runs[ends] != "" {
		return atom("%s", f.runs[ends])
	}
	texts := make([]string, count)
	for i, s := range all[at : at+count] {
		texts[i] = f.print(&node{kind: nameNode, text: s.key, pos: n.pos}, scope{owner: in.owner, replaced: in.replaced}).text
	}
	list := "[" + strings.Join(texts, ", ") + "]"
	if !shared {
		return atom("%s", list)
	}
	f.runs[ends] = f.helper(&f.spec.Equations, ends[0].name+"_to_"+ends[1].name, list, n.pos)
	return atom("%s", f.runs[ends])
}

func (f *file) printShift(n *node, in scope) phrase {
	first, distance := n.args[0], n.args[1]
	all, at := f.countedFrom(first, in)
	if offset, ok := distance.integer(); ok && at+offset >= 0 && at+offset < len(all) {
		return f.print(&node{kind: nameNode, text: all[at+offset].key, pos: n.pos}, scope{owner: in.owner, replaced: in.replaced})
	} else if ok {
		return f.run(first, offset, 1, in) // reports it
	}
	if distance.key() == sumIndex && in.count > 0 {
		return f.run(first, in.from, in.count, in)
	}
	from, to := 0, len(all)
	if all[at].role == fixed {
		// Other fixed variables may depend on this very formula, so only the array is within reach.
		stem := func(i int) string { return strings.TrimRight(all[i].key, "0123456789") }
		for to = at; to < len(all) && all[to] != in.owner && (stem(to) == stem(at) || stem(at) == all[at].key); to++ {
		}
		for from = at; from > 0 && all[from-1] != in.owner && stem(from-1) == stem(at); from-- {
		}
		to = max(to, at+1)
	}
	// A negative index would count from the end, so it is moved past the end, where it is an error.
	index := plus(f.printIndex(distance, in), at-from)
	pick := f.helper(&f.spec.Equations, "element(x, k)", "x[if(k < 0, len(x), k)]", n.pos)
	return atom("%s(%s, %s)", pick, f.run(first, from-at, to-from, in), index)
}

// specialLine reads "name=kind(arguments)".
func (f *file) specialLine(l line) {
	m := valueLine.FindStringSubmatch(l.text)
	if m == nil {
		fail(l.pos, "write special name=conv(...), or another of %s", specialKinds())
	}
	formula := parse(l.from(len(m[0])))
	if formula.key() == "gill" {
		refuse(formula.pos, "Markov processes")
	}
	signature, known := specials[formula.key()]
	if !known || formula.kind != callNode {
		fail(formula.pos, "special %.40s is not supported; supported are %s", formula.text, specialKinds())
	}
	if len(formula.args) != strings.Count(signature, ",")+1 {
		fail(formula.pos, "write %s(%s)", formula.key(), signature)
	}
	f.define(&symbol{role: special, name: m[2], pos: l.pos, formula: formula})
}

var specials = map[string]string{
	"conv": "type,n,m,w,u", "fconv": "type,n,m,w,u,v,f",
	"sparse": "n,m,w,index,u", "fsparse": "n,m,w,index,u,v,f",
	"mmult": "m,n,w,u", "fmmult": "m,n,w,u,v,f",
}

func specialKinds() string { return strings.Join(slices.Sorted(maps.Keys(specials)), ", ") }

// printSpecial writes z[j] = sum over i of w[j,i] * u[source[j,i]], or w[j,i] * f(u[source[j,i]], v[j]).
func (f *file) printSpecial(s *symbol, in scope) string {
	kind, arg := strings.TrimPrefix(s.formula.key(), "f"), map[string]*node{}
	for i, name := range strings.Split(specials[s.formula.key()], ",") {
		arg[name] = s.formula.args[i]
	}
	n, m := size(arg["n"]), size(arg["m"])
	constant := func(suffix, text string) string { return f.helper(&f.spec.Parameters, s.name+suffix, text, s.pos) }
	var weights, sources string
	switch kind {
	case "mmult":
		weights, sources = fmt.Sprintf("reshape(%s, %d, %d)", f.tableValues(arg["w"], n*m), n, m), f.run(arg["u"], 0, m, in).text
	case "sparse":
		all, at := f.countedFrom(arg["u"], in)
		reach := len(all) - at
		if all[at].role == fixed {
			reach = min(reach, n)
		}
		index := constant("_sources", fmt.Sprintf("reshape(floor(%s), %d, %d)", f.tableValues(arg["index"], n*m), n, m))
		weights, sources = fmt.Sprintf("reshape(%s, %d, %d)", f.tableValues(arg["w"], n*m), n, m), fmt.Sprintf("%s[%s]", f.run(arg["u"], 0, reach, in), index)
	default:
		weights, sources = f.convolution(s, arg, in)
	}
	weights = constant("_weights", weights)
	if arg["f"] == nil && !strings.HasSuffix(sources, "]") {
		return weights + " @ " + sources
	}
	if arg["f"] != nil {
		coupling := f.named[arg["f"].key()]
		if coupling == nil || coupling.role != function || len(coupling.arguments) != 2 {
			fail(arg["f"].pos, "%.40s must name a function of two arguments", arg["f"].text)
		}
		if uses := f.uses(coupling); uses["sum"] || uses["ran"] || uses["normal"] {
			fail(arg["f"].pos, "sum, ran and normal are not supported in the function of a special")
		}
		sources = fmt.Sprintf("%s(%s, %s[:, None])", coupling.name, sources, f.run(arg["v"], 0, n, in))
	}
	return fmt.Sprintf("sum(%s*%s, axis=1)", weights, sources)
}

func size(n *node) int {
	value, ok := n.integer()
	if !ok || value < 1 || value > maxLines {
		fail(n.pos, "expected a size: a whole number from 1 to %d", maxLines)
	}
	return value
}

// convolution returns weights and sources with a row for each of n cells, and a column for each of its 2m + 1 neighbours.
func (f *file) convolution(s *symbol, arg map[string]*node, in scope) (weights, sources string) {
	n, m := size(arg["n"]), size(arg["m"])
	if m >= n && arg["type"].key()[0] == 'e' {
		fail(arg["m"].pos, "the kernel reaches %d cells to each side, past the mirror image of all %d; make it narrower", m, n)
	}
	kernel, u := f.tableValues(arg["w"], 2*m+1), f.run(arg["u"], 0, n, in)
	neighbour := fmt.Sprintf("arange(%d)[:, None] + arange(%d) - %d", n, 2*m+1, m)
	weights = fmt.Sprintf("ones(%d, 1)*%s", n, kernel)
	var index string
	switch arg["type"].key()[0] {
	case 'e':
		index = fmt.Sprintf("%d - abs(%[1]d - abs(%s))", n-1, neighbour)
	case 'p':
		index = fmt.Sprintf("mod(%s, %d)", neighbour, n)
	case '0', 'z':
		index = fmt.Sprintf("clip(%s, 0, %d)", neighbour, n-1)
		weights = fmt.Sprintf("(0 <= %s < %d)*%s", neighbour, n, kernel)
	default:
		fail(arg["type"].pos, "unknown kind of ends %.40q; %s", arg["type"].text, expr.Suggest(arg["type"].text, []string{"even", "periodic", "0"}))
	}
	return weights, fmt.Sprintf("%s[%s]", u, f.helper(&f.spec.Parameters, s.name+"_sources", index, s.pos))
}
