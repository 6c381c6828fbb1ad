package examples_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/ode"
)

func TestAMemoryOscillatesAboveItsCriticalDelay(t *testing.T) {
	const gain, inhibition = 1.5, 4
	output := 1.0
	for range 200 {
		output = math.Tanh(gain * output)
	}
	a := inhibition * gain * (1 - output*output)
	critical := math.Acos(-1/a) / math.Sqrt(a*a-1)
	sys := must(must(modelfile.Read("delayed-memory.yaml")).Spec.Build()).During(0, 4000)
	for _, factor := range []float64{0.98, 1.02} {
		run := must(ode.Collect(t.Context(), must(sys.With(model.Define("delays", factor*critical))), &ode.Options{Every: 0.1}))
		late := run.Column(0)[len(run.Times)-100:]
		swing, wrong := floats.Max(late)-floats.Min(late), hopfield.MemoryOf(sys).Match(run.Final).Wrong
		if factor < 1 && (swing > 1e-4 || wrong > 0) || factor > 1 && swing < 0.1 {
			t.Errorf("at %g of the critical delay, v[0] swings by %.2g and %d neurons are wrong", factor, swing, wrong)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
