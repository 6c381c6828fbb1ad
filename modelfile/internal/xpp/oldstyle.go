package xpp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/internal/files/input"
)

// XPP's first format starts with the number of equations. Its lines are known by their first letter. It
// declares names first, and then gives formulas without names: for the variables, the fixed ones and the auxiliary ones.

var (
	equationCount = input.Pattern(`^\s*[1-9]\d*\b`)
	oldFunction   = input.Pattern(`^(` + namePattern + `)\s+(\d)\s+`)
)

// oldStatements reads the lines after the count.
func (f *file) oldStatements(lines []line) {
	named := map[byte][]*symbol{}
	var formulas []line
	for _, l := range lines {
		word := strings.FieldsFunc(l.text+" .", func(r rune) bool { return strings.ContainsRune(" \t,", r) })[0]
		rest := l.from(len(word))
		switch letter := strings.ToLower(word)[0]; letter {
		case 'v', 'f', 'a':
			named[letter] = append(named[letter], f.oldNames(letter, rest)...)
		case 'o':
			formulas = append(formulas, withoutComment(rest))
		case 'u':
			f.oldFunction(rest)
		case 'i', 'k':
			refuse(l.pos, "Volterra equations")
		case 'm', 'r':
			refuse(l.pos, "Markov processes")
		case 'd':
			f.assignFormulas(named, formulas)
			return
		case '@':
			f.optionLine(l)
		default:
			if keyword := oldKeywords[letter]; keyword != "" {
				f.keywordLine(keyword, l.pos, rest)
			}
		}
	}
	f.assignFormulas(named, formulas)
}

var oldKeywords = map[byte]string{'p': "par", 'n': "number", 'w': "wiener", 'g': "global", 't': "table", 'b': "bdry", 'c': "option"}

func (f *file) oldNames(letter byte, list line) (symbols []*symbol) {
	for _, it := range f.items(withoutComment(list)) {
		s := &symbol{role: map[byte]role{'v': state, 'f': fixed, 'a': auxiliary}[letter], name: it.name, pos: it.pos}
		if s.role == state {
			s.start = f.leadingNumber(it.name, it.value)
		}
		symbols = append(symbols, s)
	}
	return symbols
}

func (f *file) oldFunction(l line) {
	m := oldFunction().FindStringSubmatch(l.text)
	if m == nil {
		fail(l.pos, "write user NAME COUNT FORMULA, whose arguments are arg1, arg2 and so on")
	}
	count, _ := strconv.Atoi(m[2])
	arguments := make([]string, count)
	for i := range arguments {
		arguments[i] = fmt.Sprint("arg", i+1)
	}
	f.functionLine(m[1], strings.Join(arguments, ","), l, withoutComment(l.from(len(m[0]))))
}

func (f *file) assignFormulas(named map[byte][]*symbol, formulas []line) {
	for _, s := range append(named['v'], named['f']...) {
		if len(formulas) == 0 {
			fail(s.pos, "%s has no formula; add a line that starts with o for each variable, and then for each fixed one", s.name)
		}
		s.formula, formulas = parse(formulas[0]), formulas[1:]
		f.define(s)
	}
	for i, formula := range formulas {
		s := &symbol{role: auxiliary, name: fmt.Sprint("aux", i+1), pos: formula.pos}
		if i < len(named['a']) {
			s = named['a'][i]
		}
		s.formula = parse(formula)
		f.add(s)
	}
}
