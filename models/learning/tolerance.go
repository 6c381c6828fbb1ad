package learning

import (
	"strings"

	"github.com/dynsim/dynsim/models/internal/family"
)

const (
	jumpTolerance                   = 1e-5          // of the size of the weights
	costlyGradient, costlyTolerance = 100_000, 1e-5 // rows times weights; and Rtol
)

// choosesTolerance reports whether the method is adaptive, and its tolerance is still open.
func choosesTolerance(d family.Draft) bool {
	return d.Solver.Dt == 0 && d.Solver.Rtol == 0 && d.Solver.Atol == 0 && len(d.Noise) == 0
}

// allowForJumps loosens the default tolerance, for weights of about the given size. Where the
// flow jumps for every row of the data, a tight one would crawl through each of the jumps.
func allowForJumps(d family.Draft, size float64) {
	if choosesTolerance(d) {
		d.Solver.Atol = jumpTolerance * size
	}
}

// allowForSize loosens the default tolerance where digits are dear. At this one,
// stability limits the steps of a large network, so a looser one gains nothing.
func allowForSize(d family.Draft, rows, weights int) {
	if rows*weights > costlyGradient && choosesTolerance(d) {
		d.Solver.Rtol = costlyTolerance
	}
}

// eulerStep returns the step if the method is Euler's, and otherwise 0.
func eulerStep(d family.Draft) float64 {
	if !strings.EqualFold(d.Solver.Method, "euler") {
		return 0
	}
	return d.Solver.Dt
}
