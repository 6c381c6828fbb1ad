package main

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/data"
)

// inFolderWith moves to a new folder that holds these files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

const xorNetwork = "model: feedforward\nparameters:\n  table: load(\"xor.csv\")\n  inputs: table[:, :2]\n  targets: table[:, 2]\n  hidden: 4\ntime: 200\n"

func TestTrainedWeightsServeNewRowsAndOtherModels(t *testing.T) {
	inFolderWith(t, map[string]string{
		"xor.csv": "a,b,class\n0,0,3\n0,1,5\n1,0,5\n1,1,3\n", "new.csv": "a,b\n0.9,0.1\n1,1\n", "gap.csv": "a,b\n0,1\n1,\n", "xor.yaml": xorNetwork,
		"resume.yaml": xorNetwork + "initial:\n  W1: load(\"out/xor/weights/W1.npy\")\n",
		"user.yaml": `parameters:
  W1: load("out/xor/weights/W1.npy")
  b1: load("out/xor/weights/b1.npy")
  W2: load("out/xor/weights/W2.npy")
  b2: load("out/xor/weights/b2.npy")
equations:
  dy/dt: (W2 @ tanh(W1 @ [0.9, 0.1] + b1) + b2)[0]
time: 1`,
	})
	dynsim(t, "predict", "xor.yaml", "--rows", "new.csv").exits(2, "simulate first")
	dynsim(t, "simulate", "xor.yaml", "--no-plots").exits(0).prints("100% in the right class", "it never rose")
	var got struct {
		Outputs [][]float64
		Classes []float64
	}
	var user struct{ Final struct{ Y float64 } }
	dynsim(t, "predict", "xor.yaml", "--rows", "new.csv", "--json").exits(0).decode(&got)
	dynsim(t, "simulate", "user.yaml", "--no-plots", "--json").exits(0).decode(&user)
	written, err := data.Load("out/xor/predictions.csv")
	if err != nil || !slices.Equal(got.Classes, []float64{5, 3}) || math.Abs(user.Final.Y-got.Outputs[0][0]) > 1e-12 || !slices.Equal(written.Row(1).Data, []float64{got.Outputs[1][0], 3}) {
		t.Errorf("got %+v and %v, %v", got, written, err)
	}
	dynsim(t, "predict", "xor.yaml").exits(2, "--rows")
	dynsim(t, "predict", "xor.yaml", "--rows", "xor.csv").exits(2, "xor.csv", "2 values")
	dynsim(t, "predict", "xor.yaml", "--rows", "gap.csv").exits(2, "gap.csv:3")
	dynsim(t, "predict", "xor.yaml", "--rows", "new.csv", "--set", "hidden=3").exits(2, "hidden: [4]", "has [3]")
	dynsim(t, "predict", "user.yaml", "--rows", "new.csv").exits(2, "feedforward")
	dynsim(t, "simulate", "xor.yaml", "--set", `targets=load("new.csv")`).exits(2, "xor.csv", "new.csv", "row 3")
	dynsim(t, "simulate", "resume.yaml", "--out", "out/xor").exits(2, "W1.npy", "input")
}

func TestPredictRefusesWeightsOfOtherOptions(t *testing.T) {
	inFolderWith(t, map[string]string{
		"xor.csv": "0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "new.csv": "a,b\n1,0\n", "percent.csv": "a,b\n1,0\n0,100\n", "xor.yaml": xorNetwork,
		"relu.yaml": xorNetwork + "options: {activation: relu}", "hinge.yaml": xorNetwork + "options: {loss: hinge}",
		"momentum.yaml": xorNetwork + "options: {activation: tanh, rule: momentum}", "art.yaml": "model: art\nparameters: {patterns: eye(2)}",
	})
	dynsim(t, "simulate", "xor.yaml", "--no-plots").exits(0)
	predict := func(file, rows string, flags ...string) outcome {
		return dynsim(t, append([]string{"predict", file, "--rows", rows, "--weights", "out/xor/weights"}, flags...)...)
	}
	predict("relu.yaml", "new.csv").exits(2, "network.json", "activation: tanh", "has relu")
	predict("hinge.yaml", "new.csv").exits(2, "loss: squared")
	predict("momentum.yaml", "new.csv").exits(0).prints("class = [1]")
	predict("xor.yaml", "percent.csv").exits(0, "input 2 of row 2 is 100")
	predict("art.yaml", "new.csv").exits(2, "simulate first")
	if err := os.Remove("out/xor/weights/network.json"); err != nil {
		t.Fatal(err)
	}
	predict("xor.yaml", "new.csv").exits(0).prints("class = [1]")
	predict("xor.yaml", "new.csv", "--set", "hidden=3").exits(2, "W1.npy", "(4, 2)")
}

func TestEachKindOfNetworkGetsItsPicture(t *testing.T) {
	const supervised = "model: feedforward\ntime: 1\nparameters:\n  validation: 0.3\n  "
	for text, words := range map[string][]string{
		supervised + "inputs: normal(9, 2)\n  targets: inputs[:, 0] > 0":          {"fit", "class 1"},
		supervised + "inputs: normal(9, 3)\n  targets: eye(3)[mod(arange(9), 3)]": {"fit", "true class"},
		supervised + "inputs: normal(9, 3)\n  targets: normal(9, 2)":              {"fit", "target"},
		supervised + "inputs: normal(9)\n  targets: normal(9)":                    {"fit", "network"},
		supervised + "series: sin(arange(20))":                                    {"fit", "truth"},
		"model: boltzmann\ntime: 1\nparameters: {patterns: [[1, 0], [1, 1]]}":     {"fit", ">11<"},
		"model: competitive\nparameters: {inputs: normal(9), units: 2}":           {"units", "t = 40"},
		"model: kohonen\nparameters:\n  inputs: normal(9, 3)\n  grid: [2, 2]":     {"units", "component 1"},
	} {
		o := onModel(t, text, "simulate --format svg").exits(0)
		o.contains(o.file(words[0]+".svg"), words[1:]).contains(o.file("loss.svg"), []string{"loss"})
	}
}

func TestPlotsOfAModelFile(t *testing.T) {
	const base = "equations:\n  J(w): sum(w^2) - 1\n  dw/dt: -w\ninitial: {w: [1, 2]}\ntime: 1\nplots:\n  "
	const plots = "bowl:\n    axes: [left, right]\n    paths: {descent: w}\n    lines: {edge: [w, -w]}\n    points: {last: w}\n    contours: J\n    boundary: J\n  square:\n    images: {both: 'outer(w, w)'}\n"
	rewritten := onModel(t, base+plots, "show --yaml").exits(0).stdout
	o := onModel(t, rewritten, "simulate --format svg").exits(0)
	o.contains(o.file("plot-bowl.svg"), []string{"left", "descent", "edge", "last", "contours of J", "J &gt; 0"}).contains(o.file("plot-square.svg"), []string{"both"})
	for plot, words := range map[string]string{
		"a/b: {points: {p: w}}": "names a file", "p: {}": "needs paths", "p: {points: {p: t}}": "pair", "p: {points: {p: v}}": "model.yaml:7:19",
		"p: {images: {p: w}}": "matrix", "p: {points: {p: w}, contours: w}": "function", "p: {axes: x}": "two labels", "p: {line: {p: w}}": "lines",
	} {
		onModel(t, base+plot, "simulate").exits(2, words)
	}
}

func TestClassNamesGoFromTrainingToPredictions(t *testing.T) {
	inFolderWith(t, map[string]string{
		"last.csv":  "Flowers\nlength;width;species\n1,4;0,2;setosa\n4,5;1,4;versicolor\n6;2,3;virginica\n1,5;0,3;setosa\n4,2;1,2;versicolor\n",
		"first.csv": "species,length,width\nsetosa,1.4,0.2\nversicolor,4.5,1.4\nvirginica,6,2.3\nsetosa,1.5,0.3\nversicolor,4.2,1.2\n",
		"new.csv":   "Width,length,note\n1.3,4.4,wet\n0.25,1.45,dry\n", "other.csv": "a,b\n1,2\n",
		"art.yaml":  "model: artmap\noptions: {coding: complement, scaling: minmax}\ntable: last.csv",
		"net.yaml":  "model: feedforward\ntable: {file: first.csv, target: species}\nparameters: {hidden: 3}\ntime: 100",
		"open.yaml": "model: rbf\ntable: first.csv",
	})
	for _, file := range []string{"art.yaml", "net.yaml"} {
		dynsim(t, "predict", file, "--rows", "new.csv").exits(2, "simulate first")
		dynsim(t, "simulate", file, "--no-plots").exits(0)
		dynsim(t, "predict", file, "--rows", "new.csv", "--json").exits(0).claims(`r["classes"] == ["versicolor", "setosa"]`)
		dynsim(t, "predict", file, "--rows", "other.csv").exits(2, `no column "length"`)
	}
	dynsim(t, "simulate", "open.yaml").exits(2, "first.csv:2:1", "name it as the target")
}

func TestPredictKeepsAFileOfWhichItReadsAColumn(t *testing.T) {
	const rows = "x,note\n0.25,1\n0.75,2\n"
	inFolderWith(t, map[string]string{
		"line.yaml": "model: feedforward\nparameters: {inputs: [0, 1], targets: [1, 3]}\ntime: 1\n", "predictions.csv": rows,
	})
	dynsim(t, "simulate", "line.yaml", "--out", ".", "--no-plots").exits(0)
	refused := dynsim(t, "predict", "line.yaml", "--out", ".", "--rows", "predictions.csv::x").exits(2, "predictions.csv", "input")
	if kept := refused.file("predictions.csv"); kept != rows {
		t.Errorf("the file now holds %q", kept)
	}
}
