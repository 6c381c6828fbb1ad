package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/internal/fixture/cases"
)

type foundAttractor struct {
	Kind, Name       string
	State            map[string]any
	Fraction, Period float64
	Floquet          [][2]float64
}

func attractorsOf(o outcome) []foundAttractor {
	var got struct{ Attractors []foundAttractor }
	o.exits(0).decode(&got)
	return got.Attractors
}

func checkAttractors(t *testing.T, c cases.Case) {
	if want := c.Expect; want.Period != 0 && !want.EnergyConserved {
		got := attractorsOf(onCase(t, c, "attractors --from-initial"))
		if len(got) != 1 || got[0].Kind != "limit cycle" || !c.Tolerance["period"].Near(got[0].Period, want.Period) ||
			want.Floquet != nil && !c.Tolerance["floquet"].Near(got[0].Floquet[1][0], want.Floquet[1][0]) {
			t.Errorf("the attractors are %+v, want the period %v and the multipliers %v", got, want.Period, want.Floquet)
		}
	}
	if c.Expect.BasinFractions == nil {
		return
	}
	var got, want []float64
	for _, a := range attractorsOf(onCase(t, c, "attractors --grid 100")) {
		got = append(got, a.Fraction)
	}
	for _, basin := range c.Expect.BasinFractions {
		want = append(want, basin.Fraction)
	}
	if !slices.EqualFunc(got, want, c.Tolerance["basin_fractions"].Near) {
		t.Errorf("the fractions are %v, want %v", got, want)
	}
}

func checkBifurcations(t *testing.T, c cases.Case) {
	sweep, want := c.Expect.Sweep, c.Expect.Bifurcations
	if want == nil {
		return
	}
	var got struct {
		Points []struct {
			Type  string
			Value float64
		}
	}
	onCase(t, c, fmt.Sprintf("bifurcations --vary %s=%v:%v", sweep.Parameter, sweep.From, sweep.To)).exits(0).decode(&got)
	for i, p := range got.Points {
		if len(got.Points) != len(want) || p.Type != want[i].Type || !c.Tolerance["bifurcations"].Near(p.Value, want[i].Value) {
			t.Fatalf("the points are %v, want %v", got.Points, want)
		}
	}
	if len(got.Points) == 0 {
		t.Error("there are no points")
	}
}

const (
	spiralModel = "parameters: {p: 1, k: [1, 2]}\nequations: {dx/dt: p*x - y - x^3, dy/dt: x}\nregion: {x: [-3, 3], y: [-3, 3]}\ninitial: {x: 1}"
	coilModel   = "equations: {dx/dt: x - y - x^3, dy/dt: x, dz/dt: x - z, r: x^2 + y^2}\ninitial: {x: 1, z: 0.5}\nregion: {x: [-3, 3], y: [-3, 3], z: [-3, 3]}"
)

func TestPicturesSayWhatTheyShow(t *testing.T) {
	for _, c := range []struct{ model, command, picture, words string }{
		{spiralModel, "phase", "phase", "stable cycle"},
		{"equations: {dx/dt: 1/x - x}", "phase", "phase", "phase line"},
		{"equations: {dx/dt: -x, dy/dt: 0}", "phase", "phase", "dy/dt = 0 everywhere"},
		{"equations: {dx/dt: sin(t) - x, dy/dt: 1}\nnoise: {x: 1}", "phase", "phase", "without noise"},
		{"equations: {dx/dt: y, dy/dt: sin(t) - x - y}", "phase --project", "phase", "whole periods of the drive"},
		{"equations: {dx/dt: '-delay(y, 0.1) - x', dy/dt: x - y}", "phase", "phase", "a projection"},
		{"equations: {dx/dt: 2 - x, dy/dt: -y}\nevents: [{when: x > 1, set: {x: 0}}]", "phase", "phase", "beyond the threshold"},
		{coilModel, "phase", "phase", "a 3-D view"},
		{coilModel, "phase --axes y,x", "phase", "a slice at z = 0.5"},
		{coilModel, "phase --axes r,z", "phase", "a projection"},
		{coilModel, "phase --axes pca", "phase", "principal components"},
		{coilModel, "attractors --axes x,z --grid 8", "basins", "limit cycle: 100%"},
		{coilModel, "attractors --starts 20", "fractions", "limit cycle"},
		{coilModel, "attractors --from-initial --section x=0", "section", "Poincaré section"},
		{"equations: {dx/dt: x^3 - x}", "attractors", "basins", "diverged"},
		{spiralModel, "bifurcations --vary p=-1:1", "bifurcations", "supercritical Hopf"},
		{"parameters: {p: 1}\nequations: {dx/dt: 1 + p^2}", "bifurcations --vary p=0:1", "bifurcations", "no equilibrium"},
	} {
		t.Run(c.command+" "+c.words, func(t *testing.T) {
			t.Parallel()
			o := onModel(t, c.model, c.command+" --format svg").exits(0)
			svg, err := os.ReadFile(filepath.Join(o.folder, c.picture+".svg"))
			if err != nil || !strings.Contains(string(svg), c.words) {
				t.Errorf("no %q in the picture (%v)", c.words, err)
			}
		})
	}
}

func TestBasinTableHasItsFirstRowAtTheBottom(t *testing.T) {
	o := onModel(t, "equations: {dx/dt: -x, dy/dt: y - y^3}\nregion: {x: [-1, 1], y: [-1, 3]}", "attractors --grid 4 --no-plots").exits(0)
	labels, err := data.Load(filepath.Join(o.folder, "basins.csv"))
	if err != nil || !slices.Equal(labels.Data, append(make([]float64, 4), slices.Repeat([]float64{1}, 12)...)) {
		t.Errorf("the labels are %v (%v)", labels.Data, err)
	}
}

func TestHopfieldAttractorsAreNamed(t *testing.T) {
	const text = "model: hopfield\nparameters: {gain: 20, patterns: [[1,1,1,1,-1,-1,-1,-1], [1,1,-1,-1,1,1,-1,-1], [1,-1,1,-1,1,-1,1,-1]]}\noptions: {storage: projection}"
	// Three orthogonal patterns have their reverses, and the eight mixtures of all three.
	var names []string
	total := 0.0
	for _, a := range attractorsOf(onModel(t, text, "attractors --starts 2000 --json --no-plots")) {
		names, total = append(names, a.Name), total+a.Fraction
	}
	want := []string{"pattern 0", "pattern 1", "pattern 2", "reverse of 0", "reverse of 1", "reverse of 2"}
	if len(names) != 14 || !slices.Equal(names[:6], want) || !slices.Contains(names, "mixture +0 -1 +2") || math.Abs(total-1) > 1e-9 {
		t.Errorf("the names are %q, with a share of %g", names, total)
	}
}

func TestPhaseCommandsExplainBadInput(t *testing.T) {
	for command, words := range map[string]string{
		"phase --axes x":                      "two or three",
		"phase --axes x,x":                    "two different",
		"phase --axes x,yy":                   "yy",
		"phase --axes x,k":                    "one number",
		"phase --region z=0:1":                "not a state",
		"phase --region x=1:1":                "two different",
		"phase --window 0:1":                  "a range for each",
		"attractors --grid 1e6":               "cells",
		"attractors --section x":              "an equation",
		"bifurcations":                        "NAME=FROM:TO",
		"bifurcations --vary q=0:1":           "neither a parameter",
		"bifurcations --vary k=0:1":           "one number",
		"bifurcations --vary x=0:1":           "the rates depend on",
		"bifurcations --vary p=0:1 --show zz": "zz",
	} {
		onModel(t, spiralModel, command).exits(2, words)
	}
	onModel(t, "equations: {dx/dt: t - x}", "attractors").exits(2, "depend on t")
}
