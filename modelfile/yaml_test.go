package modelfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
)

func build(name, text string) (*model.System, error) {
	f, err := Parse(name, []byte(text))
	if err != nil {
		return nil, err
	}
	return f.Spec.Build()
}

// describe gives what a system computes at its start.
func describe(s *model.System) string {
	var rates []float64
	for _, rate := range s.Eval(s.Start, s.Initial(), s.Undelayed().Rates()...) {
		rates = append(rates, rate.Data...)
	}
	return fmt.Sprint(s.Initial(), rates, s.Start, s.End, s.Solver, s.Seed, len(s.Events))
}

const clean = `parameters:
  on: 010
  W: [[0, 1], [-2, 5e-1]]
equations:
  dv/dt: on * (W @ v)
initial:
  v: [1, 2]
time: [1, 3]
solver: {method: euler, dt: 0.25}
seed: 7
events:
  - name: reset
    when: v > 3
    set: {v: 0}
`

func TestFormsOfOneModel(t *testing.T) {
	const want = "[1 2] [20 -10] 1 3 {euler 0.25 0 0 0} 7 1"
	for _, edit := range [][]string{
		{}, {"\n", "\r\n"}, {"parameters", "\ufeff---\n# f\xfcr\nParameters"}, {"\n    ", "\n\t  ", "\n  ", "\n\t"}, {"-2", "−2"},
		{": ", ":\u00a0", "parameters", "```yaml\nparameters"},
		{"0.25", "1/4", "euler", "Euler"}, {"on * (W @ v)", ">\n    on *\n    (W @ v)"}, {"on * (W @ v)", "'on * (W @ v)' # rate"},
		{"[0, 1]", "[0, &one 1]", "[1, 2]", "[*one, 2]"}, {"seed: 7", "seed: 7\nnoise:"}, {"{v: 0}\n", "{v: 0}\n---\n"},
	} {
		s, err := build("m", strings.NewReplacer(edit...).Replace(clean))
		if err != nil || describe(s) != want {
			t.Errorf("%q: %v", edit, err)
		}
	}
}

func aliasBomb() string {
	text := "parameters:\n  a0: &a0 [1, 1]\n"
	for i := 1; i < 8; i++ {
		text += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 30))
	}
	return text
}

var faults = map[string][]string{
	"":                                     {"m: the file is empty"},
	"initail: {v: 1}":                      {"m:1:1:", `did you mean "initial"`},
	"solver: {rtoll: 1}":                   {"m:1:10:", `"rtol"`},
	"solver: {dt: -1}":                     {"m:1:14:", "positive"},
	"solver: {dt: 0,01}":                   {"m:1:16:", "decimals with a point"},
	"time: 1\nTime: 2":                     {"m:2:1:", "line 1"},
	"equations: {x': max(a, b) - x}":       {"m:1:24:", "quotes"},
	"time: [min(1, 2), 3]":                 {"m:1:8:", "quotes"},
	"parameters: {a:1}":                    {"m:1:14:", "space after the colon"},
	"equations:\n  x' = -x":                {"m:2:3:", "name: value"},
	"equations:\n  x': 1\n  y' = 2\nseed:": {"m:3:3:", "name: value"},
	"equations:\n  x': 1\n  x': 2":         {"m:3:3:", "line 2"},
	"equations:\n  x': [1, 2] @ x":         {"m:2:", "quotes"},
	"equations:\n  x': 1\n\ty': 2":         {"m:3:", "spaces"},
	"equations:\n  x': \"1 + y\"":          {"m:2:12:", "unknown name"},
	"equations:\n  x': !x 1":               {"m:2:7:", "tag"},
	"equations:\n  x':":                    {"m:2:3:", "empty"},
	"equations:\n  x': >\n    1 +\n     y": {"m:4:6:", "unknown name"},
	"time: 1\n---\ntime: 2":                {"m:3:1:", "second"},
	"time: &a [*a]":                        {"m:1:", "themselves"},
	"events: [{set: {x: 1}}]":              {"m:1:10:", "condition"},
	"events: {when: x > 1}":                {"m:1:9:", "list"},
	"model: nothing":                       {"m:1:8:", "unknown model"},
	"options: {form: v}":                   {"m:1:1:", "family"},
	"seed: 1.5":                            {"m:1:7:", "whole"},
	"initial: {volt: .nan}":                {"m:1:17:", "volt is .nan"},
	"initial: {v: [1 -2]}":                 {"m:1:15:", "commas"},
	"initial:\n  v: [1, 2\ntime: 1":        {"m:2:6:", "still open"},
	"parameters\n  a: 1":                   {"m:1:1:", "no colon"},
	"parameters: {gain: 2 3}":              {"m:1:22:", "(in gain)"},
	"equations:\ndv/dt: -v":                {"m:2:1:", "indent it under equations"},
	"equations:\n  dv/dt: - v":             {"m:2:10:", "leading minus"},
	"equations: {x'': -x}":                 {"m:1:13:", "two equations"},
	"equations: {v': e^v}":                 {"m:1:17:", "exp(x)", "(in the rate of v)"},
	"initial_conditions:":                  {`"initial"`},
	"dt: 0.1":                              {"under solver"},
	"solver: rk4":                          {"{method: rk4"},
	"solver: {method: ode99}":              {"m:1:18:", "rk4"},
	aliasBomb():                            {"limit"},
}

func TestFaultsHavePlaceAndRemedy(t *testing.T) {
	for text, wants := range faults {
		_, err := build("m", text)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestStrayedSettingsAreNoticed(t *testing.T) {
	for rate, warnings := range map[string]int{"-v": 1, "-v # per dt": 1, "-v/dt": 0, "dt * v": 0} {
		f, err := Parse("m", []byte("parameters:\n  dt: 0.1\nequations:\n  dv/dt: "+rate))
		if err != nil || len(f.Warnings) != warnings {
			t.Errorf("%s: got %+v (%v)", rate, f, err)
		}
	}
}

func TestOptions(t *testing.T) {
	var chosen string
	families["test"] = func(o *options) model.Family {
		chosen = word(o, "form", "first", "second")
		return nil
	}
	defer delete(families, "test")
	if _, err := Parse("m", []byte("options: {Form: SECOND}\nmodel: Test")); err != nil || chosen != "second" {
		t.Errorf("chose %q: %v", chosen, err)
	}
	for options, want := range map[string]string{"form: secnod": `"second"`, "from: first": `"form"`} {
		if _, err := Parse("m", []byte("model: test\noptions:\n  "+options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDataIsRelativeToTheModel(t *testing.T) {
	dir := writeFiles(t, map[string]string{"m.yaml": "equations: {v': -v}\ninitial:\n  v: load(\"v.csv\")", "v.csv": "3;4,5"})
	f, err := Read(filepath.Join(dir, "m.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := f.Spec.Build()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{filepath.Join(dir, "m.yaml"), filepath.Join(dir, "v.csv")}
	if !slices.Equal(s.Initial(), []float64{3, 4.5}) || !slices.Equal(f.Inputs(), want) {
		t.Errorf("got %v from %v", s.Initial(), f.Inputs())
	}
}

func FuzzYAML(f *testing.F) {
	f.Add(clean)
	f.Add("model: hopfield\noptions: {activation: logistic}\nparameters: {patterns: [[1, -1], [1, 1]], gain: 2}\nnoise: {v: 1}")
	f.Add("equations:\n  f(u): u^2\n  y: f(v)\n  v': -y\nenergy: y\nregion: {v: [0, 1]}")
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("m", []byte(text))
		if err == nil {
			file.Spec.Load = nil // so that it reads no file
			var s *model.System
			if s, err = file.Spec.Build(); err == nil {
				rewritten(t, s)
			}
		}
		if err != nil && !strings.HasPrefix(err.Error(), "m:") {
			t.Errorf("an error without a place: %v", err)
		}
	})
}
