package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
)

// referenceChecks each run the commands that a reference case has values for.
var referenceChecks = []func(*testing.T, cases.Case){
	checkFixedSteps,
	checkFinalState,
	checkEnergyAlongARun,
	checkEquilibria,
	checkDirectMethod,
	checkAttractors,
	checkBifurcations,
}

func TestReferenceCases(t *testing.T) {
	for _, c := range cases.All() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			for _, check := range referenceChecks {
				check(t, c)
			}
		})
	}
}

// onCase runs a command with --json on a reference case's model file, to which keys are added.
func onCase(t *testing.T, c cases.Case, command string, keys ...field) outcome {
	t.Helper()
	var equations object
	for _, e := range c.Equations {
		equations.set("d"+e.State+"/dt", e.Rate)
	}
	file := object{{"parameters", c.Parameters}, {"equations", equations}, {"initial", c.Initial}, {"time", c.End}, {"region", c.Expect.Box}}
	for _, key := range keys {
		file.set(key.key, key.value)
	}
	return onModel(t, string(appendJSON(nil, file)), command+" --json --no-plots")
}

func requireFinal(t *testing.T, o outcome, want cases.State, tolerance cases.Tolerance) {
	t.Helper()
	var got struct{ Final cases.State }
	if o.exits(0).decode(&got); !maps.EqualFunc(got.Final, want, tolerance.Near) {
		t.Errorf("the final state is %v, want %v", got.Final, want)
	}
}

func checkFixedSteps(t *testing.T, c cases.Case) {
	for _, run := range c.Expect.FixedStep {
		command := fmt.Sprintf("simulate --method %s --dt %v --time %v", run.Scheme, run.Dt, run.Dt*float64(run.Steps))
		requireFinal(t, onCase(t, c, command), run.State, c.Tolerance["fixed_step"])
	}
}

func checkFinalState(t *testing.T, c cases.Case) {
	if c.Expect.Final != nil {
		command := fmt.Sprintf("simulate --rtol %v --atol %v", cmp.Or(c.RTol, 1e-10), cmp.Or(c.ATol, 1e-13))
		requireFinal(t, onCase(t, c, command), c.Expect.Final, c.Tolerance["final"])
	}
}

func checkEnergyAlongARun(t *testing.T, c cases.Case) {
	if c.Expect.EnergyEndpoints == nil {
		return
	}
	var got struct {
		Energy struct {
			Start, End float64
			Decreases  bool
		}
	}
	onCase(t, c, "simulate --dt 0.001", field{"energy", c.Expect.Energy}).exits(0).decode(&got)
	e := got.Energy
	if !slices.EqualFunc([]float64{e.Start, e.End}, c.Expect.EnergyEndpoints, c.Tolerance["energy_endpoints"].Near) || e.Decreases != c.Expect.EnergyDecreases {
		t.Errorf("the energy is %+v, want %v", e, c.Expect.EnergyEndpoints)
	}
}
