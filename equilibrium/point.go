package equilibrium

import "fmt"

// Point is an equilibrium, or stands for a connected set of them. Goroutines may read it at once.
type Point struct {
	State []float64
	// Proven means that exactly one equilibrium lies within Error of State, coordinate by coordinate.
	Proven bool
	Error  []float64
	// Eigenvalues of the Jacobian fall by real part, and Eigenvectors[k], of length 1, belongs to Eigenvalues[k].
	// For more than [MaxDense] states they are the leading ones only, and with delays the rightmost characteristic
	// roots. On a switch they are those of the flow along it. In a list with over 40 states, the vectors end after the first six;
	// [Near] and [Field.Classify] give one for each eigenvalue.
	Eigenvalues  []complex128
	Eigenvectors [][]complex128
	Stability    Stability
	Kind         Kind
	// Sliding marks a rest on a switch: the rates jump there, and a mixture of those on its sides is 0.
	Sliding bool
	// BeyondThreshold marks a point that runs cannot reach, as [Field.BeyondThreshold] says. Stability ignores events.
	BeyondThreshold bool
	// Isolated is false for a set, which has a Dimension and of which Members are samples.
	Isolated  bool
	Dimension int
	Members   [][]float64
}

// Attracts reports whether the point is stable, and no event keeps runs from it.
func (p Point) Attracts() bool { return p.Stability == Stable && !p.BeyondThreshold }

// UnstableDirections counts the eigenvalues with a positive real part, and reports whether that is known to be all.
func (p Point) UnstableDirections() (count int, known bool) {
	for _, v := range p.Eigenvalues {
		if real(v) > 0 {
			count++
		}
	}
	hyperbolic := p.Stability != NonHyperbolic && p.Stability != Undecided && p.Kind != NonSmooth
	return count, hyperbolic && (count < len(p.Eigenvalues) || p.Stability == Unstable && count == len(p.State))
}

// Describe names the stability and the kind, as in "stable focus".
func (p Point) Describe() string {
	switch {
	case p.BeyondThreshold:
		p.BeyondThreshold = false
		return p.Describe() + ", beyond a threshold"
	case p.Sliding:
		return fmt.Sprintf("%s (on a switch)", p.Stability)
	case !p.Isolated:
		return fmt.Sprintf("set of dimension %d", p.Dimension)
	case p.Stability == Saddle && p.Kind != NonSmooth:
		return string(p.Kind)
	case p.Stability == NonHyperbolic || p.Stability == Undecided || p.Kind == NonSmooth:
		return fmt.Sprintf("%s (%s)", p.Stability, p.Kind)
	}
	return fmt.Sprintf("%s %s", p.Stability, p.Kind)
}

// Stability is what the linearisation says about nearby runs.
type Stability string

// A real part counts as 0 if it is within its own error of 0.
const (
	Stable        Stability = "stable"         // every real part is negative
	Unstable      Stability = "unstable"       // every real part is positive
	Saddle        Stability = "saddle"         // there are both signs
	NonHyperbolic Stability = "non-hyperbolic" // some real part is 0
	Undecided     Stability = "undecided"      // there is no Jacobian, or its eigenvalues were not found
)

// Kind is the shape of the flow near an equilibrium.
type Kind string

// Imaginary eigenvalues do not make a centre, so there is no such kind.
const (
	Node           Kind = "node"
	Star           Kind = "star"            // in the plane, a double eigenvalue with two eigenvectors
	DegenerateNode Kind = "degenerate node" // in the plane, a double eigenvalue with one
	Focus          Kind = "focus"
	SaddlePoint    Kind = "saddle"
	SaddleFocus    Kind = "saddle-focus"
	ZeroEigenvalue Kind = "zero eigenvalue"
	ImaginaryPair  Kind = "imaginary pair"
	NonSmooth      Kind = "non-smooth" // on a kink or a jump of the rates
	Set            Kind = "set of equilibria"
	Unknown        Kind = "unknown"
)
