package data

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// blockValues is how many numbers a Writer holds before it encodes them.
const blockValues = 1 << 11

// A Writer streams the rows of a table to a file, in constant memory. The file appears at Commit.
// It serves one goroutine.
type Writer struct {
	file    *atomicfile.File
	path    string
	npy     bool
	columns int
	width   int // numbers in a row; the other columns hold text
	rows    int

	blocks  []block // used in turn, so that all cores encode while more rows come
	flushes int
}

type block struct {
	values   []float64
	tails    []string // for each row, its encoded text cells
	bytes    []byte
	encoding sync.WaitGroup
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
		npy:    strings.EqualFold(filepath.Ext(path), ".npy"),
		blocks: make([]block, runtime.GOMAXPROCS(0)+1),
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
	open := w.open()
	open.values, open.tails = append(open.values, values...), append(open.tails, textCells(text))
	if len(open.tails)*w.columns < blockValues {
		return nil
	}
	return w.flush()
}

// Commit completes the file and gives it its name.
func (w *Writer) Commit() error {
	defer w.Discard()
	for range w.blocks {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if w.npy {
		if _, err := w.file.WriteAt(npyHeader(w.rows, w.columns), 0); err != nil {
			return fmt.Errorf("cannot write %s: %w", w.path, errors.Unwrap(err))
		}
	}
	return w.file.Commit()
}

// Discard drops the table. After Commit it does nothing.
func (w *Writer) Discard() { w.file.Discard() }

// flush starts to encode the open block, since printing a number costs more than computing it.
// It then writes the oldest block, which becomes the open one.
func (w *Writer) flush() error {
	full := w.open()
	full.encoding.Go(func() { w.encode(full) })
	w.flushes++
	oldest := w.open()
	oldest.encoding.Wait()
	return w.write(oldest.bytes)
}

func (w *Writer) open() *block { return &w.blocks[w.flushes%len(w.blocks)] }

// encode turns the rows of a block into bytes, and leaves it ready for more.
func (w *Writer) encode(rows *block) {
	b := slices.Grow(rows.bytes[:0], 24*len(rows.values))
	if w.npy {
		b = appendFloats(b, rows.values)
	}
	for row := 0; row < len(rows.tails) && !w.npy; row++ {
		for _, x := range rows.values[row*w.width : (row+1)*w.width] {
			b = append(strconv.AppendFloat(b, x, 'g', -1, 64), ',')
		}
		if w.width == w.columns && w.width > 0 {
			b = b[:len(b)-1]
		}
		b = append(append(b, rows.tails[row]...), '\n')
	}
	rows.bytes, rows.values, rows.tails = b, rows.values[:0], rows.tails[:0]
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
	encoded := make([]string, len(cells))
	for i, cell := range cells {
		if start := strings.TrimSpace(cell); start != "" && strings.ContainsAny(start[:1], "=+-@") {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, ",;\"\t\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		encoded[i] = cell
	}
	return strings.Join(encoded, ",")
}
