package main

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
	"github.com/dynsim/dynsim/model"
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

// tableOf is table for a number of rows, each of which a function gives.
func (j *job) tableOf(name string, columns []string, rows int, row func(int) []float64) error {
	return j.table(name, columns, func(w *data.Writer) error {
		for i := range rows {
			if err := w.WriteRow(row(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// matrixTable is table for the rows of a matrix.
func (j *job) matrixTable(name string, columns []string, m *mat.Dense) error {
	return j.tableOf(name, columns, m.RawMatrix().Rows, m.RawRowView)
}

// numbered names the columns of a matrix, as in y[0], y[1].
func numbered(name string, m *mat.Dense) []string {
	columns := make([]string, m.RawMatrix().Cols)
	for i := range columns {
		columns[i] = model.Label(name, expr.Shape{len(columns)}, i)
	}
	return columns
}
