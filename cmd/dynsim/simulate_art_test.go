package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

type artResults struct {
	Categories, Resets []int
	Committed          int
	Agrees             bool
	Test               struct {
		Categories  []int
		Predictions []float64
		Accuracy    float64
	}
}

func (o outcome) art() artResults {
	o.t.Helper()
	var got struct{ Results artResults }
	o.exits(0).decode(&got)
	return got.Results
}

func onARTExample(t *testing.T, name string, flags ...string) outcome {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "examples", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return onModel(t, string(text), "simulate --json --no-plots --every 1e6", flags...)
}

func TestARTExamples(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, set  string
		categories int
	}{{"art-letters", "vigilance=0.6", 3}, {"art-letters", "vigilance=0.95", 8}, {"art-order", "reversed=0", 3}, {"art-order", "reversed=1", 4}} {
		if r := onARTExample(t, c.name, "--set", c.set).art(); r.Committed != c.categories || !r.Agrees {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
	if r := onARTExample(t, "art-complement").art(); r.Committed != 3 || !slices.Equal(r.Categories[:60], r.Categories[120:]) {
		t.Errorf("complement coding did not settle in one epoch: %+v", r)
	}
	if r := onARTExample(t, "artmap-circle").art(); r.Test.Accuracy < 0.85 || !r.Agrees {
		t.Errorf("the circle: accuracy %g, agreement %v", r.Test.Accuracy, r.Agrees)
	}
}

func TestShuntingExamples(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, state string
		flags       []string
		want        []float64
	}{
		{"shunting", "u", []string{"--time=0.01"}, []float64{0.121296167, 0.485184666}},
		{"shunting", "u", []string{"--time=0.01", "--set=p=[10,40]"}, []float64{0.194882991, 0.779531963}},
		{"shunting-parts", "unit", []string{"--time=0.5"}, []float64{0.791844110}},
		{"shunting-parts", "alone", []string{"--time=0.05"}, []float64{-0.129478307}},
		{"shunting-parts", "both", []string{"--time=0.05"}, []float64{0.108083090}},
		{"shunting-parts", "layer2", []string{"--time=0.05"}, []float64{-0.114170541, 0.488175892}},
		{"shunting-parts", "layer2", nil, []float64{-0.792135399, 0.901201859}},
		{"shunting-parts", "orienting", []string{"--time=0.01"}, []float64{0.121296167}},
		{"shunting-parts", "instar", nil, []float64{0.633475288, 0.633475288, 0}},
	} {
		var result struct{ Final map[string]any }
		onARTExample(t, c.name, c.flags...).exits(0).decode(&result)
		values, isList := result.Final[c.state].([]any)
		if !isList {
			values = []any{result.Final[c.state]}
		}
		if !slices.EqualFunc(values, c.want, func(got any, want float64) bool { return math.Abs(got.(float64)-want) < 1e-8 }) {
			t.Errorf("%+v: got %v", c, values)
		}
	}
}

func TestARTTablesLoadAgain(t *testing.T) {
	t.Parallel()
	for _, algorithm := range []string{"ode", "discrete"} {
		head := "model: artmap\noptions: {coding: complement, scaling: minmax, algorithm: " + algorithm + "}\nparameters:\n"
		first := onModel(t, head+"  patterns: [[1, 50], [9, 20], [2, 45], [8, 10]]\n  labels: [7, -3, 7, -3]\n", "simulate").exits(0)
		first.contains(first.file("categories.csv"), []string{"epoch,pattern,category,resets\n0,0,0,0\n0,1,1,0\n0,2,0,0\n0,3,1,0\n"})
		first.file("templates.png")
		first.file("boxes.png")
		head += fmt.Sprintf("  templates: load('%s/templates.csv')\n  range: load('%[1]s/range.csv')\n  test: [[8.5, 15], [1, 48], [1, 10]]\n", filepath.ToSlash(first.folder))
		more := onModel(t, head+"  patterns: [[1, 10]]\n  labels: [5]\n", "simulate --json --no-plots").art()
		if !floats.Equal(more.Test.Predictions, []float64{-3, 7, 5}) {
			t.Errorf("%s: after learning more, got %+v", algorithm, more)
		}
		if only := onModel(t, head+"  vigilance: 0.8\n", "simulate --json --no-plots").art(); !slices.Equal(only.Test.Categories, []int{1, 0, -1}) {
			t.Errorf("%s: without learning, got %+v", algorithm, only)
		}
	}
}

func TestASweepGivesARTTheNodesThatEachVigilanceNeeds(t *testing.T) {
	const text = "model: art\nparameters: {patterns: [[1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [1, 1, 0, 0, 1]], vigilance: 0.4}\n"
	o := onModel(t, text, "sweep --vary vigilance=0.4,1,0.3 --measure final:committed --no-states --no-plots").exits(0)
	o.contains(o.file("sweep.csv"), []string{"\n0.4,1,", "\n1,3,", "\n0.3,1,"})
}

func TestARTGoesOnAfterAPatternWithoutACategory(t *testing.T) {
	o := onModel(t, "model: art\nparameters: {patterns: [[0, 1], [0, 0], [1, 0], [0, 1]], nodes: 1}\n", "simulate")
	o.exits(0, "pattern 1 got category -1: a pattern of zeros", "pattern 2 got category -1: every node was reset")
	o.prints("Categories: 0 -1 -1 0", "The discrete algorithm agrees").file("search.png")
}

func TestARTRefusesBadInput(t *testing.T) {
	for parameters, says := range map[string]string{
		"patterns: [[0, 1], [1.5, 0]]":               "patterns[1,0] is 1.5",
		"patterns: [[0, 1], [1]]":                    "make them alike",
		"patterns: [[0, 1]], vigilance: -0.1":        "must be in [0, 1]",
		"patterns: [[0, 1]], epochs: 1.5":            "whole number",
		"patterns: [[0, 1]], vigilanze: 0.5":         `did you mean "vigilance"`,
		"patterns: [[0, 1]], labels: [1]":            "model: artmap",
		"patterns: [[0, 1]], test: [[0, 1, 1]]":      "the same features",
		"patterns: [[0, 1]], templates: [[0, 1, 1]]": "a row needs 2 values",
		"vigilance: 0.5":                             "needs the parameter patterns",
	} {
		onModel(t, "model: art\nparameters: {"+parameters+"}\n", "simulate").exits(2, "model.yaml:", says)
	}
}
