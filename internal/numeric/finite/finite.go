// Package finite tells numbers from NaN and the infinities.
package finite

import (
	"math"
	"slices"
)

// Is reports whether x is finite. The usual x-x == 0 can fail where x is a product that the
// compiler fuses with the subtraction, as it may on Arm.
func Is(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// All reports whether every value is finite.
func All(values []float64) bool { return FirstNot(values) < 0 }

// FirstNot returns the position of the first value that is not finite, or -1.
func FirstNot(values []float64) int {
	return slices.IndexFunc(values, func(x float64) bool { return !Is(x) })
}
