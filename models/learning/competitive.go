package learning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Competitive is competitive learning, as a model file names it. Its state w
// has a row for each unit, which moves to the inputs that it is nearest to.
type Competitive struct{ Update Update }

// Expand implements [model.Family].
func (f Competitive) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x := unlabelled(d)
	units := startingUnits(d, "units", d.Value("x_train"))
	d.Define(model.Define("w_start", units))
	start(d, "w", "w_start", units.Shape...)
	defaultTime(d, f.Update, units.Shape[0])
	compete(d, f.Update.shown(d, "x_train", x.rows), "distance(x)", "")
	if f.Update != Pattern {
		d.OfferEnergy("loss")
	}
	d.RefuseUnused("inputs", "units", "w_start")
	return nil
}

// A Winner says which unit of a map an input goes to. The default is Nearest.
type Winner string

// The winners.
const (
	Nearest Winner = "nearest" // Kohonen's, with which the map has no energy
	Heskes  Winner = "heskes"  // the unit whose whole neighbourhood is nearest
)

// Winners lists them all.
var Winners = []Winner{Nearest, Heskes}

// maxMapUnits limits a Kohonen map, whose neighbourhood is a matrix of every unit against every other.
const maxMapUnits = 10_000

// Kohonen is the self-organising map, as a model file names it. Its state w has
// a row for each unit of the grid, row by row. By default the neighbourhood's
// width sigma shrinks over the run, from half of the grid to half a unit.
type Kohonen struct {
	Winner Winner
	Update Update
}

// Expand implements [model.Family].
func (f Kohonen) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x := unlabelled(d)
	if !d.Has("grid") || d.Size("grid") > 2 {
		d.Fail("grid", "a map needs the parameter grid: the length of a chain, or [rows, columns]")
	}
	grid := counts(d, "grid", 1)
	units, columns := expr.Shape(grid).Size(), grid[len(grid)-1]
	if units > maxMapUnits {
		d.Fail("grid", "the map has %d units, past the limit of %d; use a smaller grid", units, maxMapUnits)
	}
	defaultTime(d, f.Update, units)
	if !d.Has("sigma") {
		span := span(d)
		d.Default(fmt.Sprintf("sigma: %d^(1 - (t - %g)/%g)/2", slices.Max(grid), span.Min, span.Max-span.Min))
	}
	positiveNumbers(d, "sigma")
	d.Default(fmt.Sprintf(`
		grid_row: floor(arange(%d)/%d); grid_column: mod(arange(%[1]d), %[2]d)
		h: exp(-((grid_row[:, None] - grid_row)^2 + (grid_column[:, None] - grid_column)^2)/(2*sigma^2))`, units, columns))
	start(d, "w", fmt.Sprintf("%s + %s*normal(%d, %d)/10", inputMean, inputSpread, units, x.columns), units, x.columns)
	score := "distance(x)"
	if family.Choice(d, "winner", f.Winner, Winners) == Heskes {
		score = "h @ distance(x)"
	}
	compete(d, f.Update.shown(d, "x_train", x.rows), score, "h @ ")
	if f.Winner == Heskes && f.Update != Pattern {
		d.OfferEnergy("loss")
	}
	d.RefuseUnused("inputs", "grid")
	return nil
}

func unlabelled(d family.Draft) table {
	d.FromTable("inputs")
	x := tableOf(d, "inputs")
	d.Default("eta: 1; x_train: " + x.text)
	positiveNumbers(d, "eta")
	allowForJumps(d, meanSpread(d))
	return x
}

// defaultTime gives each unit, which wins its share of the inputs, time to settle.
func defaultTime(d family.Draft, update Update, units int) {
	const timeConstants = 20
	if eta, constant := d.Constant("eta"); d.Time.IsZero() && constant && update != Pattern {
		d.Time = model.Of(timeConstants * float64(units) / eta.Data[0])
	}
}

func span(d family.Draft) model.Range {
	ends, err := d.Evaluate(d.Time)
	if err != nil || len(ends.Data) == 1 && ends.Data[0] <= 0 || len(ends.Data) == 2 && ends.Data[0] >= ends.Data[1] {
		d.Fail("", "the neighbourhood shrinks over the run, so the model needs a time: a positive end, or [start, end]")
	}
	if len(ends.Data) == 1 {
		return model.Range{Max: ends.Data[0]}
	}
	return model.Range{Min: ends.Data[0], Max: ends.Data[1]}
}

// distances returns the expression for the squared distances to the rows of x: a row for each unit.
func distances(units string) string {
	return fmt.Sprintf("sum((x.T[:, None, :] - %s.T[:, :, None])^2, axis=0)", units)
}

// compete writes the rule for the rows shown. The unit with the least score wins
// a row, and spread, if not empty, shares what it wins with its neighbours.
//
// The solver ends a step where two scores come within its tolerance. Dividing them by score_unit changes no
// winner, and gives them the units of w and the small share that one row has in the flow.
func compete(d family.Draft, shown, score, spread string) {
	size := cmp.Or(meanSpread(d), 1)
	d.Define(model.Define("score_unit", size*d.Number("len(x_train)")))
	d.Write(fmt.Sprintf(`
		distance(x): %[4]s
		network(x): argmin(%[2]s/score_unit, axis=0)
		wins(x): arange(len(w))[:, None] == network(x)
		pull(x): (%[3]s(wins(x) @ x) - (%[3]ssum(wins(x), axis=1))[:, None]*w)/len(x)
		cost(x): mean(amin(%[2]s, axis=0))/2
		dw/dt: eta*pull(%[1]s)
		loss: cost(x_train)`, shown, score, spread, distances("w")))
}
