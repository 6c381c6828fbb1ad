// Package data reads arrays from NumPy, safetensors and Matrix Market files, text tables and pictures, and writes tables.
// Goroutines may call its functions at once.
package data

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// Load reads an array, telling the format from the contents:
//
//   - A .npy file of real numbers, integers or booleans keeps its shape. So does an array in a .npz
//     or .safetensors file, whose name follows the path after [expr.PartSeparator], as in "net.npz::W".
//   - A text table or a Matrix Market file is a matrix, a vector if it has one row or column, or a
//     single number. A table's title, header and row labels are skipped. A name after the path picks one column.
//   - A PNG picture, or a grid of # and ., is a matrix from +1 (black, #) to -1 (white, .).
//     Several grids, with blank lines between them, have a third axis first.
//
// Every value is finite. Errors are of type [*expr.Error].
func Load(path string) (expr.Array, error) { return LoadColumns(path, nil) }

// LoadColumns is like [Load], but of a table with a header it reads only the columns that
// are picked, in that order. The others may hold text or gaps.
func LoadColumns(path string, pick Picker) (_ expr.Array, err error) {
	defer expr.Catch(&err)
	path, part, _ := strings.Cut(path, expr.PartSeparator)
	if f, length := openNPY(path); f != nil {
		defer f.Close()
		if part == "" {
			return decodeNPY(path, f, length), nil
		}
	}
	content, err := input.Read(path, maxFileBytes)
	if err != nil {
		return expr.Array{}, err
	}
	switch {
	case bytes.HasPrefix(content, []byte(zipMagic)):
		return decodeNPZ(path, content, part), nil
	case isSafetensors(content):
		return decodeSafetensors(path, content, part), nil
	case part != "":
		return decodeColumn(path, content, part)
	}
	return decode(path, content, pick)
}

// decodeColumn reads the column of a table that has the given heading.
func decodeColumn(file string, content []byte, name string) (expr.Array, error) {
	hasHeader := false
	array, err := decode(file, content, func(header []string) ([]int, error) {
		hasHeader = true
		return []int{findColumn(file, header, name)}, nil
	})
	if err == nil && !hasHeader {
		fail(expr.Pos{File: file}, "the file has no named arrays or columns, so it has no %.60q; leave out the name", name)
	}
	return array, err
}

// otherFormats are files that people try to load, by their first bytes, with what to do instead.
var otherFormats = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
	{"MATLAB 5", "this is a MATLAB file; save the array with writematrix(W, 'W.csv'), or convert the file with: " +
		`python -c "import numpy, scipy.io; numpy.savez('weights.npz', **scipy.io.loadmat('FILE', squeeze_me=True))"`},
	{"MATLAB 7", "this is a MATLAB 7.3 file; save the array with: load('FILE'); writematrix(W, 'W.csv')"},
	{"\x89HDF", "this is an HDF5 file; save the array as CSV or .npy"},
	{"\x1f\x8b", "this file is compressed; unpack it with gunzip"},
	{"\xff\xd8\xff", "this is a JPEG picture; save it as PNG"},
	{"GIF8", "this is a GIF picture; save it as PNG"},
}

func decode(file string, content []byte, pick Picker) (_ expr.Array, err error) {
	defer expr.Catch(&err)
	switch {
	case bytes.HasPrefix(content, []byte(npyMagic)):
		return decodeNPY(file, bytes.NewReader(content), len(content)), nil
	case bytes.HasPrefix(content, []byte(pngMagic)):
		return decodePNG(file, content), nil
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(content, []byte(format.magic)) {
			fail(expr.Pos{File: file}, "%s", strings.ReplaceAll(format.advice, "FILE", filepath.Base(file)))
		}
	}
	text, err := input.Text(file, content)
	if err != nil {
		return expr.Array{}, err
	}
	if isMatrixMarket(text) {
		return decodeMatrixMarket(file, text), nil
	}
	if isGrid(text) {
		return decodeGrid(file, text), nil
	}
	return decodeTable(file, text, pick)
}
