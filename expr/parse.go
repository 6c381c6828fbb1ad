package expr

import (
	"slices"
	"strconv"
)

const (
	// MaxDepth is how deeply brackets, signs and powers may nest.
	MaxDepth = 200
	// MaxLength is the most bytes in one expression.
	MaxLength = 1 << 20
)

// Syntax is an expression whose names are not yet resolved.
type Syntax struct {
	kind  syntaxKind
	text  string // the name, operator, keyword or string
	pos   Pos
	args  []*Syntax // a slice has three, which may be nil
	value *Node
}

type syntaxKind uint8

const (
	valueSyntax syntaxKind = iota
	nameSyntax
	stringSyntax
	operatorSyntax
	callSyntax
	keywordSyntax
	listSyntax
	indexSyntax
	sliceSyntax
)

// Literal returns the syntax that stands for a ready node.
func Literal(value *Node, pos Pos) *Syntax { return &Syntax{value: value, pos: pos} }

// List returns the syntax of a list of items.
func List(items []*Syntax, pos Pos) *Syntax { return &Syntax{kind: listSyntax, args: items, pos: pos} }

// Parse reads an expression that starts at pos in its file.
func Parse(text string, pos Pos) (syntax *Syntax, err error) {
	defer Catch(&err)
	if len(text) > MaxLength {
		failAt(pos, "an expression of %d bytes is past the limit of %d; put large arrays in a file and load it", len(text), MaxLength)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && isPlainNumber(text) {
		return Literal(Number(number), pos), nil // most of a large matrix, so it skips the scanner
	}
	p := parser{scanner: scanner{text, pos}}
	p.advance()
	syntax = p.expression(0)
	if p.token.kind != endToken {
		p.unexpected("an operator")
	}
	return syntax, nil
}

// isPlainNumber rules out the words and hexadecimal forms that ParseFloat takes too.
func isPlainNumber(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(c byte) bool { return c > '9' && c != 'e' && c != 'E' })
}

// How tightly each operator binds.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
)

var levels = map[string]int{
	"or": orLevel, "and": andLevel,
	"<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel, "==": comparisonLevel, "!=": comparisonLevel,
	"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "@": productLevel, "^": powerLevel,
}

type parser struct {
	scanner
	token, last token
	depth       int
}

func (p *parser) advance() token {
	p.last, p.token = p.token, p.next()
	return p.last
}

func (p *parser) accept(text string) bool {
	found := p.token.text == text
	if found {
		p.advance()
	}
	return found
}

func operator(t token, args ...*Syntax) *Syntax {
	return &Syntax{kind: operatorSyntax, text: t.text, pos: t.pos, args: args}
}

// expression reads operators that bind tighter than the level above.
func (p *parser) expression(above int) *Syntax {
	if p.depth++; p.depth > MaxDepth {
		failAt(p.token.pos, "the expression nests deeper than the limit of %d; name some of its parts", MaxDepth)
	}
	defer func() { p.depth-- }()
	left := p.prefixed()
	var compared *Syntax // the right side of the last comparison, for a < b < c
	for levels[p.token.text] > above {
		t := p.advance()
		level := levels[t.text]
		if level == powerLevel {
			level = signLevel
		}
		right := p.expression(level)
		if level == comparisonLevel && compared != nil {
			left = operator(token{text: "and", pos: t.pos}, left, operator(t, compared, right))
		} else {
			left = operator(t, left, right)
		}
		if compared = nil; level == comparisonLevel {
			compared = right
		}
	}
	return left
}

func (p *parser) prefixed() *Syntax {
	switch p.token.text {
	case "not":
		return operator(p.advance(), p.expression(notLevel))
	case "-":
		return operator(p.advance(), p.expression(signLevel))
	case "+":
		p.advance()
		return p.expression(signLevel)
	}
	operand := p.operand()
	for {
		switch pos, before := p.token.pos, p.last; {
		case p.accept("["):
			operand = &Syntax{kind: indexSyntax, pos: pos, args: append([]*Syntax{operand}, p.items("]", p.subscript)...)}
		case p.accept("."):
			if !p.accept("T") {
				failAt(pos, "a point can only start .T, the transpose; %s", dotRemedy(before, p.token))
			}
			operand = operator(token{text: ".T", pos: pos}, operand)
		default:
			return operand
		}
	}
}

func (p *parser) operand() *Syntax {
	t := p.token
	switch {
	case t.kind == numberToken:
		number, err := strconv.ParseFloat(p.advance().text, 64)
		if err != nil {
			failAt(t.pos, "%.40s is too large for a number, whose limit is 1.8e308", t.text)
		}
		return Literal(Number(number), t.pos)
	case t.kind == stringToken:
		p.advance()
		return &Syntax{kind: stringSyntax, text: t.text[1 : len(t.text)-1], pos: t.pos}
	case t.kind == nameToken && levels[t.text] == 0:
		if p.advance(); p.accept("(") {
			return &Syntax{kind: callSyntax, text: t.text, pos: t.pos, args: p.items(")", p.argument)}
		}
		return &Syntax{kind: nameSyntax, text: t.text, pos: t.pos}
	case p.accept("["):
		return List(p.items("]", p.argument), t.pos)
	case p.accept("("):
		inner := p.expression(0)
		if !p.accept(")") {
			p.unexpected("an operator or )")
		}
		return inner
	}
	p.unexpected("a number or a name")
	return nil
}

// items reads a list up to its closing bracket.
func (p *parser) items(closing string, item func() *Syntax) []*Syntax {
	var items []*Syntax
	for !p.accept(closing) {
		items = append(items, item())
		if !p.accept(",") && p.token.text != closing {
			p.unexpected("a comma or " + closing)
		}
	}
	return items
}

func (p *parser) argument() *Syntax {
	value := p.expression(0)
	if value.kind == nameSyntax && p.accept("=") {
		return &Syntax{kind: keywordSyntax, text: value.text, pos: value.pos, args: []*Syntax{p.expression(0)}}
	}
	return value
}

func (p *parser) subscript() *Syntax {
	slice := &Syntax{kind: sliceSyntax, pos: p.token.pos, args: make([]*Syntax, 3)}
	for i := range slice.args {
		if text := p.token.text; text != ":" && (i == 0 || text != "," && text != "]") {
			slice.args[i] = p.expression(0)
		}
		if i == 2 || !p.accept(":") {
			if i == 0 {
				return slice.args[0]
			}
			break
		}
	}
	return slice
}
