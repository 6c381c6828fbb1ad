package data

import (
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/files/input"
)

// The layout of a table is settled from its first lines, and the rest must follow it.
const (
	sampleLines = 100
	sampleBytes = 1 << 16
)

// isComment also passes over blank rows, and rules such as ----- under a header.
func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") ||
		strings.HasPrefix(line, "#") && !spreadsheetError().MatchString(line) ||
		strings.TrimLeft(line, ",;|\"\t ") == "" && line != `""` || // which is how a lone missing value is saved
		strings.TrimLeft(line, "-=|:+\t ") == "" && (strings.Contains(line, "---") || strings.Contains(line, "==="))
}

// sample returns the first rows of text, not yet split.
func sample(text string) (rows []row) {
	size := 0
	for number, line := range input.Lines(text) {
		if isComment(line) {
			continue
		}
		rows, size = append(rows, row{number: number, line: line}), size+len(line)
		if len(rows) == sampleLines || len(rows) > 5 && size > 5*sampleBytes {
			break
		}
	}
	return rows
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
