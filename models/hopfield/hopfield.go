// Package hopfield holds Hopfield's continuous associative memory: an additive
// network with symmetric weights, whose energy falls until it rests on a memory.
// Goroutines may share any value of this package, and Build copies what it is given.
package hopfield

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Storage is a rule that makes weights of the patterns, the rows of X. The default is Hebb.
// The weights are never formed, so time and memory grow as the size of X.
type Storage string

// The rules of storage, for N neurons.
const (
	Hebb       Storage = "hebb"       // W = X^T X / N with a zero diagonal
	Projection Storage = "projection" // W = pinv(X) X, which also keeps correlated patterns
)

// Storages lists them all.
var Storages = []Storage{Hebb, Projection}

// Family is the Hopfield network as a model file names it. It takes the
// parameters of the additive network, with patterns in place of W or beside
// it, and a cue to start from. With patterns it has the parameter X, a row of
// ±1 for each, and the output overlap.
type Family struct {
	Activation additive.Activation
	Storage    Storage
}

// Expand implements [model.Family].
func (f Family) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	phi := family.FactsOf(f.Activation)
	if slices.Contains(additive.Activations, f.Activation) && !phi.Monotone() {
		d.Fail("", "Hopfield's energy needs an activation that never decreases, and %s does; use model: additive for it", f.Activation)
	}
	n, drive, weights := 0, "W @ y", "W"
	if d.Has("W") {
		n = symmetricWeights(d)
		if f.Storage != "" {
			d.Fail("W", "storage makes the weights from the patterns; remove it, or remove W")
		}
	}
	var written encoding
	switch {
	case d.Has("patterns"):
		n, written = patterns(d, n, phi)
		if !d.Has("W") {
			drive, weights = f.store(d, n)
		}
	case n == 0:
		d.Fail("", "a Hopfield network needs the parameter patterns, one to a row, or symmetric weights W")
	}
	startFromCue(d, n, written)
	additive.Family{Activation: f.Activation}.ExpandCoupled(d, n, drive, weights)
	d.RefuseUnused("patterns", "W", "cue", "width")
	return nil
}

// symmetricWeights checks W, and returns the number of neurons.
func symmetricWeights(d family.Draft) int {
	w := d.Value("W")
	if len(w.Shape) != 2 || w.Shape[0] != w.Shape[1] {
		d.Fail("W", "W has shape %v, but must be a square matrix; patterns to store go in the parameter patterns", w.Shape)
	}
	n := w.Shape[0]
	if i, j, symmetric := family.Symmetry(w); !symmetric {
		d.Fail("W", "Hopfield's energy needs symmetric weights, but W[%d,%d] is %g and W[%[2]d,%[1]d] is %[4]g; use model: additive for these weights, or make them symmetric as (W + W.T)/2 does",
			i, j, w.Data[i*n+j], w.Data[j*n+i])
	}
	return n
}

// patterns defines X and the overlaps. It returns the number of neurons, which
// is n unless that is 0, and how the patterns are written.
func patterns(d family.Draft, n int, phi family.Facts) (neurons int, written encoding) {
	given := d.Value("patterns")
	count := 1
	switch {
	case len(given.Shape) == 0 || len(given.Shape) > 3:
		d.Fail("patterns", "patterns has shape %v; give one pattern to a row, or a list of pictures", given.Shape)
	case len(given.Shape) == 2 && d.Has("cue") && d.Size("cue") == len(given.Data): // one picture
	case len(given.Shape) > 1:
		count = given.Shape[0]
	}
	neurons = len(given.Data) / count
	if n != 0 && n != neurons {
		d.Fail("patterns", "a pattern has %d values, but W has %d neurons; give one pattern to a row", neurons, n)
	}
	written = encodingOf(d, given.Data)
	d.Reserve("X")
	d.Default("X: " + written.bipolar(fmt.Sprintf("reshape(patterns, %d, %d)", count, neurons)))
	output := "y"
	if isUnipolar(phi) {
		output = encoding{off: 0, on: 1}.bipolar("y")
	}
	d.Equations = append(d.Equations, model.Define("overlap", fmt.Sprintf("X @ %s / %d", output, neurons)))
	d.CheckWidth(neurons)
	return neurons, written
}

// isUnipolar reports whether outputs lie between 0 and 1, and so are rescaled to compare with patterns.
func isUnipolar(phi family.Facts) bool { return phi.Low == 0 && phi.High == 1 }

// An encoding is the two values that stand for -1 and 1. The zero encoding leaves values as they are.
type encoding struct{ off, on float64 }

// encodingOf reads patterns without a negative value, such as those of 0 and 1 or of 0 and 255.
func encodingOf(d family.Draft, values []float64) encoding {
	low, high := slices.Min(values), slices.Max(values)
	if low < 0 || low == high {
		return encoding{}
	}
	if slices.ContainsFunc(values, func(x float64) bool { return x != low && x != high }) {
		const message = "patterns has shades from %g to %g, but a neuron stores only on or off; choose a threshold, as in (...) > %g"
		panic(expr.Errorf(placeOf(model.Find(d.Parameters, "patterns"), rarest(values), len(values)), message, low, high, (low+high)/2))
	}
	return encoding{off: low, on: high}
}

// rarest returns the position of the value that occurs least, which is the likeliest slip.
func rarest(values []float64) (position int) {
	counts := map[float64]int{}
	for _, x := range values {
		counts[x]++
	}
	for i, x := range values {
		if counts[x] < counts[values[position]] {
			position = i
		}
	}
	return position
}

// placeOf returns where a flat element of a definition with so many is written, as far as its lists tell.
func placeOf(def *model.Def, element, size int) expr.Pos {
	pos := def.Pos
	for value := def.Value; len(value.Items) > 0; {
		size /= len(value.Items)
		value, element = value.Items[element/size], element%size
		pos = value.Pos
	}
	return pos
}

// bipolar returns the expression for values in this encoding as -1 and 1.
func (e encoding) bipolar(text string) string {
	switch e {
	case encoding{}:
		return text
	case encoding{off: 0, on: 1}:
		return "(2*" + text + " - 1)"
	}
	return fmt.Sprintf("(2*(%s - %g)/%g - 1)", text, e.off, e.on-e.off)
}

// dualPatterns is X_dual in the projection rule.
const dualPatterns = "pinv(X).T"

// store returns the expressions for W @ y and for W.
func (f Family) store(d family.Draft, n int) (drive, weights string) {
	if family.Choice(d, "storage", f.Storage, Storages) == Projection {
		d.Default("X_dual: " + dualPatterns)
		return "(X @ y) @ X_dual", "(X_dual.T @ X)"
	}
	x, weights := d.Value("X"), fmt.Sprintf("(X.T @ X * (1 - eye(%d)) / %[1]d)", n)
	if slices.ContainsFunc(x.Data, func(x float64) bool { return x*x != 1 }) {
		return fmt.Sprintf("(X @ y) @ X / %d - sum(X^2, axis=0)/%[1]d * y", n), weights
	}
	return fmt.Sprintf("((X @ y) @ X - %d*y) / %d", x.Shape[0], n), weights
}

// startFromCue starts v at the cue, unless v has an initial value of its own. Either may be a picture.
func startFromCue(d family.Draft, n int, written encoding) {
	if start, ok := d.InitialValue("v"); ok && len(start.Shape) > 1 && len(start.Data) == n {
		v := model.Find(d.Initial, "v")
		d.Parameters = append(d.Parameters, model.Def{Name: "v_picture", Pos: v.Pos, Value: v.Value})
		v.Value = model.Of("reshape(v_picture, -1)")
	}
	if !d.Has("cue") {
		return
	}
	cue, constant := d.Constant("cue") // it is not, if each run draws its own
	if len(cue.Data) != n && d.Size("cue") != n {
		d.Fail("cue", "the cue has %d values, but the network has %d neurons; give it the size of one pattern", d.Size("cue"), n)
	}
	if !constant || slices.Min(cue.Data) < 0 {
		written = encoding{}
	}
	d.Start("v: " + written.bipolar("reshape(cue, -1)"))
}

// Network is a Hopfield network. A list holds a value for each neuron, or one
// for all; an empty list or a 0 takes the default.
type Network struct {
	Family
	Patterns *mat.Dense // one to a row, of ±1, or of two values such as 0 and 1
	W        *mat.Dense // symmetric weights, in place of those that storage makes
	I        []float64  // by default 0
	C, R     []float64  // by default 1
	Gain     float64    // by default 1, at which patterns fade; recall needs more
	Delay    float64    // of every connection
	Delays   *mat.Dense // of each connection, in place of Delay
	Cue      []float64  // the initial state
	Time     float64    // the end of a run
}

// Build returns the network's system, whose state is v.
func (n Network) Build() (*model.System, error) {
	parameters := family.Given("patterns", n.Patterns, "W", n.W, "I", n.I, "C", n.C, "R", n.R, "gain", n.Gain,
		"delays", n.Delay, "delays", n.Delays, "cue", n.Cue)
	return family.Build(n, model.Spec{Family: n.Family, Parameters: parameters, Time: family.Until(n.Time)})
}
