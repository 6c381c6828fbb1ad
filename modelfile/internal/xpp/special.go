package xpp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// specialLine reads "name=kind(arguments)".
func (f *file) specialLine(l line) {
	m := valueLine().FindStringSubmatch(l.text)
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
	"conv": "type,n,m,w,u", "fconv": "type,n,m,w,u,v,f", "fftcon": "type,n,w,u",
	"sparse": "n,m,w,index,u", "fsparse": "n,m,w,index,u,v,f",
	"mmult": "m,n,w,u", "fmmult": "m,n,w,u,v,f",
}

func specialKinds() string { return strings.Join(slices.Sorted(maps.Keys(specials)), ", ") }

// A coupling is a special being printed. Its element j is the sum over i of weights[j,i]*sources[j,i],
// or of weights[j,i]*f(sources[j,i], v[j]).
type coupling struct {
	*file
	symbol *symbol
	in     scope
	arg    map[string]*node
	n, m   int
}

func (f *file) printSpecial(s *symbol, in scope) string {
	c := coupling{file: f, symbol: s, in: in, arg: map[string]*node{}}
	for i, name := range strings.Split(specials[s.formula.key()], ",") {
		c.arg[name] = s.formula.args[i]
	}
	c.n = size(c.arg["n"])
	if s.formula.key() == "fftcon" {
		return c.wholeConvolution()
	}
	c.m = size(c.arg["m"])
	switch s.formula.key() {
	case "conv":
		return fmt.Sprintf("correlate(%s, %s)", c.padded(), f.tableValues(c.arg["w"], 2*c.m+1))
	case "fconv":
		window := fmt.Sprintf("arange(%d)[:, None] + arange(%d)", c.n, 2*c.m+1)
		weights := f.tableValues(c.arg["w"], 2*c.m+1)
		if c.ends() == '0' {
			weights = c.constant("weights", fmt.Sprintf("(%d <= %s < %d)*%s", c.m, window, c.n+c.m, weights))
		}
		return c.sum(weights, fmt.Sprintf("%s[%s]", c.padded(), c.constant("window", window)))
	case "mmult":
		return fmt.Sprintf("%s @ %s", c.matrix("w", "weights", "%s"), f.run(c.arg["u"], 0, c.m, in))
	case "fmmult":
		return c.sum(c.matrix("w", "weights", "%s"), f.run(c.arg["u"], 0, c.m, in).text)
	}
	all, at := f.countedFrom(c.arg["u"], in)
	reach := len(all) - at
	if all[at].role == fixed {
		reach = min(reach, c.n) // later ones may depend on this special
	}
	return c.sum(c.matrix("w", "weights", "%s"), fmt.Sprintf("%s[%s]", f.run(c.arg["u"], 0, reach, in), c.matrix("index", "sources", "floor(%s)")))
}

func size(n *node) int {
	value, ok := n.integer()
	if !ok || value < 1 || value > maxLines {
		fail(n.pos, "expected a size: a whole number from 1 to %d", maxLines)
	}
	return value
}

func (c coupling) constant(role, text string) string {
	return c.helper(&c.spec.Parameters, c.symbol.name+"_"+role, text, c.symbol.pos)
}

// matrix makes n rows of a table's values.
func (c coupling) matrix(argument, role, format string) string {
	return c.constant(role, fmt.Sprintf("reshape("+format+", %d, %d)", c.tableValues(c.arg[argument], c.n*c.m), c.n, c.m))
}

func (c coupling) sum(weights, sources string) string {
	if name := c.arg["f"]; name != nil {
		f := c.named[name.key()]
		if f == nil || f.role != function || len(f.arguments) != 2 {
			fail(name.pos, "%.40s must name a function of two arguments", name.text)
		}
		if uses := c.uses(f); uses["sum"] || uses["ran"] || uses["normal"] {
			fail(name.pos, "sum, ran and normal are not supported in the function of a special")
		}
		sources = fmt.Sprintf("%s(%s, %s[:, None])", f.name, sources, c.run(c.arg["v"], 0, c.n, c.in))
	}
	return fmt.Sprintf("sum(%s*%s, axis=1)", weights, sources)
}

// wholeConvolution is fftcon, whose kernel reaches all cells. Round a ring of an even number, XPP
// reads the weights for the cells ahead one place early, and so does this.
func (c coupling) wholeConvolution() string {
	offset := fmt.Sprintf("arange(%d)[:, None] - arange(%[1]d)", c.n)
	count, index := 2*c.n, fmt.Sprintf("%s + %d", offset, c.n)
	if c.ends() == 'p' {
		count = c.n/2*2 + 1
		index = fmt.Sprintf("mod(mod(%s, %d) + %d, %d)", offset, c.n, c.n/2, count)
	} else if c.ends() != '0' {
		fail(c.arg["type"].pos, "unknown kind of ends %.40q; write periodic or 0", c.arg["type"].text)
	}
	weights := c.constant("weights", fmt.Sprintf("%s[%s]", c.tableValues(c.arg["w"], count), index))
	return fmt.Sprintf("%s @ %s", weights, c.run(c.arg["u"], 0, c.n, c.in))
}

// ends gives the kind of a convolution by its first letter.
func (c coupling) ends() byte {
	return strings.Replace(c.arg["type"].key(), "z", "0", 1)[0]
}

// padded returns the n cells of a convolution with m more at each end.
func (c coupling) padded() string {
	u, cells := c.run(c.arg["u"], 0, c.n, c.in), fmt.Sprintf("arange(%d) - %d", c.n+2*c.m, c.m)
	switch ends := c.ends(); {
	case ends == '0':
		return fmt.Sprintf("concat(zeros(%d), %s, zeros(%[1]d))", c.m, u)
	case ends == 'p':
		cells = fmt.Sprintf("mod(%s, %d)", cells, c.n)
	case ends != 'e':
		fail(c.arg["type"].pos, "unknown kind of ends %.40q; write even, periodic or 0", c.arg["type"].text)
	case c.m >= c.n:
		fail(c.arg["m"].pos, "the kernel reaches %d cells to each side, past the mirror image of all %d; make it narrower", c.m, c.n)
	default:
		cells = fmt.Sprintf("%d - abs(%[1]d - abs(%s))", c.n-1, cells)
	}
	return fmt.Sprintf("%s[%s]", u, c.constant("cells", cells))
}
