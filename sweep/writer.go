package sweep

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/ode"
)

// Writer streams the rows of a plan to a file, and counts how the runs ended. It serves one goroutine.
type Writer struct {
	// Counts holds the number of runs that ended with each [Status].
	// A table of states alone has no status, so there every failure counts as one for [ode.NotANumber].
	Counts [statuses]int

	plan  *Plan
	table *data.Writer
	words bool // whether the status is written as one

	firstFailed int
	firstStatus Status // OK until a run has failed
}

// NewWriter starts a table as [data.Create] does, headed by the system's captions. CSV gives a status as its word, and .npy as its number.
// Follow it with a deferred [Writer.Discard].
func (p *Plan) NewWriter(path string, inputs ...string) (*Writer, error) {
	npy := strings.EqualFold(filepath.Ext(path), ".npy")
	captions := make([]string, p.width) // an .npy file has none, and a large state's take long to make
	if !npy {
		captions = p.sys.Captions(p.Columns())
	}
	table, err := data.Create(path, captions, inputs...)
	if err != nil {
		return nil, err
	}
	return &Writer{plan: p, table: table, words: !p.study.StatesOnly && !npy}, nil
}

// Add takes whole rows in order, from that of the run numbered first. It is a [chunks.Sink].
func (w *Writer) Add(first int, rows []float64) (err error) {
	width := w.plan.width
	for run := first; len(rows) > 0 && err == nil; run, rows = run+1, rows[width:] {
		status := OK
		if !w.plan.study.StatesOnly {
			status = Status(rows[width-1])
		} else if math.IsNaN(rows[0]) {
			status = Failed(ode.NotANumber)
		}
		w.Counts[status]++
		if status.failed() && w.firstStatus == OK {
			w.firstFailed, w.firstStatus = run, status
		}
		if w.words {
			err = w.table.WriteRow(rows[:width-1], status.String())
		} else {
			err = w.table.WriteRow(rows[:width])
		}
	}
	return err
}

// Failures returns how many of the runs so far failed, and why the first did.
func (w *Writer) Failures() (count int, first error) {
	if w.firstStatus == OK {
		return 0, nil
	}
	for _, n := range w.Counts[Stopped+1:] {
		count += n
	}
	first = w.plan.diagnostics.cause(w.firstFailed, w.firstStatus)
	if w.plan.runs > 1 {
		first = fmt.Errorf("%s: %w", w.plan.name(w.firstFailed), first)
	}
	return count, first
}

// Commit completes the file and gives it its name.
func (w *Writer) Commit() error { return w.table.Commit() }

// Discard drops the table. After Commit it does nothing.
func (w *Writer) Discard() { w.table.Discard() }
