package main

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// canWrite tries some files before the work, so that no long run ends in a refusal.
func (j *job) canWrite(paths ...string) error {
	for _, path := range paths {
		trial, err := atomicfile.Create(path, j.inputs...)
		if err != nil {
			return err
		}
		trial.Discard()
	}
	return nil
}

// A table is a .csv or .npy file that is being written in the output folder. Its first error waits for commit.
type table struct {
	job    *job
	path   string
	writer *data.Writer // nil if the file could not be made
	err    error
}

// newTable starts one with some groups of columns. End it with commit.
func (j *job) newTable(name string, columns ...[]string) *table {
	t := &table{job: j, path: j.output(name)}
	t.writer, t.err = data.Create(t.path, j.system.Captions(slices.Concat(columns...)), j.inputs...)
	return t
}

// add writes a row: its numbers, and then its words.
func (t *table) add(values []float64, text ...string) {
	if t.err == nil {
		t.err = t.writer.WriteRow(values, text...)
	}
}

// commit gives the file its name, or after an error drops it.
func (t *table) commit() error {
	if t.err == nil {
		return t.job.wroteUnless(t.writer.Commit(), t.path)
	}
	t.discard()
	return t.err
}

// discard drops the file, unless it has been committed.
func (t *table) discard() {
	if t.writer != nil {
		t.writer.Discard()
	}
}

// wroteUnless lists a file as written if there is no error, and returns the error.
func (j *job) wroteUnless(err error, path string) error {
	if err == nil {
		j.wrote(path)
	}
	return err
}

// tableOf writes a table with so many rows of numbers.
func (j *job) tableOf(name string, columns []string, rows int, row func(int) []float64) error {
	t := j.newTable(name, columns)
	for i := range rows {
		t.add(row(i))
	}
	return t.commit()
}

// matrixTable is tableOf for the rows of a matrix.
func (j *job) matrixTable(name string, columns []string, m *mat.Dense) error {
	return j.tableOf(name, columns, m.RawMatrix().Rows, m.RawRowView)
}

// columnTable is tableOf for columns of one length.
func (j *job) columnTable(name string, headings []string, columns ...[]float64) error {
	return j.tableOf(name, headings, len(columns[0]), func(i int) (row []float64) {
		for _, column := range columns {
			row = append(row, column[i])
		}
		return row
	})
}
