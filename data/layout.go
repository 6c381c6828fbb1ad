package data

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// The layout of a table is settled from its first lines, and the rest must follow it.
const (
	sampleLines   = 100
	fewestSampled = 6 // lines, however long they are
	sampleBytes   = 1 << 16
)

// isComment also passes over blank rows, and rules such as ----- under a header.
func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") ||
		strings.HasPrefix(line, "#") && !spreadsheetError().MatchString(line) ||
		strings.TrimLeft(line, ",;|\"\t ") == "" && line != `""` || // which is how a lone missing value is saved
		strings.TrimLeft(line, "-=|:+\t ") == "" && (strings.Contains(line, "---") || strings.Contains(line, "==="))
}

// sample returns the first rows of text, not yet split, and the number of all its rows.
func sample(file, text string) (rows []row, total int) {
	size := 0
	for number, line := range input.Lines(text) {
		if len(line) > maxLineBytes {
			fail(expr.Pos{File: file, Line: number, Column: 1}, "the line is longer than the limit of %d MiB; save the array as .npy", maxLineBytes>>20)
		}
		if isComment(line) {
			continue
		}
		if len(rows) < fewestSampled || len(rows) < sampleLines && size <= 5*sampleBytes {
			rows, size = append(rows, row{number: number, line: line}), size+len(line)
		}
		total++
	}
	return rows, total
}

// findSeparator returns the one that makes the most rows into numbers, perhaps after a label or before a note.
func findSeparator(rows []row) rune {
	separator, best := ',', 0
	for _, candidate := range []rune{';', '\t', '|', ',', spaces} {
		plain, named := 0, 0
		for _, r := range rows {
			r.cells = split(nil, r.line[:min(len(r.line), sampleBytes)], candidate)
			if len(r.line) > sampleBytes && len(r.cells) > 0 {
				r.cells = r.cells[:len(r.cells)-1]
			}
			cells := r.content()
			n := len(cells)
			endsInWord := n > 1 && !isValue(cells[n-1]) && (candidate != spaces || isNumber(cells[0]) && len(rows) > 2)
			if endsInWord {
				cells = cells[:n-1]
			}
			switch {
			case endsInWord && n == 2 && isNumber(cells[0]) && len(rows) > 2:
				named++
			case len(cells) < 2 || count(cells[1:], isNumberOrGap) < len(cells)-1:
			case isNumber(cells[0]):
				plain++
			case !isValue(cells[0]):
				named++
			}
		}
		if plain == 0 && named == 1 {
			continue // a title such as "Run 3"
		}
		if plain+named > best {
			separator, best = candidate, plain+named
		}
	}
	return separator
}

func isNumberOrGap(c cell) bool { return c.text == "" || isNumber(c) || missing().MatchString(c.text) }

// isLabelled reports whether the rows start with names: none starts with a number, and several go on with one.
func isLabelled(rows []row) bool {
	named := 0
	for _, r := range rows {
		cells := r.content()
		switch {
		case len(cells) == 0:
		case isNumber(cells[0]):
			return false
		case slices.ContainsFunc(cells, isNumber) && !isValue(cells[0]):
			named++
		}
	}
	return named > 1
}

// firstData returns the index of the first row that is meant as data, or len(rows). It takes a row with
// a slip in it for data, to be refused, and not for a header, to be dropped.
func firstData(rows []row) int {
	width := 0
	for _, r := range rows {
		if slices.ContainsFunc(r.cells, isValue) {
			width = len(r.content())
		}
	}
	for i, r := range rows {
		cells := r.content()
		values := count(cells, isValue)
		gap := len(cells) == 0 && width == 1 && (i+1 == len(rows) || count(rows[i+1].content(), isValue) > 0 || len(rows[i+1].content()) == 0)
		if (gap || values > 0 && len(cells) == width || 2*values > len(cells)) && !isHeaderOfNumbers(rows[i:]) {
			return i
		}
	}
	return len(rows)
}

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
