package learning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A table is an expression for a matrix with an example in each row.
type table struct {
	text          string
	rows, columns int
}

// tableOf reads a parameter as a table. A list is one column, and pictures are laid out flat.
func tableOf(d family.Draft, name string) table {
	if !d.Has(name) {
		d.Fail("", "this model needs the parameter %s, with an example in each row, as in %[1]s: load(\"%[1]s.csv\")", name)
	}
	value := d.Value(name)
	if len(value.Shape) == 0 {
		d.Fail(name, "%s is one number; give it a row for each example", source(d, name))
	}
	t := table{name, value.Shape[0], value.Shape[1:].Size()}
	if len(value.Shape) != 2 {
		t.text = fmt.Sprintf("reshape(%s, %d, %d)", name, t.rows, t.columns)
	}
	return t
}

// paired reads two tables that must have the same number of rows.
func paired(d family.Draft, inputs, targets string) (x, y table) {
	x, y = tableOf(d, inputs), tableOf(d, targets)
	if x.rows != y.rows {
		d.Fail(targets, "%s has %d rows and %s has %d, so row %d has no partner; give each example one row in both",
			source(d, inputs), x.rows, source(d, targets), y.rows, min(x.rows, y.rows)+1)
	}
	return x, y
}

// windows cuts the series into rows of past samples, the latest first, and the samples to predict from them.
func windows(d family.Draft) (x, y table) {
	if d.Has("inputs") || d.Has("targets") {
		d.Fail("series", "a series makes the inputs and the targets; remove it, or remove them")
	}
	series := tableOf(d, "series")
	if series.columns != 1 {
		d.Fail("series", "%s has %d columns; pick the one to predict, as in load(\"data.csv\")[:, 1]", source(d, "series"), series.columns)
	}
	d.Default("window: 2; horizon: 1")
	window, horizon := d.Whole("window", 1, mostUnits), d.Whole("horizon", 1, mostUnits)
	rows := series.rows - window - horizon + 1
	if rows < 1 {
		d.Fail("series", "%s has %d samples, but this window and horizon need at least %d", source(d, "series"), series.rows, window+horizon)
	}
	return table{fmt.Sprintf("reshape(series, -1)[arange(%d)[:, None] + window - 1 - arange(window)]", rows), rows, window},
		table{"reshape(series, -1, 1)[window + horizon - 1:]", rows, 1}
}

// targetsOf returns the numbers of the table's target column. Two classes become 0 and 1, and more become a column each.
func targetsOf(d family.Draft) *mat.Dense {
	targets, classes := d.Table.Targets, len(d.Table.Classes)
	if targets == nil || classes > mostUnits {
		d.Fail("", "the table needs a target column with numbers, or with at most %d classes; name it as the target", mostUnits)
	}
	if classes <= 2 {
		return mat.NewDense(len(targets), 1, targets)
	}
	columns := mat.NewDense(len(targets), classes, nil)
	for i, class := range targets {
		columns.Set(i, int(class), 1)
	}
	return columns
}

// examples defines x_train and d_train, and x_valid and d_valid if there are rows to validate on.
func examples(d family.Draft) (x, y table) {
	if d.FromTable("inputs") {
		d.Supply(model.Define("targets", targetsOf(d)))
	}
	if d.Has("series") {
		x, y = windows(d)
	} else {
		x, y = paired(d, "inputs", "targets")
	}
	if d.Has("validation_inputs") || d.Has("validation_targets") {
		if d.Has("validation") {
			d.Fail("validation", "validation holds rows back from training, but validation_inputs gives them; remove one of the two")
		}
		vx, vy := paired(d, "validation_inputs", "validation_targets")
		if vx.columns != x.columns || vy.columns != y.columns {
			d.Fail("validation_inputs", "a row of %s has %d values and one of %s has %d, but training has %d and %d; give them the same columns",
				source(d, "validation_inputs"), vx.columns, source(d, "validation_targets"), vy.columns, x.columns, y.columns)
		}
		d.Default(fmt.Sprintf("x_valid: %s; d_valid: %s", vx.text, vy.text))
	} else if training, held := split(d, x.rows); held != nil {
		d.Define(model.Define("training_rows", training))
		d.Define(model.Define("validation_rows", held))
		d.Default(fmt.Sprintf("x_valid: %s[validation_rows]; d_valid: %s[validation_rows]", x.text, y.text))
		x, y = table{x.text + "[training_rows]", len(training), x.columns}, table{y.text + "[training_rows]", len(training), y.columns}
	}
	d.Default(fmt.Sprintf("x_train: %s; d_train: %s", x.text, y.text))
	return x, y
}

// split holds back the share of the rows that validation asks for. They are drawn
// at random, as tables are often sorted by class, but are the last of a series.
func split(d family.Draft, rows int) (training, held []float64) {
	d.Default("validation: 0")
	share := d.Number("validation")
	if share == 0 {
		return nil, nil
	}
	kept := rows - max(int(math.Round(share*float64(rows))), 1)
	if share < 0 || share >= 1 || kept < 1 {
		d.Fail("validation", "validation is the share of the %d rows to hold back, such as 0.2, and must leave some to train on", rows)
	}
	order := shuffled(d, rows)
	if d.Has("series") {
		slices.Sort(order)
	}
	slices.Sort(order[:kept])
	slices.Sort(order[kept:])
	return order[:kept], order[kept:]
}

// shuffled returns 0 to n - 1 in an order that the seed fixes.
func shuffled(d family.Draft, n int) []float64 {
	order := make([]float64, n)
	for i, k := range rand.New(rand.NewPCG(d.Seed, 0)).Perm(n) {
		order[i] = float64(k)
	}
	return order
}
