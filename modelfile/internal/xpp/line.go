package xpp

import (
	"strings"
	"unicode/utf8"

	"github.com/dynsim/dynsim/expr"
)

func fail(pos expr.Pos, format string, args ...any) { panic(expr.Errorf(pos, format, args...)) }

func refuse(pos expr.Pos, what string) {
	fail(pos, "%s are not supported: dynsim solves ordinary, delay and stochastic differential equations; run this file in XPPAUT", what)
}

// A line is one statement, or the rest of one.
type line struct {
	text     string
	pos      expr.Pos
	inArray  bool // it is one element of x[a..b], or of a block
	step     int  // from one element of x[a..b] to the next, and 0 for other lines
	indented bool
}

// from returns the line from a byte offset on, trimmed.
func (l line) from(offset int) line {
	rest := strings.TrimLeft(l.text[min(offset, len(l.text)):], " \t")
	l.pos.Column += utf8.RuneCountInString(l.text[:len(l.text)-len(rest)])
	l.text = strings.TrimRight(rest, " \t")
	return l
}

func (l line) upTo(offset int) line {
	l.text = strings.TrimRight(l.text[:offset], " \t")
	return l
}
