package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An outcome is what one command left behind.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
	folder         string // that of --out
}

// dynsim runs a command line in this process.
func dynsim(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, &stdout, &stderr)
	return outcome{t: t, status: status, stdout: stdout.String(), stderr: stderr.String()}
}

// onModel runs a command, such as "simulate --json", on a model file with the given text.
func onModel(t *testing.T, text, command string, more ...string) outcome {
	t.Helper()
	path, folder := filepath.Join(t.TempDir(), "model.yaml"), t.TempDir()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	o := dynsim(t, append(append(strings.Fields(command), path, "--out", folder), more...)...)
	o.folder = folder
	return o
}

// exits requires an exit status, and words on standard error.
func (o outcome) exits(status int, words ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("exit status %d, want %d: %s", o.status, status, o.stderr)
	}
	return o.contains(o.stderr, words)
}

// prints requires words on standard output.
func (o outcome) prints(words ...string) outcome {
	o.t.Helper()
	return o.contains(o.stdout, words)
}

func (o outcome) contains(text string, words []string) outcome {
	o.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			o.t.Errorf("no %q in:\n%s", word, text)
		}
	}
	return o
}

// decode reads the JSON on standard output into result.
func (o outcome) decode(result any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), result); err != nil {
		o.t.Fatalf("%v in:\n%s%s", err, o.stdout, o.stderr)
	}
}

// file returns a file of the output folder, which must exist.
func (o outcome) file(name string) string {
	o.t.Helper()
	content, err := os.ReadFile(filepath.Join(o.folder, name))
	if err != nil {
		o.t.Fatal(err)
	}
	return string(content)
}

const decay = "parameters: {tau: 2}\nequations:\n  dx/dt: -x/tau\ninitial: {x: 1}\ntime: 1\n"

func TestEveryCommandHasAnExampleInItsHelp(t *testing.T) {
	for _, command := range commands {
		name := command().Name()
		dynsim(t, name, "--help").exits(0).prints("Examples:", "dynsim "+name)
	}
	dynsim(t, "--version").exits(0).prints("dynsim version")
}

func TestMisuseIsBadInput(t *testing.T) {
	dynsim(t, "shwo").exits(2, "Did you mean", "show")
	dynsim(t, "show").exits(2, "one model file")
	dynsim(t, "show", "missing.yaml").exits(2, "missing.yaml")
	for flags, words := range map[string]string{
		"--bogus": "--bogus", "--dt 0": "positive", "--rtol nan": "positive", "--time -1": "--time", "--time soon": "soon",
		"--set tau": "NAME=VALUE", "--set tua=1": "tau", "--set tau=1+": "--set tau", "--format gif": "svg",
	} {
		onModel(t, decay, "show "+flags).exits(2, words)
	}
}

func TestShowAppliesTheSharedFlags(t *testing.T) {
	const text = "model: leaky\nparameters: {n: 2, I: ones(n)}\n"
	var got struct {
		Equations           map[string]string
		Parameters, Initial map[string]struct{ Value any }
		Time                []float64
		Solver              struct{ Dt float64 }
		Seed                int
	}
	onModel(t, text, "show --json --set v=4 --set n=3 --set R=5 --time 1:3 --dt 0.5 --seed 7").exits(0).decode(&got)
	if v, _ := json.Marshal(got.Initial["v"].Value); string(v) != "[4,4,4]" || got.Parameters["tau"].Value != 5.0 ||
		got.Time[0] != 1 || got.Time[1] != 3 || got.Solver.Dt != 0.5 || got.Seed != 7 || got.Equations["dv/dt"] == "" {
		t.Errorf("got %+v", got)
	}
	onModel(t, text, "show").exits(0).prints("dv/dt = -v/tau + I/C", "[1, 1]")
}

func TestExampleNeverReplacesAUsersFile(t *testing.T) {
	t.Chdir(t.TempDir())
	dynsim(t, "example").exits(0).prints("leaky", "RC neuron")
	dynsim(t, "example", "leeky").exits(2, `"leaky"`)
	dynsim(t, "example", "leaky").exits(0)
	dynsim(t, "example", "leaky").exits(0)
	dynsim(t, "show", "leaky.yaml").exits(0)
	if err := os.WriteFile("leaky.yaml", []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	if kept := dynsim(t, "example", "leaky").exits(2, "differs").file("leaky.yaml"); kept != "mine" {
		t.Errorf("the file now holds %q", kept)
	}
}

func TestAFileIsKeptWhenOnlyAPartOfItIsRead(t *testing.T) {
	const starts = "x,other\n1,5\n2,6\n"
	for _, command := range []string{
		"sweep model.yaml --starts equilibria.csv::x --final equilibria.csv",
		"equilibria model.yaml --out . --from equilibria.csv::x",
	} {
		t.Chdir(t.TempDir())
		for name, text := range map[string]string{"model.yaml": decay, "equilibria.csv": starts} {
			if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if kept := dynsim(t, strings.Fields(command)...).exits(2, "input").file("equilibria.csv"); kept != starts {
			t.Errorf("after %s the file holds %q", command, kept)
		}
	}
}
