package xpp

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A node is a formula, grouped as XPP groups it.
type node struct {
	kind nodeKind
	text string // the number, name or operator
	args []*node
	pos  expr.Pos
}

type nodeKind int

const (
	numberNode nodeKind = iota
	nameNode
	callNode // also if and sum, which have three arguments
	operatorNode
)

// sumIndex is the name of the variable that a sum runs over.
const sumIndex = "i'"

func (n *node) key() string { return strings.ToLower(n.text) }

// walk visits n and all below it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, arg := range n.args {
		arg.walk(visit)
	}
}

// has reports whether n, or a node below it, passes the test.
func (n *node) has(test func(*node) bool) bool {
	return test(n) || slices.ContainsFunc(n.args, func(arg *node) bool { return arg.has(test) })
}

// XPP has three levels, and each groups to the left: 2^3^2 is 64, and 2*3<4 is 2*(3<4).
const (
	xppSum = iota + 1
	xppProduct
	xppPower
)

var xppLevels = map[string]int{
	"+": xppSum, "-": xppSum, "|": xppSum,
	"*": xppProduct, "/": xppProduct, "&": xppProduct,
	"^": xppPower, "**": xppPower, "<": xppPower, ">": xppPower, "<=": xppPower, ">=": xppPower, "==": xppPower, "!=": xppPower,
}

const (
	namePattern   = `[\pL_][\pL\d_.]*`
	numberPattern = `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
	// maxTokens also bounds the depth of a long chain such as a+b+c+...; XPP's lines end at 1024 characters.
	maxTokens = 5000
)

var tokenPattern = input.Pattern(`^(?:(` + numberPattern + `)|([iI]'|` + namePattern + `)|\*\*|[<>=!]=|(?s:.))`)

type parser struct {
	rest          line
	token         node
	depth, tokens int
}

func parse(l line) *node {
	p := parser{rest: l}
	p.advance()
	formula := p.formula(0)
	if p.token.text != "" {
		p.unexpected("an operator")
	}
	return formula
}

func (p *parser) advance() *node {
	taken := p.token
	p.token = node{kind: operatorNode, pos: p.rest.pos}
	p.tokens++
	if p.tokens > maxTokens {
		fail(p.rest.pos, "the formula is longer than the limit of %d names, numbers and signs; name some of its parts", maxTokens)
	}
	if match := tokenPattern().FindStringSubmatch(p.rest.text); match != nil {
		p.token.text, p.rest = match[0], p.rest.from(len(match[0]))
		if match[1] != "" {
			p.token.kind = numberNode
		} else if match[2] != "" {
			p.token.kind = nameNode
		}
	}
	return &taken
}

func (p *parser) accept(text string) bool {
	found := p.token.key() == text
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.unexpected(word)
		}
	}
}

func (p *parser) unexpected(wanted string) {
	if p.token.text == "" {
		fail(p.token.pos, "the formula ends where %s should follow; complete it, or end the line with \\ to go on below", wanted)
	}
	if r, _ := utf8.DecodeRuneInString(p.token.text); r == utf8.RuneError {
		fail(p.token.pos, "found a character that is not UTF-8; retype it, or save the file as UTF-8")
	}
	fail(p.token.pos, "found %.40q where %s should be; check the brackets, and write * to multiply", p.token.text, wanted)
}

func (p *parser) formula(above int) *node {
	p.depth++
	if p.depth > expr.MaxDepth {
		fail(p.token.pos, "the formula nests deeper than the limit of %d; name some of its parts", expr.MaxDepth)
	}
	defer func() { p.depth-- }()
	left := p.prefixed(above)
	for xppLevels[p.token.text] > above {
		operator := p.advance()
		operator.args = []*node{left, p.formula(xppLevels[operator.text])}
		left = operator
	}
	return left
}

// prefixed reads a sign at the level of a product, as XPP does: -1<0 is -(1<0).
func (p *parser) prefixed(above int) *node {
	if p.accept("+") {
		return p.formula(max(above, xppProduct))
	}
	if key := p.token.key(); key == "-" || key == "not" {
		operator := p.advance()
		operator.kind, operator.text, operator.args = operatorNode, key, []*node{p.formula(max(above, xppProduct))}
		return operator
	}
	return p.operand()
}

func (p *parser) operand() *node {
	if p.accept("(") {
		inner := p.formula(0)
		p.expect(")")
		return inner
	}
	if p.token.kind == operatorNode {
		p.unexpected("a number or a name")
	}
	n := p.advance()
	if n.kind == numberNode {
		finiteNumber(n.text, n.pos)
	}
	if n.kind == numberNode || !p.accept("(") {
		return n
	}
	n.kind = callNode
	for more := true; more; more = p.accept(",") {
		n.args = append(n.args, p.formula(0))
	}
	p.expect(")")
	for _, word := range map[string][]string{"if": {"then", "else"}, "sum": {"of"}}[n.key()] {
		p.expect(word, "(")
		n.args = append(n.args, p.formula(0))
		p.expect(")")
	}
	return n
}

func finiteNumber(text string, pos expr.Pos) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !finite.Is(x) {
		fail(pos, "%.40q is not a finite number", text)
	}
	return x
}

// integer returns the value of a formula of whole numbers, signs and products, such as an expanded subscript.
func (n *node) integer() (value int, ok bool) {
	if n.kind == numberNode {
		x, _ := strconv.ParseFloat(n.text, 64)
		return int(x), x <= 1e9 && x == float64(int(x))
	}
	if n.kind != operatorNode || !slices.Contains([]string{"+", "-", "*"}, n.text) {
		return 0, false
	}
	a := 0
	b, ok := n.args[len(n.args)-1].integer()
	if ok && len(n.args) == 2 {
		a, ok = n.args[0].integer()
	}
	value = map[string]int{"+": a + b, "-": a - b, "*": a * b}[n.text]
	return value, ok && max(value, -value) <= 1e9
}
