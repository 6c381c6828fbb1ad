package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/data"
)

const drift = "parameters: {a: 1, b: 0}\nequations:\n  dx/dt: a + b\ntime: 2\nsolver: {method: euler, dt: 0.5}\n"

func TestSweepWritesATableAPictureAndAManifest(t *testing.T) {
	o := onModel(t, drift, "sweep --vary a=0:1/2:2 --vary b=1,3 --measure max:2*x").exits(0).prints("4 runs (4 ok)")
	const want = "a,b,x,max:2*x,t,status\n0,1,2,4,2,ok\n0,3,6,12,2,ok\n0.5,1,3,6,2,ok\n0.5,3,7,14,2,ok\n"
	if got := o.file("sweep.csv"); got != want {
		t.Errorf("got\n%s", got)
	}
	o.contains(o.file("sweep.json"), []string{`"format": 1`, `"dynsim"`, `"seed": 0`, "dx/dt: a + b", "--vary=b=1,3"})
	o.contains(o.file("sweep.png")[:4], []string{"PNG"})
	if files := o.files(); files != ".sweep.results sweep.csv sweep.json sweep.png" {
		t.Errorf("the folder holds %v", files)
	}
	for _, design := range []string{"", "--vary a=1:100:log --latin 50", "--vary a=1:2 --vary b=1:9:3:log --samples 9", "--repeats 3 --no-states"} {
		o := onModel(t, drift, "sweep --table npy --format svg "+design).exits(0)
		o.contains(o.file("sweep.svg"), []string{"</svg>"}).contains(o.file("sweep.npy"), []string{"NUMPY"})
	}
}

func TestFinalWritesOnlyThatFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("starts.csv", []byte("x\n10\n20\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	o := onModel(t, drift, "sweep --vary a=1,2 --starts starts.csv --final final.npy").exits(0)
	got, err := data.Load("final.npy")
	if others, _ := os.ReadDir(o.folder); err != nil || describe(got) != "[[12], [22], [14], [24]]" || len(others) > 0 {
		t.Errorf("got %v, %v and %v", got, err, others)
	}
	onModel(t, drift, "sweep --vary a=1,2 --final parts.npy --shard 1/2").exits(0)
	onModel(t, drift, "sweep --vary a=1,2 --final parts.npy").exits(0).prints("1 of 2 runs")
	onModel(t, drift, "sweep --starts starts.csv --final starts.csv").exits(2, "input")
}

func TestATableStartsTheNextSweep(t *testing.T) {
	t.Chdir(t.TempDir())
	first := onModel(t, drift, "sweep --no-plots --vary x=0.5,3 --vary a=1,2 --measure final:sqrt(-x)").exits(0).file("sweep.csv")
	resaved := strings.NewReplacer(",", ";", ".", ",").Replace(first)
	for _, table := range []string{first, resaved} {
		if err := os.WriteFile("starts.csv", []byte(table), 0o644); err != nil {
			t.Fatal(err)
		}
		o := onModel(t, drift, "sweep --no-plots --starts starts.csv").exits(0)
		if got := o.file("sweep.csv"); got != "start,x,t,status\n0,4.5,2,ok\n1,6.5,2,ok\n2,7,2,ok\n3,9,2,ok\n" {
			t.Errorf("%s\ngives\n%s", table, got)
		}
	}
}

func TestSweepChecksAFixedStep(t *testing.T) {
	const text = "parameters: {k: 1}\nequations: {x': k*y, y': -k*x}\ninitial: {x: 1}\ntime: 20\nsolver: {dt: 0.1}\n"
	o := onModel(t, text, "sweep --no-plots --vary k=1:9:5").exits(0, "run 4 (k = 9): dt = 0.1 is too large", "would do")
	if n := strings.Count(o.stderr, "warning"); n != 1 {
		t.Errorf("%d warnings in:\n%s", n, o.stderr)
	}
}

// The folder holds two shards that an earlier version wrote. Never write it anew: users have such folders too.
func TestAStoredStudyOfFormat1StillMerges(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	const study = "sweep model.yaml --out . --no-plots --vary I=1.5,2 --vary tau=1:4:log --latin 2 --starts starts.csv --repeats 2 " +
		"--measure count:spike --measure mean:v --transient 1"
	o := dynsim(t, strings.Fields(study)...).exits(0).prints("16 of 16 runs")
	o.folder = "."
	if got := o.file("sweep.csv"); got != o.file("want.csv") {
		t.Errorf("got\n%s", got)
	}
}

func TestRepeatsWarnIfNothingIsRandom(t *testing.T) {
	onModel(t, drift, "sweep --no-plots --repeats 2").exits(0, "all alike")
	if o := onModel(t, drift, "sweep --no-plots --repeats 2 --set x=random(1)").exits(0); o.stderr != "" {
		t.Error(o.stderr)
	}
}

func TestSweepFailsOnlyIfEveryRunDoes(t *testing.T) {
	const text = "equations:\n  dx/dt: x^2\ninitial: {x: 1}\ntime: 2\n"
	onModel(t, text, "sweep --vary x=0,1,2").exits(0, "2 of 3 runs failed", "run 1 (x = 1)").prints("1 ok, 2 blow-up")
	onModel(t, text, "sweep", "--final", filepath.Join(t.TempDir(), "f.csv")).exits(1, "x blows up at t = ")
}

func TestSweepExplainsMisuse(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for flags, words := range map[string]string{
		"--vary a": "NAME=FROM:TO:COUNT", "--vary a=0:1": "--samples", "--vary a=0:1:0.1": "not their step", "--vary a=0,5:1:3": "one number",
		"--vary c=1,2": `"c"`, "--vary a=0:t:3": "plain numbers", "--measure x": "min:EXPR", "--measure max:y": `"y"`, "--table xls": "csv or npy",
		"--shard 4/3": "I/N", "--detach": "need --slurm", "--slurm 2": "sbatch was not found", "--final f.npy --measure exponent": "final",
	} {
		onModel(t, drift, "sweep "+flags).exits(2, words)
	}
}

func TestShardsMayCountFromZeroOrOne(t *testing.T) {
	whole := onModel(t, drift, "sweep --no-plots --vary a=0:1:10").exits(0).file("sweep.csv")
	for _, shards := range []string{"0/3 1/3 2/3", "1/3 2/3 3/3"} {
		folder := t.TempDir()
		for shard := range strings.FieldsSeq(shards) {
			onModel(t, drift, "sweep --vary a=0:1:10 --shard "+shard, "--out", folder).exits(0)
		}
		onModel(t, drift, "sweep --vary a=0:1:10 --seed 1", "--out", folder).exits(2, "unfinished study", "seed", "--restart")
		o := onModel(t, drift, "sweep --no-plots --vary a=0:1:10", "--out", folder).exits(0).prints("10 of 10 runs")
		if o.folder = folder; o.file("sweep.csv") != whole {
			t.Errorf("the shards give\n%s", o.file("sweep.csv"))
		}
	}
}

const wells = "equations:\n  dx/dt: x - x^3 + y\n  dy/dt: -y\nregion: {x: [-2, 2], y: [-2, 2]}\n"

func TestBasinsShardLikeASweep(t *testing.T) {
	for _, starts := range []string{"--grid 40", "--starts 900"} {
		command, folder := "attractors --no-plots "+starts, t.TempDir()
		whole := onModel(t, wells, command).exits(0)
		onModel(t, wells, command+" --shard 0/3", "--out", folder).exits(0)
		onModel(t, wells, command+" --shard 2/3", "--out", folder).exits(0)
		onModel(t, wells, command+" --region x=0:1", "--out", folder).exits(2, "unfinished study")
		o := onModel(t, wells, command, "--out", folder).exits(0).prints("Going on from", "2 attractors")
		o.folder = folder
		for _, name := range []string{"basins.csv", "attractors.csv", "basins.json"} {
			if o.file(name) != whole.file(name) {
				t.Errorf("%s: %s differs", starts, name)
			}
		}
	}
}
