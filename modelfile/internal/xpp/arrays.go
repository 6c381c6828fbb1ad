package xpp

import (
	"maps"
	"slices"
	"strings"
)

// XPP has no arrays: shift, sum and special count along variables in the order of their definitions.
// Here such a run of variables is gathered into a vector, and a sum is computed on whole vectors.

// printIndex truncates, as XPP does, unless the formula can only be whole.
func (f *file) printIndex(n *node, in scope) phrase {
	if value, ok := n.integer(); ok {
		return whole(value)
	}
	p := f.print(n, in)
	if !n.has(mayBeFraction) {
		return p
	}
	return atom("%s(%s)", f.helper(&f.spec.Equations, "truncate(x)", "sign(x)*floor(abs(x))", n.pos), p)
}

func mayBeFraction(n *node) bool {
	_, isWhole := n.integer()
	return !isWhole && !slices.Contains([]string{sumIndex, "+", "-", "*", "mod", "flr"}, n.key())
}

func (f *file) printSum(n *node, in scope) phrase {
	if in.lanes != "" {
		fail(n.pos, "a sum within a sum or a table is not supported; give the inner sum a name of its own")
	}
	from, fromKnown := n.args[0].integer()
	to, toKnown := n.args[1].integer()
	index := plus(atom("arange(%d)", to-from+1), from)
	in.from, in.count = from, to-from+1
	if !fromKnown || !toKnown {
		low := f.printIndex(n.args[0], in)
		count := plus(binary(f.printIndex(n.args[1], in), "-", low), 1)
		index, in.count = binary(atom("arange(%s)", count), "+", low), 0
	} else if to < from {
		return whole(0)
	}
	replaced := map[string]phrase{sumIndex: index}
	maps.Copy(replaced, in.replaced)
	in.lanes, in.replaced = index.at(atomLevel), replaced
	term := f.print(n.args[2], in)
	if !n.args[2].has(func(n *node) bool { return n.key() == sumIndex }) {
		term = binary(term, "+", binary(whole(0), "*", index))
	}
	return atom("sum(%s)", term)
}

// countedFrom returns the symbol that n names, among all that XPP keeps in order with it.
func (f *file) countedFrom(n *node, in scope) (all []*symbol, at int) {
	s := f.named[n.key()]
	if _, isArgument := in.arguments[n.key()]; n.kind != nameNode || s == nil || isArgument || !s.isConstant() && s.role != state && s.role != fixed {
		fail(n.pos, "expected the name of a variable or parameter to count from, such as u0")
	}
	if s.isConstant() {
		return f.constants, s.index
	}
	return f.byRole[s.role], s.index
}

// run returns count variables as a vector, from offset places after the one that n names.
func (f *file) run(n *node, offset, count int, in scope) phrase {
	all, at := f.countedFrom(n, in)
	at += offset
	if at < 0 || at+count > len(all) {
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
		from, to = at, at
		for to < len(all) && all[to] != in.owner && (stem(to) == stem(at) || stem(at) == all[at].key) {
			to++
		}
		for from > 0 && all[from-1] != in.owner && stem(from-1) == stem(at) {
			from--
		}
		to = max(to, at+1)
	}
	// A negative index would count from the end, so it is moved past the end, where it is an error.
	index := plus(f.printIndex(distance, in), at-from)
	pick := f.helper(&f.spec.Equations, "element(x, k)", "x[if(k < 0, len(x), k)]", n.pos)
	return atom("%s(%s, %s)", pick, f.run(first, from-at, to-from, in), index)
}
