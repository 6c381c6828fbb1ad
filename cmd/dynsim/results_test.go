package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// files lists what the output folder holds, with spaces between.
func (o outcome) files() string {
	var names []string
	must(0, fs.WalkDir(os.DirFS(o.folder), ".", func(path string, _ fs.DirEntry, err error) error {
		names = append(names, path)
		return err
	}))
	return strings.Join(names[1:], " ")
}

// again runs another command in the same output folder.
func (o outcome) again(text, command string) outcome {
	o.t.Helper()
	next := onModel(o.t, text, command, "--out", o.folder)
	next.folder = o.folder
	return next
}

func (o outcome) holds(want string) {
	o.t.Helper()
	if got := o.files(); got != want {
		o.t.Errorf("the folder holds %s, want %s", got, want)
	}
}

func (o outcome) put(name, text string) outcome {
	path := filepath.Join(o.folder, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return o
}

func TestARerunRemovesItsOwnStaleResultsAlone(t *testing.T) {
	o := onModel(t, drift, "sweep --format svg").exits(0).put("sweep.png", "mine")
	o.again(drift, "sweep --final "+filepath.Join(o.folder, "end.csv")).exits(0)
	o.again(drift, "sweep --vary c=1,2").exits(2).holds(".sweep.results end.csv sweep.csv sweep.json sweep.png sweep.svg")
	o.again(drift, "sweep --no-plots --table npy").exits(0).holds(".sweep.results end.csv sweep.json sweep.npy sweep.png")

	o = onModel(t, drift, "sweep --format svg").exits(0).put("sweep.svg", "edited")
	o.again(drift, "sweep --no-plots --table npy --starts "+filepath.Join(o.folder, "sweep.csv")).exits(0)
	o.holds(".sweep.results sweep.csv sweep.json sweep.npy sweep.svg")
}

func TestEachCommandKeepsTheResultsOfTheOthers(t *testing.T) {
	const firing = decay + "events: [{name: half, when: x < 0.9}]\n"
	o := onModel(t, drift, "sweep --no-plots").exits(0)
	o.again(firing, "simulate --no-plots").exits(0).file("events.csv")
	o.again("equations: {dx/dt: 1 + x^2}\ntime: 2", "simulate --no-plots").exits(1).file("trajectory.csv")
	o.again(decay, "simulate --no-plots").exits(0).holds(".simulate.results .sweep.results sweep.csv sweep.json trajectory.csv")
}

func TestAUsersFilesAmongTheChunksStay(t *testing.T) {
	o := onModel(t, drift, "sweep --vary a=1,2 --shard 1/2").exits(0).put("sweep.chunks/notes.txt", "mine").put("sweep.chunks/.hidden", "mine")
	const want = ".sweep.results sweep.chunks sweep.chunks/.hidden sweep.chunks/notes.txt sweep.csv sweep.json"
	o.again(drift, "sweep --no-plots --vary a=1,3 --restart").exits(0).holds(want)
	o.again(drift, "sweep --no-plots --vary a=1,4").exits(0).holds(want)
}

func TestFileNamesDifferInMoreThanLetterCase(t *testing.T) {
	const text = "equations: {dx/dt: 1, dW/dt: 0*W, dw/dt: 0*w}\ninitial: {W: zeros(10001), w: ones(10001)}\ntime: 1\n"
	onModel(t, text, "simulate --no-plots").exits(0).holds(".simulate.results final-W.npy final-w-2.npy trajectory.csv")
}

func TestLettersThatAPictureCannotShowAreReported(t *testing.T) {
	const text = "name: 神経 α\n" + drift
	onModel(t, text, "sweep").exits(0, "sweep.png", `"神経"`, "svg")
	onModel(t, text, "sweep --format pdf").exits(0, `"神経"`)
	if o := onModel(t, text, "sweep --format svg").exits(0); o.stderr != "" || !strings.Contains(o.file("sweep.svg"), "神経") {
		t.Errorf("an SVG file lacks the name, or warns: %s", o.stderr)
	}
}
