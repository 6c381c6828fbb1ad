package art

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A draft is a spec on its way to an ART model, and the sizes that are known by then.
type draft struct {
	family.Draft
	Family
	patterns, tests  int // rows
	features, inputs int // columns, before and after coding
}

// define adds a parameter that the user may not replace.
func (d *draft) define(name, text string) {
	d.Reserve(name)
	d.Default(name + ": " + text)
}

// codeInput defines scaled_rows, the features in [0, 1], and coded_rows, what F1 sees of them.
// Both have a row for each of the patterns and then for each of the test patterns.
func (d *draft) codeInput() {
	if !d.Has("patterns") && (!d.Has("test") || !d.Has("templates")) {
		d.Fail("", "ART needs the parameter patterns, one to a row; or, to classify without learning, templates and test")
	}
	if d.Coding == Thermometer {
		d.Default("levels: 8")
		d.Whole("levels", 1, 10_000)
	}
	var parts []string
	if d.Has("patterns") {
		parts = append(parts, d.rows("patterns", &d.patterns))
	}
	if d.Has("test") {
		parts = append(parts, d.rows("test", &d.tests))
	}
	features := parts[0]
	if len(parts) > 1 {
		features = "concat(" + strings.Join(parts, ", ") + ")"
	}
	if d.scaled() {
		d.checkRange(parts[0])
		features = fmt.Sprintf("clip((%s - range[0]) / if(range[1] > range[0], range[1] - range[0], 1), 0, 1)", features)
	}
	d.define("scaled_rows", features)
	d.inputs = d.features * d.spread()
	switch d.Coding {
	case Complement:
		d.define("coded_rows", "concat(scaled_rows, 1 - scaled_rows, axis=1)")
	case Thermometer:
		d.define("coded_rows", "reshape(levels*scaled_rows[:, :, None] >= arange(levels) + 0.5, len(scaled_rows), -1)")
	default:
		d.define("coded_rows", "scaled_rows")
	}
}

func (d *draft) scaled() bool { return d.Scaling == MinMax || d.Has("range") }

// spread returns how many inputs the coding makes of one feature.
func (d *draft) spread() int {
	switch d.Coding {
	case Complement:
		return 2
	case Thermometer:
		return int(d.Value("levels").Data[0])
	}
	return 1
}

// rows checks a parameter that holds patterns, counts them, and returns the expression for them as a matrix.
func (d *draft) rows(name string, count *int) string {
	given := d.Value(name)
	size := len(given.Data)
	switch rank := len(given.Shape); {
	case rank > 3:
		d.Fail(name, "%s has shape %v; give one pattern to a row, or a list of pictures", name, given.Shape)
	case rank == 2 && d.features == size: // one picture
		*count = 1
	case rank > 1:
		*count = given.Shape[0]
	case d.features == 1 || d.features == 0 && d.isColumn(size):
		*count = size
	default:
		*count = 1
	}
	if width := size / *count; d.features == 0 {
		d.features = width
	} else if width != d.features {
		d.Fail(name, "a row of %s has %d values, but a row of patterns has %d; give them the same features", name, width, d.features)
	}
	text := fmt.Sprintf("reshape(%s, %d, %d)", name, *count, d.features)
	isPicture := len(given.Shape) == 3 || len(given.Shape) == 2 && *count != given.Shape[0]
	if isPicture && slices.Contains(given.Data, -1) && !d.scaled() {
		text = "(" + text + " + 1)/2" // pictures load with paper -1 and ink +1
		d.requireWithin(name, given, -1, "")
	} else if !d.scaled() {
		d.requireWithin(name, given, 0, "; for raw features add the option scaling: minmax, or the parameter range, such as [0, 255]")
	}
	return text
}

// isColumn reports whether a flat list holds one feature of many patterns, as a file with
// one column loads. Labels or templates can tell.
func (d *draft) isColumn(size int) bool {
	if d.Has("templates") {
		if shape := d.Value("templates").Shape; len(shape) == 2 {
			return shape[1] == d.spread()+d.labelColumns()
		}
	}
	return d.Has("labels") && d.Size("labels") == size
}

func (d *draft) labelColumns() int {
	if d.Map {
		return 1
	}
	return 0
}

func (d *draft) requireWithin(name string, given expr.Array, low float64, remedy string) {
	if i := slices.IndexFunc(given.Data, func(x float64) bool { return x < low || x > 1 }); i >= 0 {
		d.Fail(name, "%s is %g, but ART takes values in [%g, 1]%s", model.Label(name, given.Shape, i), given.Data[i], low, remedy)
	}
}

// checkRange defines or checks the values that scaling takes to 0 and to 1.
func (d *draft) checkRange(patterns string) {
	if !d.Has("range") && d.Has("templates") {
		d.Fail("templates", "new data must be scaled as the templates were; add the range that their run wrote, as in range: load(\"range.csv\")")
	}
	d.Default(fmt.Sprintf("range: [amin(%s, axis=0), amax(%[1]s, axis=0)]", patterns))
	ends := d.Value("range")
	if !ends.Shape.Equal(expr.Shape{2}) && !ends.Shape.Equal(expr.Shape{2, d.features}) {
		d.Fail("range", "range has shape %v; give [low, high], or a row of lows and a row of highs for the %d features", ends.Shape, d.features)
	}
	half := len(ends.Data) / 2
	for i, low := range ends.Data[:half] {
		if high := ends.Data[half+i]; high < low {
			d.Fail("range", "range runs from %g down to %g; put the lower end first", low, high)
		}
	}
}

func (d *draft) checkLabels() {
	if !d.Map {
		if d.Has("labels") {
			d.Fail("labels", "model: art clusters without labels; use model: artmap to learn them")
		}
		return
	}
	if d.patterns > 0 && !d.Has("labels") {
		d.Fail("", "ARTMAP needs the parameter labels: a number for each of the %d patterns", d.patterns)
	}
	d.requireOneEach("labels", d.patterns)
	d.requireOneEach("test_labels", d.tests)
}

func (d *draft) requireOneEach(name string, patterns int) {
	if d.Has(name) && d.Size(name) != patterns {
		d.Fail(name, "%s has %d values for %d patterns; give one number for each (argmax(..., axis=1) makes them of one-hot rows)", name, d.Size(name), patterns)
	}
}

// loadTemplates defines T_start, the given templates as a matrix. Those of ARTMAP end in a label.
func (d *draft) loadTemplates() {
	if !d.Has("templates") {
		return
	}
	given, width := d.Value("templates"), d.inputs+d.labelColumns()
	if rank := len(given.Shape); rank > 2 || rank == 2 && given.Shape[1] != width || rank < 2 && width > 1 && len(given.Data) != width {
		d.Fail("templates", "templates has shape %v, but a row needs %d values%s; use the model, the coding and the features of the run that made them",
			given.Shape, width, strings.Repeat(", the last of which is its label", d.labelColumns()))
	}
	d.define("T_start", fmt.Sprintf("reshape(templates, -1, %d)", width))
	d.requireWithin("templates", d.Value(fmt.Sprintf("T_start[:, :%d]", d.inputs)), 0, "; use the templates.csv that a run wrote")
}
