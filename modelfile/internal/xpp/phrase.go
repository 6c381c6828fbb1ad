package xpp

import (
	"fmt"
	"strconv"
	"strings"
)

// A phrase is text in dynsim's language, with how tightly its outermost operator binds.
type phrase struct {
	text  string
	level int
}

// dynsim's levels.
const (
	orLevel = iota
	andLevel
	notLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
	atomLevel
)

func atom(format string, args ...any) phrase {
	return phrase{fmt.Sprintf(format, args...), atomLevel}
}

// at brackets the phrase if it binds more loosely than level.
func (p phrase) at(level int) string {
	if p.level < level {
		return "(" + p.text + ")"
	}
	return p.text
}

func (p phrase) String() string { return p.text }

var operators = map[string]phrase{
	"|": {" or ", orLevel}, "&": {" and ", andLevel},
	"+": {" + ", sumLevel}, "-": {" - ", sumLevel}, "*": {"*", productLevel}, "/": {"/", productLevel},
	"^": {"^", powerLevel}, "**": {"^", powerLevel},
}

func binary(a phrase, operator string, b phrase) phrase {
	op, ok := operators[operator]
	if !ok {
		op = phrase{" " + operator + " ", comparisonLevel}
	}
	left := op.level
	if op.level == comparisonLevel || op.level == powerLevel {
		left++ // these do not group to the left in dynsim
	}
	return phrase{a.at(left) + op.text + b.at(op.level+1), op.level}
}

func call(name string, args []phrase) phrase {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return atom("%s(%s)", name, strings.Join(texts, ", "))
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
