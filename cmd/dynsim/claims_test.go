package main

import (
	"encoding/csv"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	starjson "go.starlark.net/lib/json"
	starmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/internal/fixture/cases"
)

func TestCaseFiles(t *testing.T) {
	for _, c := range cases.Faults() {
		t.Run(strings.TrimSuffix(c.Path, path.Ext(c.Path)), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			must(0, os.CopyFS(folder, c.Folder()))
			// Under its own name, the file would put words into the messages that are searched.
			file := filepath.Join(folder, "model"+path.Ext(c.Path))
			must(0, os.WriteFile(file, []byte(c.Text), 0o644))
			o := dynsim(t, append(must(shellquote.Split(c.Run)), file, "--out", folder, "--json", "--no-plots")...)
			o.folder = folder
			if !slices.Contains(c.Exit, o.status) {
				t.Fatalf("exit status %d, want %v: %s", o.status, c.Exit, o.stderr)
			}
			o.contains(strings.ReplaceAll(o.stderr, folder, ""), c.Says)
			if o.status == 0 || o.status == statusEnergyRises {
				o.claims(c.Expect...)
			}
		})
	}
}

func TestFalseClaimsFail(t *testing.T) {
	o := outcome{t: t, stdout: `{"a": [1, 2.5], "b": [{"k": "x"}, {"k": "y"}], "c": null}`}
	for claim, want := range map[string]bool{
		`near(r["a"], [1, 2.4], 0.2)`: true, `near(r["a"], [1, 2.4], 0.01)`: false, `near(r["a"], [1])`: false, `near(r["c"], 0, 1)`: false,
		`only(r["b"], [{"k": "y"}, {"k": "x"}])`: true, `only(r["b"], [{"k": "y"}])`: false, `only(r["b"], [{"k": "y"}, {"k": "y"}])`: false,
		`has(r["b"], [{"k": "y"}])`: true, `has(r["b"], [{"k": "z"}])`: false,
	} {
		if got, err := o.evaluate(claim); err != nil || bool(got.Truth()) != want {
			t.Errorf("%s gives %v, %v", claim, got, err)
		}
	}
}

// claims requires Starlark expressions over the JSON result r to hold. They may use the functions in testdata/claims.star.
func (o outcome) claims(claims ...string) {
	o.t.Helper()
	for _, claim := range claims {
		if holds, err := o.evaluate(claim); err != nil {
			o.t.Errorf("%s: %v in %.2000s", claim, err, o.stdout)
		} else if !holds.Truth() {
			o.t.Errorf("%s does not hold in %.2000s", claim, o.stdout)
		}
	}
}

var claimFunctions = must(starlark.ExecFileOptions(&syntax.FileOptions{Recursion: true}, &starlark.Thread{},
	"testdata/claims.star", nil, starlark.StringDict{"math": starmath.Module}))

func (o outcome) evaluate(claim string) (starlark.Value, error) {
	thread := &starlark.Thread{}
	result, err := starlark.Call(thread, starjson.Module.Members["decode"], starlark.Tuple{starlark.String(o.stdout)}, nil)
	if err != nil {
		return nil, err
	}
	mean := func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		name, _ := starlark.AsString(args[0])
		value := stat.Mean(o.column("sweep.csv", name), nil)
		o.t.Logf("the mean of %s is %v", name, value)
		return starlark.Float(value), nil
	}
	names := starlark.StringDict{"r": result, "mean": starlark.NewBuiltin("mean", mean)}
	for name, function := range claimFunctions {
		names[name] = function
	}
	return starlark.EvalOptions(&syntax.FileOptions{}, thread, "claim", claim, names)
}

// column returns the numbers in a column of a CSV file in the output folder.
func (o outcome) column(file, name string) (values []float64) {
	o.t.Helper()
	rows := must(csv.NewReader(strings.NewReader(o.file(file))).ReadAll())
	at := slices.Index(rows[0], name)
	if at < 0 {
		o.t.Fatalf("%s has no column %q among %q", file, name, rows[0])
	}
	for _, row := range rows[1:] {
		values = append(values, must(strconv.ParseFloat(row[at], 64)))
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
