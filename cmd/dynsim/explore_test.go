package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// exploring runs explore on a model until the test ends, and returns a function that posts to its address.
func exploring(t *testing.T, text string, flags ...string) func(route, body string) io.Reader {
	path := filepath.Join(t.TempDir(), "my model.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- run(ctx, append([]string{"explore", path, "--no-browser", "--json"}, flags...), stdout, t.Output())
	}()
	var told struct{ Address string }
	decoder := json.NewDecoder(printed)
	if err := decoder.Decode(&told); err != nil || !strings.HasPrefix(told.Address, "http://127.0.0.1:") {
		t.Fatalf("address %q: %v", told.Address, err)
	}
	t.Cleanup(func() {
		if stop(); decoder.More() || <-status != 0 {
			t.Error("Ctrl-C should end explore quietly, with status 0")
		}
	})
	return func(route, body string) io.Reader {
		response, err := http.Post(told.Address+route, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { response.Body.Close() })
		return response.Body
	}
}

func TestTheCopiedCommandDrawsTheExportedPicture(t *testing.T) {
	const layers = `"flow": true, "nullclines": true, "equilibria": true, "manifolds": true, "cycles": true, "energy": true`
	for name, c := range map[string]struct{ model, flags, view, picture string }{
		"plane": {
			"name: A\nmodel: hopfield\nparameters: {W: [[0, 1], [1, 0]], gain: 2}", "--set I=0.1 --set gain=5",
			`"changes": {"gain": 3}, "axes": [1, 0], "window": [[-1.5, -0.5], [1, 2]], "layers": {"basins": true, ` + layers + `}`, "phase",
		},
		"slice in time": {
			"name: B\nparameters: {a: sum(normal(2))}\nequations: {x': z - x, y': a*sin(t) - y, z': y - z + x/2}\nnoise: {x: 1}\ntime: 9", "--seed 3",
			`"changes": {"t": 2, "y": 0.5}, "axes": [2, 0], "layers": {` + layers + `}`, "phase",
		},
		"memory": {
			"name: C\nmodel: hopfield\nparameters: {patterns: [[1, 1, -1, -1], [1, -1, 1, -1]], gain: 2}", "",
			`"changes": {"gain": 9}, "cue": [1, 0, 1, -0.5]`, "recall",
		},
	} {
		t.Run(name, func(t *testing.T) {
			post, folder := exploring(t, c.model, strings.Fields(c.flags)...), t.TempDir()
			var first struct{ Scene struct{ Command string } }
			if err := json.NewDecoder(post("view", `{"runsOnly": true, `+c.view+`}`)).Decode(&first); err != nil {
				t.Fatal(err)
			}
			words, _ := shellquote.Split(first.Scene.Command)
			drawn := dynsim(t, append(words[1:], "--format", "svg", "--out", folder)...).exits(0).file(filepath.Join(folder, c.picture+".svg"))
			if exported, _ := io.ReadAll(post("export", `{"format": "svg", `+c.view+`}`)); string(exported) != drawn {
				t.Errorf("%s draws another picture than the export: %.200s", first.Scene.Command, exported)
			}
		})
	}
}

func TestExploreRefusesABrokenModel(t *testing.T) {
	onModel(t, "equations: {x': -y}", "explore --no-browser").exits(2, "model.yaml:1:")
}
