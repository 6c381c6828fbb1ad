package data

import (
	"slices"
	"strconv"
	"strings"
)

// R and pandas write headings that are numbers, and leave the row names without a heading.
// The functions here tell those from data, or find that it cannot be told.

// countsFrom reports whether the cells read first, first + 1, and so on.
func countsFrom(first int, cells []cell) bool {
	for i, c := range cells {
		if c.text != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

func isQuoted(c cell) bool { return c.quoted }

func firstCells(rows []row) (cells []cell) {
	for _, r := range rows {
		if content := r.content(); len(content) > 0 {
			cells = append(cells, content[0])
		}
	}
	return cells
}

// startWithQuotedNames reports whether each row has a name in quotes before values without, as R writes them.
func startWithQuotedNames(rows []row) bool {
	return !slices.ContainsFunc(rows, func(r row) bool {
		cells := r.content()
		return len(cells) < 2 || !cells[0].quoted || !slices.ContainsFunc(cells, isBareNumber)
	})
}

func isBareNumber(c cell) bool { return !c.quoted && isNumber(c) }

// isHeaderOfNumbers reports whether the first of the rows is a header, although it may hold numbers.
func isHeaderOfNumbers(rows []row) bool {
	if len(rows) < 2 {
		return false
	}
	cells, next := rows[0].content(), rows[1].content()
	if len(cells) > 0 && count(cells, isQuoted) == len(cells) && slices.ContainsFunc(next, isBareNumber) {
		return true
	}
	names := firstCells(rows[1:])
	if len(cells) != len(next)-1 || len(cells) == 0 {
		return false
	}
	from, _ := rows[0].filled()
	nextFrom, _ := rows[1].filled()
	overValues := from == nextFrom+1 || clearsFirstColumn(rows[0], rows[1])
	namedRows := count(names, isValue) == 0 && count(next, isNumber) > 0
	return overValues && (countsFrom(0, cells) || countsFrom(0, names) || namedRows)
}

// clearsFirstColumn reports whether a header begins to the right of a row's first cell, as in a table that pandas prints.
func clearsFirstColumn(header, r row) bool {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	return len(r.content()) > 0 && indent(header.line) > indent(r.line)+len(r.content()[0].text)
}

// findRowNames settles whether the first column holds row names that the header leaves out.
func (t *table) findRowNames(rows []row) {
	from, to := t.header.filled()
	names := firstCells(rows)
	if t.labelled || to-from != t.to-t.from-1 || len(names) == 0 {
		return
	}
	counts := countsFrom(0, names) || countsFrom(1, names)
	numbered, aligned := count(t.header.content(), endsInDigit) == to-from, clearsFirstColumn(t.header, t.first)
	mayBeIndex := t.separator != ',' && len(names) > 2 && risesByWholeNumbers(names)
	switch {
	case from == t.from+1, aligned && counts, counts && (numbered || t.separator != spaces) && to-from > 1:
		t.indexed = true
	case t.separator == ',' && to-from == 1: // the commas may be decimal marks, which is checked at the end
	case counts || mayBeIndex && (numbered || aligned):
		t.failAt(t.header, from, "this line has one cell fewer than the rows, so the first column may be row names or data; "+
			"give that column a heading to keep it, or remove it; if the line is a title, start it with #")
	}
}

func endsInDigit(c cell) bool { return c.text != strings.TrimRight(c.text, digits) }

func risesByWholeNumbers(cells []cell) bool {
	last := -1
	for _, c := range cells {
		n, err := strconv.Atoi(c.text)
		if err != nil || n <= last {
			return false
		}
		last = n
	}
	return true
}

// mayStartWithColumnNumbers reports whether the first row may be the 0, 1, 2, ... that pandas puts over unnamed columns.
// pandas writes a column all in whole numbers, or all with decimal points.
func (t *table) mayStartWithColumnNumbers() bool {
	width := t.to - t.from
	if t.below == nil || t.rows < 2 || slices.ContainsFunc(t.below, func(s spellings) bool { return s.whole && s.decimal }) {
		return false
	}
	if slices.ContainsFunc(t.below, func(s spellings) bool { return s.decimal }) {
		return true
	}
	switch width {
	case 1: // a count, or classes from 0
		return !slices.IsSorted(t.values) && !slices.Contains(t.values[1:], 0)
	case t.rows: // the weights of two neurons, or a matrix of distances
		return width > 2 && !t.looksLikeDistances()
	}
	return true
}

func (t *table) looksLikeDistances() bool {
	for i := range t.rows {
		if t.values[i*t.rows+i] != 0 || t.values[i*t.rows] != t.values[i] {
			return false
		}
	}
	return true
}
