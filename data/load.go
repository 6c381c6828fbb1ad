// Package data reads arrays from .npy files, text tables and pictures, and writes tables.
package data

import (
	"bytes"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/input"
)

// Limits on what [Load] accepts.
const (
	MaxFileBytes = 2 << 30
	MaxElements  = expr.MaxSize
)

// Load reads an array, telling the format from the contents:
//
//   - A .npy file of real numbers, integers or booleans keeps its shape.
//   - A text table is a matrix, a vector if it has one row or column, or a single number.
//     Its title, header and row labels are skipped.
//   - A PNG picture, or a grid of # and ., is a matrix from +1 (black, #) to -1 (white, .).
//     Several grids, with blank lines between them, have a third axis first.
//
// Every value is finite. Errors are of type [*expr.Error].
func Load(path string) (expr.Array, error) { return LoadColumns(path, nil) }

// A Picker chooses columns by their positions in a table's header, or returns nil for all of them.
type Picker func(header []string) ([]int, error)

// LoadColumns is like [Load], but of a table with a header it reads only the columns that
// are picked, in that order. The others may hold text or gaps.
func LoadColumns(path string, pick Picker) (expr.Array, error) {
	if f, length := openNPY(path); f != nil {
		defer f.Close()
		return decodeNPY(path, f, length)
	}
	content, err := input.Read(path, MaxFileBytes)
	if err != nil {
		return expr.Array{}, err
	}
	return decode(path, content, pick)
}

// otherFormats are files that people try to load, by their first bytes, with what to do instead.
var otherFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is a zip archive, such as .xlsx or .npz; save the array as CSV or .npy"},
	{"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
	{"MATLAB 5", "this is a MATLAB file; save the array with writematrix"},
	{"MATLAB 7", "this is a MATLAB file; save the array with writematrix"},
	{"\x89HDF", "this is an HDF5 file; save the array as CSV or .npy"},
	{"\x1f\x8b", "this file is compressed; unpack it with gunzip"},
	{"\xff\xd8\xff", "this is a JPEG picture; save it as PNG"},
	{"GIF8", "this is a GIF picture; save it as PNG"},
}

func decode(file string, content []byte, pick Picker) (expr.Array, error) {
	switch {
	case bytes.HasPrefix(content, []byte(npyMagic)):
		return decodeNPY(file, bytes.NewReader(content), len(content))
	case bytes.HasPrefix(content, []byte(pngMagic)):
		return decodePNG(file, content)
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(content, []byte(format.magic)) {
			return fail(expr.Pos{File: file}, "%s", format.advice)
		}
	}
	text, err := input.Text(file, content)
	if err != nil {
		return expr.Array{}, err
	}
	if isGrid(text) {
		return decodeGrid(file, text)
	}
	return decodeTable(file, text, pick)
}

func fail(pos expr.Pos, format string, args ...any) (expr.Array, error) {
	return expr.Array{}, expr.Errorf(pos, format, args...)
}

const digits = "0123456789"

func allDigits(s string) bool { return s != "" && strings.TrimLeft(s, digits) == "" }
