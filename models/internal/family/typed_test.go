package family_test

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/models/cohengrossberg"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/models/learning"
)

func TestErrorsOfTypedConstructorsNameTheirFields(t *testing.T) {
	w := mat.NewDense(2, 2, []float64{0, 1, 2, 0})
	lesson := func(l learning.Lesson) func() (*model.System, error) {
		return func() (*model.System, error) { return learning.Feedforward{}.Build(l) }
	}
	for want, build := range map[string]func() (*model.System, error){
		"use additive.Network":           hopfield.Network{W: w}.Build,
		"needs the field Patterns":       hopfield.Network{Patterns: &mat.Dense{}}.Build,
		"hopfield.Network: Gain is -1":   hopfield.Network{W: mat.NewDense(1, 1, nil), Gain: -1}.Build,
		"TauY must be one number":        additive.Network{W: w, TauY: []float64{1, 2, 3}}.Build,
		"add the field W":                additive.Network{}.Build,
		`field Form cannot be "x"`:       additive.Network{W: w, Family: additive.Family{Form: "x"}}.Build,
		`the field Scaling: "minmax"`:    art.Network{Patterns: w}.Build,
		"Table needs Inputs":             art.Network{Table: &data.Examples{}}.Build,
		"Drive is empty":                 cohengrossberg.Network{C: w}.Build,
		"needs the field Targets":        lesson(learning.Lesson{Inputs: w}),
		"positions among any Classes":    lesson(learning.Lesson{Table: &data.Examples{Inputs: w, Targets: []float64{0, 3}, Classes: []string{"a", "b", "c"}}}),
		"learning.Lesson: Validation is": lesson(learning.Lesson{Inputs: w, Targets: w, Validation: 2}),
	} {
		_, err := build()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "load(") || strings.Contains(err.Error(), "model:") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
