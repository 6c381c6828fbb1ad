package explore

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"iter"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dynsim/dynsim/examples"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
)

// In the pitchfork, x = 0 has the eigenvalues r and -1, and x = ±sqrt(r) have -2r and -1.
const pitchfork = `name: Pitchfork
parameters: {r: 1, k: 1}
equations:
  dx/dt: r*x - x^3
  dy/dt: -k*y
energy: x^4/4 - r*x^2/2 + y^2/2
initial: {x: 0.5, y: 1}
region: {x: [-3, 3], y: [-2, 2]}
time: 10
`

const pendulum = `name: Pendulum
parameters: {torque: 0.5, damping: 0.3}
equations: {x': y, y': torque - damping*y - sin(x)}
initial: {x: 0, y: 3}
region: {x: [-3.141592653589793, 3.141592653589793], y: [-4, 4]}
time: 60
`

// The origin is a subcritical Hopf point at mu = 0, and the cycles have mu = r^4 - 2r^2 and the period 2 pi.
const bautin = `name: Bautin
parameters: {mu: 0}
equations:
  growth: mu + 2*(x^2 + y^2) - (x^2 + y^2)^2
  dx/dt: growth*x - y
  dy/dt: growth*y + x
initial: {x: 0.1, y: 0}
region: {x: [-2, 2], y: [-2, 2]}
`

func example(name string) string {
	all := examples.All()
	return all[slices.IndexFunc(all, func(e examples.Example) bool { return e.Name == name })].Text
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (n *numbers) UnmarshalText(text []byte) error {
	raw := must(base64.StdEncoding.AppendDecode(nil, text))
	*n = make(numbers, len(raw)/8)
	_, err := binary.Decode(raw, binary.LittleEndian, []float64(*n))
	return err
}

// A site is a model file with its server.
type site struct {
	testing.TB
	handler   *Handler
	url, path string
	server    *httptest.Server
}

func serve(t testing.TB, text string) *site {
	s := &site{TB: t, url: "http://127.0.0.1:0"}
	s.start("model.yaml", text)
	return s
}

// start serves a file at the site's address, as a new process would.
func (s *site) start(name, text string) {
	s.path = filepath.Join(s.TempDir(), name)
	save(s, s.path, text)
	s.handler = must(New(File(s.path)))
	listener := must(net.Listen("tcp", strings.TrimPrefix(s.url, "http://")))
	s.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.handler}}
	s.server.Start()
	s.Cleanup(s.server.Close)
	s.url = s.server.URL
}

// save replaces a file as careful editors do, and dates it after any earlier save however coarse the clock.
func save(t testing.TB, path, text string) {
	date := time.Now()
	if old, err := os.Stat(path); err == nil {
		date = old.ModTime().Add(2 * time.Second)
	}
	for _, err := range []error{os.WriteFile(path+"~", []byte(text), 0o644), os.Chtimes(path+"~", date, date), os.Rename(path+"~", path)} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// updates yields the answer to a request. Leaving the loop drops the request.
func (s *site) updates(body string) iter.Seq[update] {
	return func(yield func(update) bool) {
		response := must(http.Post(s.url+"/view", "application/json", strings.NewReader(body)))
		defer response.Body.Close()
		for decoder := json.NewDecoder(response.Body); decoder.More(); {
			var u update
			if err := decoder.Decode(&u); err != nil {
				s.Fatal(err)
			}
			if !yield(u) {
				return
			}
		}
	}
}

// view returns the last of each part of an answer.
func (s *site) view(body string) (all update) {
	for u := range s.updates(body) {
		if err := json.Unmarshal(must(json.Marshal(u)), &all); err != nil {
			s.Fatal(err)
		}
	}
	return all
}

func TestSliderMovesThePortraitAndRefinesTheBasins(t *testing.T) {
	var cells []int
	var last update
	for u := range serve(t, pitchfork).updates(`{"changes": {"r": 4}, "window": [[-3, -1], [1, 1]], "layers": {"basins": true}}`) {
		if u.Portrait != nil {
			last.Portrait = u.Portrait
		}
		if u.Basins != nil {
			cells, last.Basins = append(cells, u.Basins.Cells), u.Basins
		}
	}
	var got []string
	for _, e := range last.Portrait.Equilibria {
		got = append(got, fmt.Sprintf("%s %.6f %v", e.Name, math.Abs(e.At[0]), e.Eigenvalues))
	}
	if want := []string{"stable node 2.000000 [-1 -8]", "saddle 0.000000 [4 -1]"}; !slices.Equal(got, want) {
		t.Errorf("equilibria %q, want %q", got, want)
	}
	if cells[0] != 32 || !slices.IsSorted(cells) || last.Basins.Cells != 256 || last.Basins.Fates[0].Share != 0.75 {
		t.Fatalf("grids %v with the fates %v; want 32 to 256, and three quarters to the left", cells, last.Basins.Fates)
	}
	if picture := must(png.Decode(bytes.NewReader(last.Basins.PNG))); picture.At(191, 9) != figure.BasinColour(0) || picture.At(192, 9) != figure.BasinColour(1) {
		t.Error("the basins do not meet at x = 0")
	}
}

func TestRunsFollowTheClosedForm(t *testing.T) {
	s, random := serve(t, pitchfork), rand.New(rand.NewPCG(1, 1))
	for i := range 6 {
		k, y, backward := 0.5+random.Float64(), random.Float64(), i%2 == 1
		u := s.view(fmt.Sprintf(`{"parts": "runs", "changes": {"k": %g}, "axes": ["y", "x"], "duration": 1, "starts": [{"at": {"y": %g, "x": 1}, "backward": %t}]}`, k, y, backward))
		r := u.Runs[0]
		for j, at := range r.Times {
			want := y * math.Exp(-k*at)
			if math.Abs(r.Path[0][j]-want) > 1e-4 || math.Abs(r.Charts[2].Series[0].Values[j]-(want*want/2-0.25)) > 1e-3 {
				t.Fatalf("y(%g) = %g, want %g, or its energy is wrong", at, r.Path[0][j], want)
			}
		}
		if end := r.Times[len(r.Times)-1]; end != map[bool]float64{false: 1, true: -1}[backward] || strings.Contains(r.Charts[2].Title, "never rises") == backward {
			t.Errorf("the run ends at %g with %q", end, r.Charts[2].Title)
		}
	}
}

func TestRunsKeepEventsInputAndFailures(t *testing.T) {
	const click = `{"starts": [{"at": {"v": 0}}]}`
	r := serve(t, "equations: {v': 1}\nevents: [{when: v > 1, set: {v: 0}}]\ntime: 3.5").view(click).Runs[0]
	if values := r.Charts[0].Series[0].Values; len(r.Jumps) != 6 || r.Jumps[2] != 0 || math.Abs(slices.Max(values)-1) > 1e-6 {
		t.Errorf("want one jump, from v = 1 to 0; the highest is %g", slices.Max(values))
	}
	u := serve(t, "equations: {v': 'pulse(2, 100) - v'}\ntime: 9").view(`{"changes": {"t": 5}, "starts": [{"at": {"v": 0}}]}`)
	if r = u.Runs[0]; math.Abs(u.Portrait.Equilibria[0].At[0]-1) > 1e-9 || !strings.Contains(u.Scene.Explanation, "at t = 5") || r.Times[0] != 5 {
		t.Errorf("at t = 5: equilibria %v, caveats %q, a run from %g", u.Portrait.Equilibria, u.Scene.Explanation, r.Times[0])
	}
	for text, want := range map[string]string{
		"equations: {v': 1 + v^2}":        "ends at t = 1.57",
		"equations: {v': sqrt(-1 - v^2)}": "ends at t = 0",
	} {
		if u := serve(t, text).view(click); u.Error != "" || !strings.Contains(u.Runs[0].Note, want) {
			t.Errorf("%s: error %q, runs %d; want the note %q", text, u.Error, len(u.Runs), want)
		}
	}
}

func TestALongRunIsAThinLineOfBoundedSize(t *testing.T) {
	s := serve(t, "equations: {x': y, y': -x}\ninitial: {x: 1}\nregion: {x: [-2, 2], y: [-2, 2]}\nsolver: {rtol: 1e-10}")
	r := s.view(`{"parts": "runs", "duration": 10000, "starts": [{}]}`).Runs[0]
	line := r.Line.points()
	for i, at := range line[1:] {
		if radius, length := math.Hypot(at[0], at[1]), math.Hypot(at[0]-line[i][0], at[1]-line[i][1]); math.Abs(radius-1) > 1e-4 || length > 0.06 {
			t.Fatalf("a line of length %g ends at the radius %g", length, radius)
		}
	}
	if len(line) > 20000 || len(r.Times) > 5*chartColumns+5 || slices.Max(r.Path[1][len(r.Times)-10:]) < 0.999 {
		t.Errorf("1,600 turns take %d points and %d samples, or the last peak is lost", len(line), len(r.Times))
	}
}

func TestColoursStayWithTheirAttractors(t *testing.T) {
	s, random := serve(t, "parameters: {c: 0}\nequations: {x': -(x - c)*((x - c)^2 - 1)*((x - c)^2 - 4)}"), rand.New(rand.NewPCG(1, 2))
	colours, shift, known := map[float64]string{}, 0.0, palette{}
	for i := range 12 {
		low, high := -3.0, 3.0
		if i > 0 {
			shift, low = 0.4*random.Float64(), 4*random.Float64()-3
			high = low + 2
		}
		b := s.view(fmt.Sprintf(`{"changes": {"c": %g}, "window": [[%g, -1], [%g, 1]], "layers": {"basins": true}, "palette": %s}`, shift, low, high, must(json.Marshal(known)))).Basins
		known = b.Palette
		for _, f := range b.Fates {
			var x float64
			must(fmt.Sscanf(f.Name, "rest at %g", &x))
			if rest := math.Round(x - shift); colours[rest] == "" {
				colours[rest] = f.Colour
			} else if colours[rest] != f.Colour {
				t.Fatalf("view %d: the rest at c%+g has changed from %s to %s", i, rest, colours[rest], f.Colour)
			}
		}
	}
	if len(colours) != 3 || colours[-2] == colours[0] || colours[0] == colours[2] {
		t.Errorf("colours %v", colours)
	}
}

func TestBothEndsOfEverySliderGiveAPicture(t *testing.T) {
	for _, name := range []string{"leaky", "two-neurons", "hopfield", "fitzhugh-nagumo"} {
		s := serve(t, example(name))
		for _, slider := range s.view(`{"parts": "scene"}`).Scene.Sliders {
			for _, end := range []float64{slider.Min, slider.Max} {
				if u := s.view(fmt.Sprintf(`{"parts": "scene", "changes": {%q: %g}}`, slider.Name, end)); u.Error != "" && slider.Via == "" {
					t.Errorf("%s: %s", name, u.Error)
				}
			}
		}
	}
}

func TestTheDiagramFollowsTheOtherSliders(t *testing.T) {
	s := serve(t, "parameters: {a: 1, b: 1}\nequations: {x': a - b - x^2}\nregion: {x: [-3, 3]}")
	for _, b := range []float64{0.5, 2} {
		body := fmt.Sprintf(`{"changes": {"a": 1.5, "b": %g}, "vary": {"name": "a", "from": 0, "to": 3}}`, b)
		response := must(http.Post(s.url+"/diagram", "application/json", strings.NewReader(body)))
		var u update
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&u), response.Body.Close()); err != nil || u.Error != "" {
			t.Fatal(err, u.Error)
		}
		if fold := u.Diagram.Branches[len(u.Diagram.Branches)-1]; fold.Name != "fold" || math.Abs(fold.Values[0]-b) > 1e-8 {
			t.Errorf("b = %g: %+v, want a fold at a = b", b, fold)
		}
	}
}

func TestADragGivesWhatEachValueDoesAlone(t *testing.T) {
	for _, text := range []string{pitchfork, strings.Replace(pitchfork, "[-3, 3]", "[-3*r, 3*r]", 1), strings.Replace(pitchfork, "x: 0.5", "x: r/9", 1)} {
		dragged := serve(t, text)
		for _, r := range []float64{2, 0.25, 3} {
			body := fmt.Sprintf(`{"changes": {"r": %g}, "starts": [{}]}`, r)
			got, want := dragged.view(body), serve(t, text).view(body)
			if math.Abs(got.Portrait.Equilibria[0].At[0]+math.Sqrt(r)) > 1e-9 || got.Scene.Window != want.Scene.Window || got.Runs[0].Line[0] != want.Runs[0].Line[0] {
				t.Errorf("r = %g: equilibria %v in %v, a run from %g, for\n%s", r, got.Portrait.Equilibria, got.Scene.Window, got.Runs[0].Line[0], text)
			}
		}
	}
}

func TestSlidersFollowOneAnotherAndKnowCounts(t *testing.T) {
	s := serve(t, "parameters: {n: 4, a: 2, b: 3*a, W: ones(n)}\nequations: {v': -b*v*W, z': -z}\ninitial: {v: zeros(n)}")
	u := s.view(`{"parts": "runs", "changes": {"n": 6, "a": 100, "z": 0.5}}`)
	var got []string
	for _, slider := range u.Scene.Sliders {
		got = append(got, fmt.Sprint(slider.Name, "=", slider.Value, "/", slider.Step))
	}
	if want := []string{"n=6/1", "a=100/0.01", "b=300/0.1", "z=0.5/0.01"}; !slices.Equal(got, want) || len(u.Scene.Elements) != 7 {
		t.Errorf("sliders %q, want %q; elements %q", got, want, u.Scene.Elements)
	}
}

func TestAGoFunctionHasAPortrait(t *testing.T) {
	server := httptest.NewServer(must(New(func() (Model, error) {
		return Model{System: model.FromFunc(func(rate []float64, _ float64, x []float64) { rate[0], rate[1] = 1-x[0], -2*x[1] }, []float64{0, 0})}, nil
	})))
	defer server.Close()
	u := (&site{TB: t, url: server.URL}).view(`{"starts": [{}]}`)
	if u.Error != "" || u.Scene.Command != "" || !slices.Equal(u.Portrait.Equilibria[0].Eigenvalues, []string{"-1", "-2"}) {
		t.Errorf("got %+v", u)
	}
}

func TestDataFilesAreWatchedToo(t *testing.T) {
	s := serve(t, pitchfork)
	save(t, s.path, "parameters: {c: 'sum(load(\"c.txt\"))'}\nequations: {x': c - x}")
	first := s.handler.watcher.current.Load().id
	if got := s.handler.watcher.status(); got.Edition != first || !strings.Contains(got.Error, "c.txt") || s.view("{}").Scene.Title != "Pitchfork" {
		t.Fatalf("with a missing table: %+v", got)
	}
	for i, text := range []string{"1 2", "3 4"} {
		save(t, filepath.Join(filepath.Dir(s.path), "c.txt"), text)
		if got := s.handler.watcher.status(); got.Edition == first || got.Error != "" || s.view("{}").Scene.Sliders[0].Value != float64(3+4*i) {
			t.Errorf("with the table %q: %+v", text, got)
		}
	}
}

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	h := serve(t, pitchfork).handler
	for _, c := range []struct {
		from, host, origin, path string
		want                     int
	}{
		{"127.0.0.1:9", "127.0.0.1:80", "", "/", 200},
		{"[::1]:9", "localhost:80", "http://localhost:80", "/status", 200},
		{"192.0.2.1:9", "127.0.0.1:80", "", "/", 403},
		{"127.0.0.1:9", "example.test:80", "", "/status", 403},
		{"127.0.0.1:9", "localhost.example.test", "", "/status", 403},
		{"127.0.0.1:9", "127.0.0.1:80", "http://example.test", "/status", 403},
		{"127.0.0.1:9", "127.0.0.1:80", "http://127.0.0.1:81", "/status", 403},
		{"127.0.0.1:9", "127.0.0.1:80", "null", "/status", 403},
		{"127.0.0.1:9", "127.0.0.1:80", "", "/explore.go", 404},
	} {
		r, w := httptest.NewRequest("GET", c.path, nil), httptest.NewRecorder()
		r.RemoteAddr, r.Host, r.Header["Origin"] = c.from, c.host, []string{c.origin}
		if h.ServeHTTP(w, r); w.Code != c.want {
			t.Errorf("%+v: status %d", c, w.Code)
		}
	}
}

func TestRequestsAreBounded(t *testing.T) {
	s := serve(t, "parameters: {n: 2, a: 1}\nequations: {v': -a*v}\ninitial: {v: ones(n)}")
	for body, want := range map[string]string{
		`{"file": "other.yaml"}`:                                  "unknown field",
		`{"changes": {"a": "load('other.txt')"}}`:                 "cannot unmarshal",
		`{"changes": {"v": 1}}`:                                   "no slider",
		`{"changes": {"n": 1e8}}`:                                 "only from 1 to 5",
		`{"cells": 100000}`:                                       "256 cells",
		`{"window": [[0, 0], [0, 1]]}`:                            "too narrow",
		`{"starts": [` + strings.Repeat(`{},`, mostRuns) + `{}]}`: "16 runs",
		`{"cue": [` + strings.Repeat(`1,`, mostBytes/2) + `1]}`:   "too large",
	} {
		if got := s.view(body).Error; !strings.Contains(got, want) {
			t.Errorf("%.50s: error %q, want %q", body, got, want)
		}
	}
}

func TestEndlessWorkStops(t *testing.T) {
	const endless = `{"parts": "runs", "duration": 1e9, "window": [[-2, -2], [2, 2]], "starts": [{"at": {"x": 1}}]}`
	s := serve(t, "equations: {x': y, y': -x}\nregion: {x: [-2, 2], y: [-2, 2]}\nsolver: {dt: 0.001}")
	s.handler.timeout = time.Hour
	for range 2 * mostBusy { // these would hold every place, were they not cancelled when dropped
		for range s.updates(endless) {
			break
		}
	}
	for range mostBusy {
		s.handler.busy <- struct{}{}
	}
	s.handler.timeout = 200 * time.Millisecond
	<-s.handler.busy
	if u := s.view(endless); !strings.Contains(u.Error, "more than 200ms") {
		t.Errorf("error %q", u.Error)
	}
}

func TestEigenvaluesEndInDotsOnlyIfSomeAreLeftOut(t *testing.T) {
	pair := []complex128{1i, -1i}
	if six, seven := inPairs(slices.Repeat(pair, 6)), inPairs(slices.Repeat(pair, 7)); slices.Contains(six, "…") || seven[6] != "…" {
		t.Errorf("six pairs are %q, and seven are %q", six, seven)
	}
}
