package main

import (
	"context"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/examples"
)

// table returns the records of a CSV file in the output folder, header first.
func (o outcome) table(name string) [][]string {
	o.t.Helper()
	records, err := csv.NewReader(strings.NewReader(o.file(name))).ReadAll()
	if err != nil {
		o.t.Fatal(err)
	}
	return records
}

// leaves requires the output folder to hold just these files, in the order of their names.
func (o outcome) leaves(names ...string) outcome {
	o.t.Helper()
	entries, _ := os.ReadDir(o.folder)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".results" })
	if !slices.EqualFunc(entries, names, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		o.t.Errorf("the folder holds %v, want %v", entries, names)
	}
	return o
}

func parsed(text string) float64 {
	x, _ := strconv.ParseFloat(text, 64)
	return x
}

func TestEveryExampleRunsWithoutWarnings(t *testing.T) {
	for _, example := range examples.All() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			var got struct{ Warnings []string }
			onModel(t, example.Text, "simulate --json --no-plots").exits(0).decode(&got)
			if len(got.Warnings) > 0 || !strings.HasPrefix(example.Text, "# ") || len(example.Summary) < 20 {
				t.Errorf("summary %q, warnings %q", example.Summary, got.Warnings)
			}
		})
	}
}

func TestTheHopfieldExampleRecallsItsPicture(t *testing.T) {
	folder := t.TempDir()
	o := dynsim(t, "simulate", "../../examples/hopfield.yaml", "--out", folder).exits(0).prints("pattern 2, with every neuron right", "it never rose")
	o.folder = folder
	o.leaves("energy.png", "overlaps.png", "patterns.png", "phase.png", "recall.csv", "recall.png", "timeseries.png", "trajectory.csv")
	mended := slices.DeleteFunc(o.table("recall.csv")[1:], func(row []string) bool { return row[0] == row[1] })
	if len(mended) < 25 {
		t.Errorf("only %d pixels of the cue were wrong", len(mended))
	}
	dynsim(t, "simulate", "../../examples/hopfield.yaml", "--out", folder, "--no-plots", "--set", "gain=0.5").exits(0, "gain well above 1")
}

func TestRowsAndColumns(t *testing.T) {
	rows := onModel(t, decay, "simulate --every 0.3 --format svg").exits(0).leaves("phase.svg", "timeseries.svg", "trajectory.csv").table("trajectory.csv")
	for i, at := range []float64{0, 0.3, 0.6, 0.9, 1} {
		if row := rows[i+1]; math.Abs(parsed(row[0])-at) > 1e-15 || math.Abs(parsed(row[1])-math.Exp(-at/2)) > 1e-8 {
			t.Errorf("row %d is %v", i, row)
		}
	}
	for flags, want := range map[string]int{"": 2001, "--dt 0.1": 11, "--dt 1e-5": 10_001, "--dt 5e-5 --every 0": 20_001} {
		if got := len(onModel(t, decay, "simulate --no-plots "+flags).exits(0).table("trajectory.csv")) - 1; got != want {
			t.Errorf("%q: %d rows, want %d", flags, got, want)
		}
	}
	rows = onModel(t, decay, "simulate --columns t,max(x,2),tau*x").exits(0).table("trajectory.csv")
	if got := slices.Concat(rows[:2]...); !slices.Equal(got, []string{"t", "max(x,2)", "tau*x", "0", "2", "2"}) {
		t.Errorf("got %q", got)
	}
	onModel(t, decay, "simulate --columns z").exits(2, "--columns").leaves()
	onModel(t, decay, "simulate --every -1").exits(2, "positive").leaves()
	onModel(t, "equations:\n  dx/dt: 1\n", "simulate").exits(2, "--time")
}

func TestAWideStateIsSavedAtTheEndOnly(t *testing.T) {
	o := onModel(t, "equations:\n  dW/dt: 2\n  dv/dt: 1\ninitial:\n  W: zeros(101, 100)\ntime: 1\n", "simulate --no-plots --method euler --dt 0.5").exits(0)
	final, err := data.Load(filepath.Join(o.folder, "final-W.npy"))
	if got := slices.Concat(o.table("trajectory.csv")[:3]...); err != nil || !slices.Equal(got, []string{"t", "v", "0", "0", "0.5", "0.5"}) || final.Shape[0] != 101 || final.Data[77] != 2 {
		t.Errorf("%q, %v, %v", got, final.Shape, err)
	}
}

func TestEventsOfAPopulation(t *testing.T) {
	const text = "equations:\n  dv/dt: [1, 0.4]\ninitial: {v: [0, 0]}\nevents:\n  - {name: spike, when: v > 1, set: {v: 0}}\ntime: 2.7\n"
	o := onModel(t, text, "simulate").exits(0).prints("3 spike").leaves("events.csv", "phase.png", "raster.png", "timeseries.png", "trajectory.csv")
	if last := o.table("events.csv")[3]; math.Abs(parsed(last[0])-2.5) > 1e-9 || last[1] != "1" || last[2] != "spike" {
		t.Errorf("the last event is %q", last)
	}
}

func TestEnergyIsJudgedBetweenTheRows(t *testing.T) {
	const text = "equations:\n  dx/dt: -x + 5*pulse(0.5, 0.02)\ninitial: {x: 1}\nenergy: x^2\ntime: 10\n"
	onModel(t, text, "simulate --dt 0.01 --every 5 --no-plots").exits(0, "rises at t = 0.5")
	onModel(t, decay+"energy: x^2\n", "simulate --method euler --dt 5 --time 20").exits(0, "the step is too large")
}

func TestAFailedRunKeepsItsRowsAsPartial(t *testing.T) {
	var got struct {
		Partial bool
		Error   string
	}
	o := onModel(t, "equations:\n  dx/dt: 1 + x^2\ntime: 2\n", "simulate --json").exits(1, "1.57").leaves("phase.png", "timeseries.png", "trajectory.partial.csv")
	if o.decode(&got); !got.Partial || got.Error == "" || len(o.table("trajectory.partial.csv")) < 1500 {
		t.Errorf("got %+v", got)
	}
}

func TestCtrlCKeepsTheRowsAndAnEarlierResult(t *testing.T) {
	t.Chdir(t.TempDir())
	dynsim(t, "example", "fitzhugh-nagumo").exits(0)
	args := []string{"simulate", "fitzhugh-nagumo.yaml", "--out", "out"}
	o := dynsim(t, append(args, "--no-plots")...).exits(0)
	o.folder = "out"
	whole := o.file("trajectory.csv")
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(200*time.Millisecond, cancel).Stop()
	var out strings.Builder
	if status := run(ctx, append(args, "--time", "1e7", "--dt", "0.01"), &out, &out); status != statusInterrupted || !strings.Contains(out.String(), "(partial)") {
		t.Errorf("status %d: %s", status, &out)
	}
	if o.leaves("trajectory.csv", "trajectory.partial.csv").file("trajectory.csv") != whole || len(o.table("trajectory.partial.csv")) < 2 {
		t.Error("rows were lost")
	}
}

func TestAnInputIsNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"trajectory.csv": "1,2\n", "m.yaml": "model: leaky\nparameters:\n  I: load(\"trajectory.csv\")\ntime: 1\n"} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept := dynsim(t, "simulate", "m.yaml", "--out", ".").exits(2, "input").file("trajectory.csv"); kept != "1,2\n" {
		t.Errorf("the input now holds %q", kept)
	}
}

func TestAMethodWithoutItsStepIsPlaced(t *testing.T) {
	const decay = "equations: {dx/dt: -x}\ntime: 1\nsolver:\n  method: euler\n"
	onModel(t, decay, "simulate").exits(2, "model.yaml:4:11", "give dt")
	onModel(t, decay, "simulate --method rk4").exits(2, "--method", "give dt")
	onModel(t, decay, "simulate --dt 0.01 --no-plots").exits(0)
}

func TestATighterRunReplacesTheFirst(t *testing.T) {
	o := onModel(t, "equations: {x': x*(1 - x)*sin(t/11)}\ninitial: {x: 0.5}\ntime: 22*pi", "simulate --no-plots --every 1")
	x := o.exits(0).prints("tightened to 1e-13").leaves("trajectory.csv").column("trajectory.csv", "x")
	if len(x) != 71 || math.Abs(x[70]-0.5) > 1e-3 || o.stderr != "" {
		t.Errorf("%d rows that end at %v, and %q", len(x), x[len(x)-1], o.stderr)
	}
}
