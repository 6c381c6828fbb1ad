package data

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// spaces is the separator of a table whose cells are set apart by any run of white space.
const spaces = ' '

// A cell is the trimmed text between two separators, and where in its line it starts.
type cell struct {
	text   string
	offset int
	quoted bool
}

// split appends the cells of line to cells. A # outside quotes starts a comment.
func split(cells []cell, line string, separator rune) []cell {
	start, quoted := 0, false
	add := func(end int) {
		text := strings.TrimSpace(line[start:end])
		inQuotes := len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"'
		if inQuotes {
			text = strings.TrimSpace(text[1 : len(text)-1])
		} else if text == "" && separator == spaces {
			return
		}
		cells = append(cells, cell{text, start, inQuotes})
	}
	for i, r := range line {
		switch {
		case r >= '-' && r <= '9':
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == separator || separator == spaces && unicode.IsSpace(r):
			add(i)
			start = i + len(string(r))
		case r == '#' && !spreadsheetError().MatchString(line[i:]):
			add(i)
			return cells
		}
	}
	add(len(line))
	return cells
}

// A mark is what a number shows of its table's decimal mark.
type mark int

const (
	noMark      mark = iota // 12
	point                   // 0.5
	comma                   // 0,5
	likelyPoint             // 1.234, which some write for 1234
	likelyComma             // 1,234, which others write for 1234
	marks
)

var (
	// Typeset minus signs, and Fortran's exponent.
	typeset      = strings.NewReplacer("−", "-", "–", "-", "‐", "-", "‑", "-", "D", "e", "d", "e")
	ungroup      = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
	groupedPoint = input.Pattern(`^[-+]?[1-9]\d{0,2}((,\d{3})+\.\d*|(,\d{3}){2,})$`)
	groupedComma = input.Pattern(`^[-+]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})$`)
	groupedSpace = input.Pattern(`^[-+]?[1-9]\d{0,2}([ '’\x{a0}\x{202f}]\d{3})+([.,]\d*)?$`)
	missing      = input.Pattern(`(?i)^([-+]?(nan|inf|infinity)|na|n/a|null|none|-+|\.|\?|#.*)$`)

	spreadsheetError = input.Pattern(`^#(N/A|NV|[A-Z/0]+[!?])([,;\t]|$)`)
	numberLike       = input.Pattern(`^[-+−–\[(~<>≈$€]*[.,]?\d|^\pL* ?[-+]?\d*[.,]\d+$`)
)

// parseCell reads a finite number with either decimal mark, or a truth value.
func parseCell(text string) (x float64, m mark, ok bool) {
	if x, ok := parsePlain(text); ok {
		return x, markOf(text, '.', point, likelyPoint), true
	}
	if x, ok := parsePlain(strings.Replace(text, ",", ".", 1)); ok {
		return x, markOf(text, ',', comma, likelyComma), true
	}
	switch strings.ToLower(text) {
	case "true":
		return 1, noMark, true
	case "false":
		return 0, noMark, true
	}
	text = typeset.Replace(width.Fold.String(text))
	if strings.ContainsAny(text, " '’\u00a0\u202f") && groupedSpace().MatchString(text) {
		text = ungroup.Replace(text)
	}
	switch {
	case strings.Count(text, ",")+strings.Count(text, ".") < 2:
		m = max(markOf(text, '.', point, likelyPoint), markOf(text, ',', comma, likelyComma))
	case groupedPoint().MatchString(text):
		text, m = strings.ReplaceAll(text, ",", ""), point
	case groupedComma().MatchString(text):
		text, m = strings.ReplaceAll(text, ".", ""), comma
	}
	x, ok = parsePlain(strings.Replace(text, ",", ".", 1))
	return x, m, ok
}

func parsePlain(text string) (float64, bool) {
	if strings.IndexByte(text, ',') >= 0 || strings.IndexByte(text, '_') >= 0 {
		return 0, false
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && finite.Is(x)
}

func markOf(text string, sign byte, sure, likely mark) mark {
	at := strings.IndexByte(text, sign)
	if at < 0 {
		return noMark
	}
	if len(text)-at == 4 && allDigits(text[at+1:]) {
		if whole := strings.TrimLeft(text[:at], "+-"); whole != "" && len(whole) <= 3 && whole[0] != '0' {
			return likely
		}
	}
	return sure
}

func isNumber(c cell) bool {
	_, _, ok := parseCell(c.text)
	return ok
}

// isValue reports whether a cell is meant as a number, however badly: it is no name or label.
func isValue(c cell) bool {
	return numberLike().MatchString(c.text) || missing().MatchString(c.text) || isNumber(c)
}

const digits = "0123456789"

func allDigits(s string) bool { return s != "" && strings.TrimLeft(s, digits) == "" }

// A row is a line of a table that holds something.
type row struct {
	number int
	line   string
	cells  []cell
}

// filled returns the range of cells from the first to the last that is not empty.
func (r row) filled() (from, to int) {
	to = len(r.cells)
	for to > 0 && r.cells[to-1].text == "" {
		to--
	}
	for from < to && r.cells[from].text == "" {
		from++
	}
	return from, to
}

func (r row) content() []cell {
	from, to := r.filled()
	return r.cells[from:to]
}

func count(cells []cell, test func(cell) bool) (n int) {
	for _, c := range cells {
		if test(c) {
			n++
		}
	}
	return n
}
