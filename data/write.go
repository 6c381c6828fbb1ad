package data

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/dynsim/dynsim/internal/atomicfile"
)

// blockValues is how many numbers a Writer holds before it encodes them.
const blockValues = 1 << 16

// A Writer streams the rows of a table to a file, in constant memory. The file appears at Commit.
type Writer struct {
	file    *atomicfile.File
	path    string
	npy     bool
	columns int
	width   int // numbers in a row; the other columns hold text
	rows    int

	values []float64 // rows not yet written
	tails  []string  // for each, its encoded text cells
	parts  [][]byte  // a buffer per core
}

// Create starts a table with the named columns: a float64 matrix if path ends in .npy, and otherwise
// CSV with a header. It refuses to replace any of inputs. Follow it with a deferred [Writer.Discard].
func Create(path string, columns []string, inputs ...string) (*Writer, error) {
	file, err := atomicfile.Create(path, inputs...)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		file: file, path: path, columns: len(columns),
		npy:   strings.EqualFold(filepath.Ext(path), ".npy"),
		parts: make([][]byte, runtime.GOMAXPROCS(0)),
	}
	header := npyHeader(0, w.columns)
	if !w.npy {
		header = []byte(textCells(columns) + "\n")
	}
	if err := w.write(header); err != nil {
		file.Discard()
		return nil, err
	}
	return w, nil
}

// WriteRow adds a row: values, and then text in the last columns of a CSV file.
// It panics if the row does not fit the columns, or has more or less text than the first row.
func (w *Writer) WriteRow(values []float64, text ...string) error {
	if w.rows == 0 {
		w.width = len(values)
	}
	if len(values) != w.width || len(values)+len(text) != w.columns || w.npy && len(text) > 0 {
		panic("data: the row does not fit the columns")
	}
	w.rows++
	w.values = append(w.values, values...)
	w.tails = append(w.tails, textCells(text))
	if len(w.tails)*w.columns < blockValues {
		return nil
	}
	return w.flush()
}

// Commit completes the file and gives it its name.
func (w *Writer) Commit() error {
	defer w.Discard()
	if err := w.flush(); err != nil {
		return err
	}
	if w.npy {
		if _, err := w.file.Seek(0, io.SeekStart); err != nil {
			return fmt.Errorf("cannot write %s: %w", w.path, errors.Unwrap(err))
		}
		if err := w.write(npyHeader(w.rows, w.columns)); err != nil {
			return err
		}
	}
	return w.file.Commit()
}

// Discard drops the table. After Commit it does nothing.
func (w *Writer) Discard() { w.file.Discard() }

// flush encodes the waiting rows on all cores, since printing a number costs more than computing it.
func (w *Writer) flush() error {
	var group sync.WaitGroup
	rows := len(w.tails)
	for i := range w.parts {
		group.Go(func() {
			w.parts[i] = w.encode(w.parts[i][:0], i*rows/len(w.parts), (i+1)*rows/len(w.parts))
		})
	}
	group.Wait()
	w.values, w.tails = w.values[:0], w.tails[:0]
	for _, part := range w.parts {
		if err := w.write(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) encode(b []byte, from, to int) []byte {
	if w.npy {
		return appendFloats(b, w.values[from*w.width:to*w.width])
	}
	for row := from; row < to; row++ {
		for _, x := range w.values[row*w.width : (row+1)*w.width] {
			b = append(strconv.AppendFloat(b, x, 'g', -1, 64), ',')
		}
		if w.width == w.columns && w.width > 0 {
			b = b[:len(b)-1]
		}
		b = append(append(b, w.tails[row]...), '\n')
	}
	return b
}

func (w *Writer) write(b []byte) error {
	if _, err := w.file.Write(b); err != nil {
		return fmt.Errorf("cannot write %s: %w", w.path, errors.Unwrap(err))
	}
	return nil
}

// textCells joins CSV cells that stay text: a leading apostrophe keeps a spreadsheet from running
// one as a formula, and quotes keep any separator from splitting it.
func textCells(cells []string) string {
	var b strings.Builder
	for i, cell := range cells {
		if i > 0 {
			b.WriteByte(',')
		}
		if start := strings.TrimSpace(cell); start != "" && strings.ContainsAny(start[:1], "=+-@") {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, ",;\"\t\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		b.WriteString(cell)
	}
	return b.String()
}
