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

// tableWithText is table for a number of rows, whose numbers and text a function gives.
func (j *job) tableWithText(name string, columns []string, rows int, row func(int) ([]float64, []string)) error {
	err := data.SaveRows(j.output(name), j.system.Captions(columns), rows, row, j.inputs...)
	if err == nil {
		j.wrote(j.output(name))
	}
	return err
}

// tableOf is tableWithText for rows of numbers.
func (j *job) tableOf(name string, columns []string, rows int, row func(int) []float64) error {
	return j.tableWithText(name, columns, rows, func(i int) ([]float64, []string) { return row(i), nil })
}

// matrixTable is table for the rows of a matrix.
func (j *job) matrixTable(name string, columns []string, m *mat.Dense) error {
	return j.tableOf(name, columns, m.RawMatrix().Rows, m.RawRowView)
}

// columnTable is table for columns of one length.
func (j *job) columnTable(name string, headings []string, columns ...[]float64) error {
	return j.tableOf(name, headings, len(columns[0]), func(i int) (row []float64) {
		for _, column := range columns {
			row = append(row, column[i])
		}
		return row
	})
}

// A tableRow has its numbers first, and then its words.
type tableRow struct {
	values []float64
	text   []string
}

func (j *job) writeRows(name string, rows []tableRow, columns ...[]string) error {
	return j.tableWithText(name, slices.Concat(columns...), len(rows), func(i int) ([]float64, []string) { return rows[i].values, rows[i].text })
}
