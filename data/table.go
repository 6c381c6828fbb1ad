package data

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dynsim/dynsim/expr"
)

// A table collects the numbers of a text table.
type table struct {
	file      string
	separator rune
	header    row // the last line above the numbers, if any
	first     row
	labelled  bool  // a name comes before each row's values
	indexed   bool  // a number does, in a column that the header leaves unnamed
	skipped   int   // 1 if either does, and otherwise 0
	from, to  int   // the cells of a row that hold its values
	picked    []int // the values that are read, counted from the first
	target    int   // a cell that is kept as text, or -1

	words  []word
	rows   int
	values []float64
	below  []spellings     // of each column below the first row, if that may hold the numbers of the columns
	seen   [marks]expr.Pos // where each kind of decimal mark first appears, if it does
}

// columnNames returns the heading of each column of values, or nil unless the header names them all.
func (t *table) columnNames() (names []string) {
	width := t.to - t.from
	if _, to := t.header.filled(); to == t.to || to == width && t.skipped > 0 {
		for _, c := range t.header.cells[to-width : to] {
			names = append(names, c.text)
		}
	}
	return names
}

func (t *table) place(r row, index int) expr.Pos {
	offset := len(r.line)
	if index < len(r.cells) {
		offset = len(r.line) - len(strings.TrimLeft(r.line[r.cells[index].offset:], " "))
	}
	return expr.Pos{File: t.file, Line: r.number, Column: utf8.RuneCountInString(r.line[:offset]) + 1}
}

func (t *table) failAt(r row, index int, format string, args ...any) {
	fail(t.place(r, index), format, args...)
}

// A Picker chooses columns by their positions in a table's header, or returns nil for all of them.
type Picker func(header []string) ([]int, error)

// findColumn returns the position of a name in a file's header. Letter case counts only where it tells two columns apart.
func findColumn(file string, header []string, name string) int {
	matches := func(heading string) bool { return heading == name }
	if !slices.Contains(header, name) {
		matches = func(heading string) bool { return strings.EqualFold(heading, name) }
	}
	i := slices.IndexFunc(header, matches)
	if i < 0 {
		fail(expr.Pos{File: file}, "the table has no column %.60q; %s", name, expr.Suggest(name, header))
	} else if slices.ContainsFunc(header[i+1:], matches) {
		fail(expr.Pos{File: file}, "several columns are called %.60q; rename one", name)
	}
	return i
}

// A word is a cell of the target column.
type word struct {
	text string
	pos  expr.Pos
}

// spellings notes how the numbers of one column are written.
type spellings struct{ whole, decimal bool }

func (s *spellings) add(text string) {
	isDecimal := strings.ContainsAny(text, ".,eE")
	s.whole, s.decimal = s.whole || !isDecimal, s.decimal || isDecimal
}
