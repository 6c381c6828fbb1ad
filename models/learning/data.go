package learning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// The mean and the standard deviation of each column of the inputs.
const (
	inputMean   = "mean(x_train, axis=0)"
	inputSpread = "sqrt(mean((x_train - " + inputMean + ")^2, axis=0))"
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

// source names a parameter for a message, with the file that it comes from.
func source(d family.Draft, name string) string {
	loadedFile, word := regexp.MustCompile(`load\(\s*["']([^"']*)`), regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	for names, i := []string{name}, 0; i < len(names); i++ {
		def := model.Find(d.Parameters, names[i])
		if def == nil {
			continue
		}
		if file := loadedFile.FindStringSubmatch(def.Value.Text); file != nil {
			return fmt.Sprintf("%s (%s)", name, file[1])
		}
		for _, next := range word.FindAllString(def.Value.Text, -1) {
			if !slices.Contains(names, next) {
				names = append(names, next)
			}
		}
	}
	return name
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
	window, horizon := count(d, "window", 1), count(d, "horizon", 1)
	rows := series.rows - window - horizon + 1
	if rows < 1 {
		d.Fail("series", "%s has %d samples, but this window and horizon need at least %d", source(d, "series"), series.rows, window+horizon)
	}
	return table{fmt.Sprintf("reshape(series, -1)[arange(%d)[:, None] + window - 1 - arange(window)]", rows), rows, window},
		table{"reshape(series, -1, 1)[window + horizon - 1:]", rows, 1}
}

// examples defines x_train and d_train, and x_valid and d_valid if there are rows to validate on.
func examples(d family.Draft) (x, y table) {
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
		d.Parameters = model.Defaults(d.Parameters, model.Define("training_rows", training), model.Define("validation_rows", held))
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
	share := number(d, "validation")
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

func number(d family.Draft, name string) float64 {
	value := d.Value(name)
	if len(value.Shape) > 0 {
		d.Fail(name, "%s must be one number", name)
	}
	return value.Data[0]
}

// positiveNumbers refuses any of these parameters that is not one number above 0. They may change in time.
func positiveNumbers(d family.Draft, names ...string) {
	d.Positive(names...)
	for _, name := range names {
		if d.Has(name) && d.Size(name) != 1 {
			d.Fail(name, "%s must be one number", name)
		}
	}
}

// counts reads a parameter that is a whole number or a list of them.
func counts(d family.Draft, name string, least int) (all []int) {
	value := d.Value(name)
	for _, x := range value.Data {
		if x != math.Trunc(x) || x < float64(least) || x > 1e6 || len(value.Shape) > 1 {
			d.Fail(name, "%s takes whole numbers from %d to a million, not %g", name, least, x)
		}
		all = append(all, int(x))
	}
	return all
}

func count(d family.Draft, name string, least int) int {
	number(d, name)
	return counts(d, name, least)[0]
}

// alike reports whether two shapes differ only in axes of length 1, which a text file does not keep.
func alike(a, b expr.Shape) bool {
	unit := func(length int) bool { return length == 1 }
	return slices.Equal(slices.DeleteFunc(slices.Clone(a), unit), slices.DeleteFunc(slices.Clone(b), unit))
}

// start gives a state its shape, and an initial value unless the user gave one.
func start(d family.Draft, state, value string, shape ...int) {
	if d.Has(state) {
		d.Fail(state, "%s is learned, so it is a state; move it under initial to choose its start", state)
	}
	if model.Find(d.Initial, state) == nil {
		d.Start(state + ": " + value)
		return
	}
	if given, known := d.InitialValue(state); known && !given.Shape.Equal(shape) && alike(given.Shape, shape) {
		model.Find(d.Initial, state).Value = model.Of(expr.Array{Shape: shape, Data: given.Data})
	}
	d.Shape(state, shape...)
}
