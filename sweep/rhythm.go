package sweep

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// rhythms find the cycles of expressions by a Schmitt trigger: a cycle begins where the expression
// rises through an upper level, having been under a lower one since the last. So ripples and noise
// add none. The levels are shares of the range, which a first pass over the runs finds.
type rhythms struct {
	model      *model.System
	firstPass  *instrumented
	latterHalf float64 // of the time that is measured, which a slow start does not reach
	texts      []string
	rises      []int        // the event of each
	aboveLower []*expr.Node // the condition of each that it is above the lower level
	// An expression is at rest if its range is within these errors of the solver.
	relative, absolute float64
}

const (
	// Neither level is at the middle, which the unlike halves of a symmetric wave may cross at equal intervals.
	upperLevel, lowerLevel = 5. / 8, 3. / 8

	levelsPerRhythm = 2 // the inputs that it adds
	rangePerRhythm  = 3 // the measures of the first pass: the least, the greatest and the scale of its errors

	// restingErrors is how many tolerances a solver may wander by around an equilibrium.
	restingErrors = 100
	// roundingError stands for the tolerance of a fixed step.
	roundingError = 1e-14
)

func newRhythms(sys *model.System, transient float64) *rhythms {
	solver, _ := ode.Resolve(sys) // an error comes again from the ensemble
	return &rhythms{
		model: sys, firstPass: instrument(sys), latterHalf: (transient + sys.End - sys.Start) / 2,
		relative: max(solver.Rtol, roundingError), absolute: sys.Solver.Atol,
	}
}

// rise returns the event of the second pass that begins each cycle of an expression.
func (r *rhythms) rise(second *instrumented, text string, of *expr.Node) int {
	if i := slices.Index(r.texts, text); i >= 0 {
		return r.rises[i]
	}
	r.firstPass.resolve(text, of, r.latterHalf)
	r.firstPass.follow(ode.Min, of, r.latterHalf)
	r.firstPass.follow(ode.Max, of, r.latterHalf)
	r.firstPass.follow(ode.Max, errorScale(of, r.model), 0)

	levels := model.Input{Name: "the levels of " + text, Var: expr.Var("levels", expr.Shape{levelsPerRhythm}), Default: make([]float64, levelsPerRhythm)}
	second.sys = second.sys.Derive(func(s *model.System) { s.Inputs = append(s.Inputs, levels) })
	upper, lower := expr.At(levels.Var, 0), expr.At(levels.Var, 1)
	rise := second.addEvent("the rise of "+text, expr.Less(upper, of), listener{needsArming: true})
	second.addEvent("the fall of "+text, expr.Less(of, lower), listener{armsPrevious: true})
	r.texts, r.rises = append(r.texts, text), append(r.rises, rise)
	r.aboveLower = append(r.aboveLower, expr.Less(lower, of))
	return rise
}

// timeRises has each cycle of an expression note how long it takes from the lower level to the upper.
func (r *rhythms) timeRises(second *instrumented, rise int) {
	i := slices.Index(r.rises, rise)
	second.addEvent("the start of the rise of "+r.texts[i], r.aboveLower[i], listener{beginsRise: true, rise: rise})
}

// errorScale returns how far an expression moves if it and each state change by their own size, to
// first order. A relative tolerance applies to that, which is large for a small difference of states.
func errorScale(of *expr.Node, sys *model.System) *expr.Node {
	scale := expr.Apply("abs", of)
	for i, gradient := range expr.Gradients(of, sys.Vars()...) {
		scale = expr.Add(scale, expr.Sum(expr.Apply("abs", expr.Mul(gradient, sys.States[i].Var))))
	}
	return expr.If(isFinite(scale), scale, expr.Number(0))
}

// levels writes the inputs of a run's second pass from the outcome of its first.
func (r *rhythms) levels(dst []float64, first *ode.Outcome) {
	const outOfReach = 1e150 // whose square is finite
	for i := range r.rises {
		upper, lower := outOfReach, -outOfReach
		if first.Failure == nil {
			found := first.Measures[i*rangePerRhythm:]
			low, width, size := found[0], found[1]-found[0], found[2]
			if width > restingErrors*(r.relative*size+r.absolute) {
				upper, lower = low+upperLevel*width, low+lowerLevel*width
			}
		}
		dst[i*levelsPerRhythm], dst[i*levelsPerRhythm+1] = upper, lower
	}
}
