package data

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
	"github.com/dynsim/dynsim/internal/memory"
)

// isBanner reports whether a line begins a Matrix Market file. In a table's comment it does not.
func isBanner(line string) bool {
	before, _, found := strings.Cut(strings.ToLower(line), "%%matrixmarket")
	return found && !strings.Contains(before, "#")
}

// isMatrixMarket looks below a title too, since such a file would pass for a table of three columns.
func isMatrixMarket(text string) bool {
	return slices.ContainsFunc(strings.Split(text[:min(len(text), sampleBytes)], "\n"), isBanner)
}

// mirrors gives the factor from one triangle of a Matrix Market file to the other.
var mirrors = map[string]float64{"general": 0, "symmetric": 1, "skew-symmetric": -1}

// A market reads the entries of a file in NIST's Matrix Market format.
type market struct {
	coordinates, pattern bool
	mirror               float64
	matrix               expr.Array
	missing              int // the entries still to come
	row, column          int // of the next entry, if the file gives no positions
}

func decodeMatrixMarket(file, text string) expr.Array {
	var m *market
	for number, line := range input.Lines(text) {
		switch pos, fields := (expr.Pos{File: file, Line: number, Column: 1}), strings.Fields(strings.ToLower(line)); {
		case m == nil && isBanner(line):
			m = newMarket(pos, fields)
		case m == nil || len(fields) == 0 || fields[0][0] == '%':
		case m.matrix.Data == nil:
			m.readSize(pos, fields)
		default:
			m.readEntry(pos, fields)
		}
	}
	if m.matrix.Data == nil || m.missing > 0 {
		fail(expr.Pos{File: file}, "the file ends before all the entries that it announces; save it again")
	}
	m.matrix.Shape = m.matrix.Shape.Squeezed()
	return m.matrix
}

func newMarket(pos expr.Pos, banner []string) *market {
	if len(banner) != 5 || banner[1] != "matrix" || banner[2] != "coordinate" && banner[2] != "array" {
		fail(pos, "this is no Matrix Market banner; write one such as %%%%MatrixMarket matrix coordinate real general")
	}
	mirror, known := mirrors[banner[4]]
	if !known || !slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[3]) {
		fail(pos, "the matrix is not real; save its real part")
	}
	return &market{coordinates: banner[2] == "coordinate", pattern: banner[3] == "pattern", mirror: mirror}
}

func (m *market) readSize(pos expr.Pos, fields []string) {
	sizes, ok := wholeNumbers(fields)
	wanted := 2
	if m.coordinates {
		wanted++
	}
	if !ok || len(sizes) != wanted || min(sizes[0], sizes[1]) == 0 || m.mirror != 0 && sizes[0] != sizes[1] {
		fail(pos, "this line must give the numbers of rows and columns, which are equal for a symmetric matrix, and with coordinates that of the entries")
	}
	rows, columns := sizes[0], sizes[1]
	if rows > expr.MaxSize/columns {
		fail(pos, "the matrix passes the limit of %d elements, its zeros included", expr.MaxSize)
	}
	if err := memory.Check(rows * columns); err != nil {
		fail(pos, "%v", err)
	}
	m.matrix = expr.Array{Shape: expr.Shape{rows, columns}, Data: make([]float64, rows*columns)}
	m.row = m.firstRow()
	switch {
	case m.coordinates:
		m.missing = sizes[2]
	case m.mirror == 0:
		m.missing = rows * columns
	default:
		m.missing = rows * (rows + int(m.mirror)) / 2
	}
}

// firstRow returns where the current column starts: a mirrored matrix gives only its lower triangle, and a skew one no diagonal.
func (m *market) firstRow() int {
	if m.mirror < 0 {
		return m.column + 1
	}
	return m.column * int(m.mirror)
}

func (m *market) readEntry(pos expr.Pos, fields []string) {
	if m.missing--; m.missing < 0 {
		fail(pos, "the file has more entries than its line of sizes announces; correct that line")
	}
	rows, columns := m.matrix.Shape[0], m.matrix.Shape[1]
	if m.pattern {
		fields = append(fields, "1")
	}
	last := len(fields) - 1
	value, _, isNumber := parseCell(fields[last])
	position, ok := wholeNumbers(fields[:last])
	if !m.coordinates {
		position = append(position, m.row+1, m.column+1)
		if m.row++; m.row == rows {
			m.column++
			m.row = m.firstRow()
		}
	}
	if !isNumber || !ok || len(position) != 2 || slices.Min(position) < 1 || position[0] > rows || position[1] > columns {
		fail(pos, "an entry must be a finite number, with coordinates after its row and column, which count from 1 up to the matrix's size")
	}
	i, j := position[0]-1, position[1]-1
	m.matrix.Data[i*columns+j] += value // repeated entries add up, as in SciPy
	if m.mirror != 0 && i != j {
		m.matrix.Data[j*columns+i] += m.mirror * value
	}
}

func wholeNumbers(fields []string) (numbers []int, ok bool) {
	for _, field := range fields {
		n, err := strconv.Atoi(field)
		if err != nil || n < 0 {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}
