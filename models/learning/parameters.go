package learning

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// mostUnits limits every count among the parameters.
const mostUnits = 1_000_000

// source names a parameter for a message, with the file that it comes from.
func source(d family.Draft, name string) string {
	loadedFile, word := regexp.MustCompile(`load\(\s*["']([^"']*)`), regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	for names, i := []string{name}, 0; i < len(names); i++ {
		def := model.Find(d.Parameters, names[i])
		if def == nil {
			continue
		}
		if file := loadedFile.FindStringSubmatch(def.Value.Text); file != nil {
			return fmt.Sprintf("%s (%s)", name, file[1])
		}
		for _, next := range word.FindAllString(def.Value.Text, -1) {
			if !slices.Contains(names, next) {
				names = append(names, next)
			}
		}
	}
	return name
}

// positiveNumbers refuses any of these parameters that is not one number above 0. They may change in time.
func positiveNumbers(d family.Draft, names ...string) {
	d.Positive(names...)
	for _, name := range names {
		if d.Has(name) && d.Size(name) != 1 {
			d.Fail(name, "%s must be one number", name)
		}
	}
}

// counts reads a parameter that is a whole number or a list of them.
func counts(d family.Draft, name string, least int) (all []int) {
	value := d.Value(name)
	for _, x := range value.Data {
		if x != math.Trunc(x) || x < float64(least) || x > mostUnits || len(value.Shape) > 1 {
			d.Fail(name, "%s takes whole numbers from %d to a million, not %g", name, least, x)
		}
		all = append(all, int(x))
	}
	return all
}

// alike reports whether two shapes differ only in axes of length 1, which a text file does not keep.
func alike(a, b expr.Shape) bool { return a.Squeezed().Equal(b.Squeezed()) }

// start gives a state its shape, and an initial value unless the user gave one.
func start(d family.Draft, state, value string, shape ...int) {
	if d.Has(state) {
		d.Fail(state, "%s is learned, so it is a state; move it under initial to choose its start", state)
	}
	if model.Find(d.Initial, state) == nil {
		d.Start(state + ": " + value)
		return
	}
	if given, known := d.InitialValue(state); known && !given.Shape.Equal(shape) && alike(given.Shape, shape) {
		model.Find(d.Initial, state).Value = model.Of(expr.Array{Shape: shape, Data: given.Data})
	}
	d.Shape(state, shape...)
}
