// Package hopfield holds Hopfield's continuous associative memory: an additive
// network with symmetric weights, whose energy falls until it rests on a memory.
package hopfield

import (
	"cmp"
	"fmt"
	"slices"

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
	phi, known := f.Activation.Facts()
	if known && !phi.Monotone() {
		d.Fail("", "Hopfield's energy needs an activation that never decreases, and %s does; use model: additive for it", f.Activation)
	}
	n, drive := 0, "W @ y"
	if d.Has("W") {
		n = symmetricWeights(d)
		if f.Storage != "" {
			d.Fail("W", "storage makes the weights from the patterns; remove it, or remove W")
		}
	}
	binary := false
	switch {
	case d.Has("patterns"):
		n, binary = patterns(d, n, phi)
		if !d.Has("W") {
			drive = f.store(d, n)
		}
	case n == 0:
		d.Fail("", "a Hopfield network needs the parameter patterns, one to a row, or symmetric weights W")
	}
	startFromCue(d, n, binary)
	if err := (additive.Family{Activation: f.Activation}).ExpandCoupled(spec, evaluate, n, drive); err != nil {
		return err
	}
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
	if i, j, symmetric := additive.Symmetry(w); !symmetric {
		d.Fail("W", "Hopfield's energy needs symmetric weights, but W[%d,%d] is %g and W[%[2]d,%[1]d] is %[4]g; use model: additive for these weights, or make them symmetric as (W + W.T)/2 does",
			i, j, w.Data[i*n+j], w.Data[j*n+i])
	}
	return n
}

// patterns defines X and the overlaps. It returns the number of neurons, which
// is n unless that is 0, and whether the patterns are written in 0 and 1.
func patterns(d family.Draft, n int, phi additive.Facts) (neurons int, binary bool) {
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
	if d.Has("X") {
		d.Fail("X", "this model keeps the name X for its patterns as rows; rename yours")
	}
	binary = isBinary(given)
	d.Default(fmt.Sprintf("X: %s", bipolar(fmt.Sprintf("reshape(patterns, %d, %d)", count, neurons), binary)))
	d.Equations = append(d.Equations, model.Define("overlap", fmt.Sprintf("X @ %s / %d", bipolar("y", phi.Low == 0 && phi.High == 1), neurons)))
	if d.Has("width") {
		if width := d.Value("width").Data; len(width) != 1 || width[0] < 1 || width[0] != float64(int(width[0])) || neurons%int(width[0]) != 0 {
			d.Fail("width", "width must be a whole number that divides the %d values of a pattern into rows", neurons)
		}
	}
	return neurons, binary
}

// isBinary reports whether an array holds both 0 and 1, and nothing else.
func isBinary(a expr.Array) bool {
	return slices.Contains(a.Data, 0) && slices.Contains(a.Data, 1) && !slices.ContainsFunc(a.Data, func(x float64) bool { return x != 0 && x != 1 })
}

// bipolar returns an expression in the range -1 to 1, for one that may be in the range 0 to 1.
func bipolar(text string, unipolar bool) string {
	if unipolar {
		return "(2*" + text + " - 1)"
	}
	return text
}

// store returns the expression for W @ y.
func (f Family) store(d family.Draft, n int) string {
	switch cmp.Or(f.Storage, Hebb) {
	case Hebb:
		if x := d.Value("X"); !slices.ContainsFunc(x.Data, func(x float64) bool { return x*x != 1 }) {
			return fmt.Sprintf("((X @ y) @ X - %d*y) / %d", x.Shape[0], n)
		}
		return fmt.Sprintf("(X @ y) @ X / %d - sum(X^2, axis=0)/%[1]d * y", n)
	case Projection:
		d.Default("X_dual: pinv(X).T")
		return "(X @ y) @ X_dual"
	}
	panic(expr.Errorf(d.Pos, "unknown storage %q; known are %v", f.Storage, Storages))
}

// startFromCue starts v at the cue, unless v has an initial value of its own. Either may be a picture.
func startFromCue(d family.Draft, n int, binary bool) {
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
	d.Start("v: " + bipolar("reshape(cue, -1)", binary && constant && slices.Min(cue.Data) >= 0))
}
