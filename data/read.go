package data

import (
	"cmp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

func decodeTable(file, text string, pick Picker) (a expr.Array, err error) {
	t := newTable(file, text)
	if names := t.columnNames(); pick != nil && names != nil {
		if t.picked, err = pick(names); err != nil {
			return a, err
		}
		if slices.ContainsFunc(t.picked, func(i int) bool { return i < 0 || i >= len(names) }) {
			fail(expr.Pos{File: file}, "the Picker chose the columns %v, but there are %d; count them from 0", t.picked, len(names))
		}
	}
	if len(t.picked) == 0 {
		t.picked = vector.Indices(t.to - t.from)
	}
	t.read(text)
	return expr.Array{Shape: expr.Shape{t.rows, len(t.picked)}.Squeezed(), Data: t.values}, nil
}

func newTable(file, text string) *table {
	rows, lines := sample(file, text)
	t := &table{file: file, target: -1, separator: findSeparator(rows)}
	for i, r := range rows {
		rows[i].cells = split(nil, r.line, t.separator)
	}
	start := firstData(rows)
	if start == len(rows) {
		fail(expr.Pos{File: file}, "found no numbers; give a table, a .npy array, a PNG picture or a grid of # and .")
	}
	t.first, t.labelled = rows[start], isLabelled(rows[start:]) || start > 0 && startWithQuotedNames(rows[start:])
	t.from, t.to = t.first.filled()
	for _, r := range rows[start:] {
		if from, to := r.filled(); from < to && len(r.cells) == len(t.first.cells) {
			t.from, t.to = min(t.from, from), max(t.to, to) // the first row may be the one with a gap
		}
	}
	if start > 0 {
		t.header = rows[start-1]
		t.findRowNames(rows[start:])
		from, to := t.header.filled()
		if to-from > 1 && t.separator != spaces && to > t.to && to <= len(t.first.cells) {
			t.to = to // the header names columns that the first row leaves empty
		}
	}
	if t.labelled || t.indexed {
		t.from, t.skipped = t.from+1, 1
	}
	if t.to <= t.from {
		t.failAt(t.first, t.from, "a value is missing")
	}
	if lines-start > expr.MaxSize/(t.to-t.from) {
		fail(expr.Pos{File: file}, "%d rows of %d values pass the limit of %d elements", lines-start, t.to-t.from, expr.MaxSize)
	}
	if t.header.cells == nil && !t.labelled && countsFrom(0, t.first.cells[t.from:t.to]) {
		t.below = make([]spellings, t.to-t.from)
	}
	t.values = make([]float64, 0, min((lines-start)*(t.to-t.from), len(text)/2+1))
	return t
}

func (t *table) read(text string) {
	var cells []cell
	for number, line := range input.Lines(text) {
		if number < t.first.number || isComment(line) {
			continue
		}
		cells = split(cells[:0], line, t.separator)
		t.add(row{number, line, cells})
	}
	t.checkAmbiguity(text)
}

func (t *table) add(r row) {
	from, to := r.filled()
	if to > t.to || len(r.cells) < t.to || from < t.from-t.skipped {
		hint := "make the rows equally long, or start a line of text with #"
		if t.separator == ',' && to-from <= 2 && t.to-t.from <= 2 {
			hint += "; if the commas are decimal marks, write points"
		}
		t.failAt(r, 0, "this row has %d cells, but line %d has %d; %s", to-from, t.first.number, t.to-t.from+t.skipped, hint)
	}
	if t.indexed {
		index, _, _ := parseCell(r.cells[t.from-1].text)
		if base, _, _ := parseCell(t.first.cells[t.from-1].text); index != base+float64(t.rows) {
			t.failAt(r, t.from-1, "the header leaves this column unnamed, but it does not count the rows; name it or remove it")
		}
	}
	if t.labelled && isBareNumber(r.cells[t.from-1]) {
		t.failAt(r, t.from-1, "earlier rows start with a name, but this one with a number; remove the names")
	}
	for _, column := range t.picked {
		i := t.from + column
		text := r.cells[i].text
		x, m, ok := parseCell(text)
		switch {
		case ok:
		case text == "" || missing().MatchString(text):
			t.failAt(r, i, "the value in column %d is missing or not finite (%q); fill it in or remove the row", i+1, text)
		default:
			t.failAt(r, i, "%.40q in column %d is not a number; correct it, remove a column of notes, or start a line of text with #. A learning model reads class names under its key table", text, i+1)
		}
		if t.below != nil && t.rows > 0 {
			t.below[column].add(text)
		}
		if t.seen[m].Line == 0 {
			t.seen[m] = t.place(r, i)
		}
		t.values = append(t.values, x)
	}
	if t.target >= 0 {
		t.words = append(t.words, word{r.cells[t.target].text, t.place(r, t.target)})
	}
	t.rows++
}

// splitDecimal matches what only a number with a decimal comma, cut in two, looks like.
var splitDecimal = input.Pattern(`(?m)^\s*([-−]0,\d+|[-−]?\d+,0\d+)\s*$`)

// checkAmbiguity refuses a table that has a second, likely reading.
func (t *table) checkAmbiguity(text string) {
	has := func(m mark) bool { return t.seen[m].Line > 0 }
	points, commas := has(point) || has(likelyPoint), has(comma) || has(likelyComma)
	switch {
	case points && commas:
		fail(cmp.Or(t.seen[comma], t.seen[likelyComma]), "the table has both decimal commas and points; use one mark, and no thousands separators")
	case has(likelyComma) && !has(comma) && t.separator != ';':
		fail(t.seen[likelyComma], "the comma may be a decimal mark or a thousands separator; write 1.234 or 1234")
	case t.separator == ',' && t.to-t.from == 2 && len(t.picked) == 2 && !points && !commas && (len(t.header.cells) == 1 || splitDecimal().MatchString(text)):
		t.failAt(t.first, 0, "this may be two columns, or one with decimal commas; name both columns in a header, or write decimal points")
	case t.mayStartWithColumnNumbers():
		t.failAt(t.first, 0, "this row may be data or a header of column numbers; write 0.0 to keep it, or start it with #")
	}
}
