package family

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Choice returns the value of an option: the one given, or else the first of the choices.
func Choice[T ~string](d Draft, option string, given T, choices []T) T {
	if given != "" && !slices.Contains(choices, given) {
		d.Fail("", "the option %s cannot be %q; it takes one of %q", option, given, choices)
	}
	return cmp.Or(given, choices[0])
}

// Number returns a parameter that must be one constant number.
func (d Draft) Number(name string) float64 {
	value := d.Value(name).Data
	if len(value) != 1 {
		d.Fail(name, "%s must be one number, but has %d", name, len(value))
	}
	return value[0]
}

// Within is Number for one from low to high.
func (d Draft) Within(name string, low, high float64) float64 {
	value := d.Number(name)
	if value < low || value > high {
		d.Fail(name, "%s is %g; it must be in [%g, %g]", name, value, low, high)
	}
	return value
}

// Whole is Within for a whole number.
func (d Draft) Whole(name string, low, high int) int {
	value := d.Within(name, float64(low), float64(high))
	if value != math.Trunc(value) {
		d.Fail(name, "%s is %g; it must be a whole number", name, value)
	}
	return int(value)
}

// Reserve refuses a parameter of the user's under a name that the family defines.
func (d Draft) Reserve(name string) {
	if d.Has(name) {
		d.Fail(name, "this model keeps the name %s for itself; rename yours", name)
	}
}

// CheckWidth refuses a parameter width that does not make a picture of a pattern with so many values.
func (d Draft) CheckWidth(pattern int) {
	if d.Has("width") && pattern%d.Whole("width", 1, pattern) != 0 {
		d.Fail("width", "width must be a number that divides the %d values of a pattern into rows", pattern)
	}
}

// Positive refuses a value that is not above 0 in any of these parameters.
func (d Draft) Positive(names ...string) {
	for _, name := range names {
		value, _ := d.Constant(name)
		if i := slices.IndexFunc(value.Data, func(x float64) bool { return x <= 0 }); i >= 0 {
			d.Fail(name, "%s is %g; it must be positive", model.Label(name, value.Shape, i), value.Data[i])
		}
	}
}

// PerNeuron refuses any of these parameters that is neither one number nor a list of n.
func (d Draft) PerNeuron(n int, names ...string) {
	for _, name := range names {
		if !d.Has(name) {
			continue
		}
		value, _ := d.Constant(name)
		if size := d.Size(name); size != 1 && size != n || len(value.Shape) > 1 {
			d.Fail(name, "%s must be one number, or a flat list of one for each of the %d neurons, but has %d values", name, n, size)
		}
	}
}

// otherNames leads from what textbooks and libraries call a parameter to its name here.
var otherNames = map[string]string{"rho": "vigilance", "alpha": "beta", "lr": "eta", "learning_rate": "eta", "layers": "hidden", "delay": "delays"}

// RefuseUnused refuses a parameter that nothing mentions and that is not among
// the family's own, since a misspelt one would leave a default in force.
// Call it last.
func (d Draft) RefuseUnused(own ...string) {
	used := map[string]bool{}
	var mention func(v model.Value)
	mention = func(v model.Value) {
		for word := range strings.FieldsFuncSeq(v.Text, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
			used[word] = true
		}
		for _, item := range v.Items {
			mention(item)
		}
	}
	mention(d.Time)
	mention(d.Energy)
	defs := slices.Concat(d.Parameters, d.Equations, d.Initial, d.Region, d.Noise, d.History, d.Angles)
	for _, event := range d.Events {
		mention(event.When)
		defs = append(defs, event.Set...)
	}
	for _, plot := range d.Plots {
		defs = slices.Concat(defs, plot.Paths, plot.Lines, plot.Points, plot.Images, plot.Spectra, plot.Autocorrelations)
		mention(plot.Transient)
	}
	for _, def := range defs {
		mention(def.Value)
	}
	known := slices.Clone(own)
	for _, def := range d.Parameters {
		if used[def.Name] && !slices.Contains(known, def.Name) {
			known = append(known, def.Name)
		}
	}
	for _, def := range d.Parameters {
		if slices.Contains(known, def.Name) {
			continue
		}
		remedy := expr.Suggest(def.Name, known)
		if ours := otherNames[def.Name]; slices.Contains(known, ours) {
			remedy = fmt.Sprintf("did you mean %q?", ours)
		}
		d.Fail(def.Name, "this model has no use for the parameter %.60q; remove or correct it: %s", def.Name, remedy)
	}
}
