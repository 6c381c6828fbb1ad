package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kballard/go-shellquote"
)

// exploring runs explore on a file, and returns its address and what Ctrl-C does.
func exploring(t *testing.T, path string, flags ...string) (address string, interrupt func()) {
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
	interrupt = sync.OnceFunc(func() {
		if stop(); decoder.More() || <-status != 0 {
			t.Error("Ctrl-C should end explore quietly, with status 0")
		}
		http.DefaultClient.CloseIdleConnections()
	})
	t.Cleanup(interrupt)
	return told.Address, interrupt
}

func explored(t *testing.T, name, text string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func post(t *testing.T, address, body string) string {
	response, err := http.Post(address, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

func TestARestartWithoutAPortHasTheSameAddress(t *testing.T) {
	path := explored(t, rand.Text()+".yaml", "name: Decay\nequations: {x': -x}")
	first, interrupt := exploring(t, path)
	post(t, first+"view", "{}") // its connection outlives the server
	if beside, _ := exploring(t, path); beside == first {
		t.Errorf("two at once share %s", first)
	}
	interrupt()
	if again, _ := exploring(t, path); again != first || !strings.Contains(post(t, first+"view", "{}"), "Decay") {
		t.Errorf("it was at %s, and is now at %s", first, again)
	}
}

func TestTheCopiedCommandDrawsTheExportedPicture(t *testing.T) {
	const layers = `"flow": true, "nullclines": true, "equilibria": true, "manifolds": true, "cycles": true, "energy": true`
	words := regexp.MustCompile(`[^>:]+</text>`) // ticks, legend and shares, but not the numbers of attractors
	for name, c := range map[string]struct{ model, flags, view, picture string }{
		"plane": {
			"name: A\nmodel: hopfield\nparameters: {W: [[0, 1], [1, 0]], gain: 2}", "--set I=0.1 --set gain=5",
			`"changes": {"gain": 3}, "axes": ["v[1]", "v[0]"], "window": [[-1.5, -0.5], [1, 2]], "layers": {"basins": true, ` + layers + `}`, "phase",
		},
		"slice in time": {
			"name: B\nparameters: {a: sum(normal(2))}\nequations: {x': z - x, y': a*sin(t) - y, z': y - z + x/2}\nnoise: {x: 1}\ntime: 9", "--seed 3",
			`"changes": {"t": 2, "y": 0.5}, "axes": ["z", "x"], "hold": true, "layers": {` + layers + `}`, "phase",
		},
		"memory": {
			"name: C\nmodel: hopfield\nparameters: {patterns: [[1, 1, -1, -1], [1, -1, 1, -1]], gain: 2}", "",
			`"changes": {"gain": 9}, "cue": [1, -0.5, 1, 0]`, "recall",
		},
	} {
		t.Run(name, func(t *testing.T) {
			address, _ := exploring(t, explored(t, "my model.yaml", c.model), strings.Fields(c.flags)...)
			var first struct{ Scene struct{ Command string } }
			if err := json.Unmarshal([]byte(post(t, address+"view", `{"parts": "scene", `+c.view+`}`)), &first); err != nil {
				t.Fatal(err)
			}
			command, _ := shellquote.Split(first.Scene.Command)
			folder := t.TempDir()
			drawn := dynsim(t, append(command[1:], "--format", "svg", "--out", folder)...).exits(0).file(filepath.Join(folder, c.picture+".svg"))
			want, got := words.FindAllString(drawn, -1), words.FindAllString(post(t, address+"export", `{"format": "svg", `+c.view+`}`), -1)
			if got = slices.Delete(got, 1, 2); !slices.Equal(got, want) { // after the title, the export lists the sliders
				t.Errorf("%s draws %q, and the export %q", first.Scene.Command, want, got)
			}
		})
	}
}

func TestExploreRefusesABrokenModel(t *testing.T) {
	onModel(t, "equations: {x': -y}", "explore --no-browser").exits(2, "model.yaml:1:")
}
