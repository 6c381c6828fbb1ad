package equilibrium

import "math"

const (
	// fewStates is the most for which splitting the region is quick, whatever the equations are.
	fewStates = 3
	// maxProven is the most states for which boxes are split.
	maxProven = 40
	// maxSearched is the most states for which a network's structure is used, and starts are tried by default.
	maxSearched = 2000
)

// Budgets count operations of vector code, of which one core does tens in a nanosecond.

func (f *Field) evaluationCost() float64 {
	const call, perElement = 1000, 100 // for the arithmetic on whole states around an evaluation
	return f.work + call + perElement*float64(f.size)
}

// enclosureCost is that of an evaluation in intervals.
func (f *Field) enclosureCost() float64 {
	const slower = 200
	return slower * f.work
}

func (f *Field) factorisationCost() float64 {
	n := float64(f.size)
	return n*n*n + n*f.evaluationCost()/4
}

// shortestStepCost is what a singular Jacobian adds to a factorisation, for its singular value decomposition.
func (f *Field) shortestStepCost() float64 {
	const perCube = 30
	if f.size > MaxDense {
		return 0
	}
	return perCube * math.Pow(float64(f.size), 3)
}

func (f *Field) classificationCost() float64 {
	const perCube, products = 25, 200
	return perCube*math.Pow(float64(min(f.size, MaxDense)), 3) + products*f.evaluationCost()
}
