package main

import (
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestASpectrumAndAnAutocorrelation(t *testing.T) {
	const text = "equations: {dx/dt: -4*pi*y, dy/dt: 4*pi*x}\ninitial: {x: 1}\ntime: 60\nplots:\n  rhythm: "
	o := onModel(t, text+"{spectrum: {x: x, square: x^2}, autocorrelation: {x: x}, transient: 2*5}", "simulate --format svg").exits(0)
	o.contains(o.file("plot-rhythm.svg"), []string{"frequency", "square", "lag"})
	frequency := o.column("plot-rhythm-spectrum.csv", "frequency")
	for name, want := range map[string]float64{"x": 2, "square": 4} {
		if got := frequency[floats.MaxIdx(o.column("plot-rhythm-spectrum.csv", name))]; math.Abs(got-want) > frequency[1] {
			t.Errorf("%s peaks at %g, want %g", name, got, want)
		}
	}
	correlation := o.column("plot-rhythm-autocorrelation.csv", "x")
	for i, lag := range o.column("plot-rhythm-autocorrelation.csv", "lag") {
		if want := math.Cos(4 * math.Pi * lag); math.Abs(correlation[i]-want) > 0.01 {
			t.Fatalf("the correlation at %g is %g, want %g", lag, correlation[i], want)
		}
	}
	onModel(t, text+"{spectrum: {x: x}, paths: {p: [x, y]}}", "simulate").exits(2, "rhythm", "alone")
	onModel(t, text+"{spectrum: {x: x}, transient: 60}", "simulate").exits(2, "transient")
}

func TestLabelsHeadColumnsAndAxes(t *testing.T) {
	const text = "parameters: {I: 1}\nequations: {dv/dt: I + 0*v}\ninitial: {v: [0, 1]}\ntime: 1\nlabels: {v: potential (mV), I: input (nA)}\n"
	o := onModel(t, text, "sweep --format svg --vary I=1,2 --repeats 2 --measure max:v[0] --measure mean:v[1]>=0", "--label", "mean:v[1]>=0=share").exits(0)
	o.contains(o.file("sweep.csv"), []string{"input (nA),repeat,potential[0] (mV),potential[1] (mV),max:potential[0] (mV),share,t,status\n"})
	o.contains(o.file("sweep-means.csv"), []string{"share,se:share,n:mean:v[1]>=0\n"})
	o.contains(o.file("sweep.svg"), []string{"input (nA)", "max:potential[0] (mV)", "share", "s.e."})

	next := onModel(t, text, "sweep --no-plots --starts "+filepath.Join(o.folder, "sweep.csv")).exits(0)
	if got := next.column("sweep.csv", "potential[1] (mV)"); !floats.EqualApprox(got, []float64{3, 3, 4, 4}, 1e-9) {
		t.Errorf("from the ends of the first sweep, the second ends at %v", got)
	}
	onModel(t, text, "sweep --label v").exits(2, "NAME=TEXT")
}
