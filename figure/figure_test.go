package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// render writes a figure, and with DYNSIM_PICTURES set also keeps it in that folder to be looked at.
func render(t *testing.T, f *Figure, format string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := f.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	if folder := os.Getenv("DYNSIM_PICTURES"); folder != "" {
		name := strings.ReplaceAll(t.Name(), "/", "-") + "." + format
		if err := os.WriteFile(filepath.Join(folder, name), out.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

// inked returns the smallest rectangle that holds every pixel of the colour in the figure's PNG.
func inked(t *testing.T, f *Figure, ink color.RGBA) image.Rectangle {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(render(t, f, "png")))
	if err != nil {
		t.Fatal(err)
	}
	var box image.Rectangle
	pixels := picture.(image.RGBA64Image)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if c := pixels.RGBA64At(x, y); (color.RGBA{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8), 255}) == ink {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func sampled(name string, n int, f func(t float64) float64) Series {
	s := Series{Name: name}
	for i := range n {
		t := 20 * float64(i) / float64(n-1)
		s.T, s.Values = append(s.T, t), append(s.Values, f(t))
	}
	return s
}

func TestEveryKindOfPictureShowsItsData(t *testing.T) {
	x := sampled("x", 500, func(t float64) float64 { return math.Exp(-t/8) * math.Cos(t) })
	y := sampled("θ_slow", 500, func(t float64) float64 { return 1000 * math.Exp(-t/8) * math.Sin(t) })
	wave := mat.NewDense(30, 200, nil)
	wave.Apply(func(i, j int, _ float64) float64 { return max(min(2*math.Sin(float64(i+j)/9), 1), -1) }, wave)
	spikes := &Firings{system: &model.System{}, rows: 10, trains: []train{{"spike", []float64{0, 5, 9, 20}, []float64{0, 3, 9, 4}}}}
	cross := Image{"cross", mat.NewDense(3, 3, []float64{1, 1, 0, 1, 1, 1, 0, 1, 0})}
	marked := TimeSeries("", x)
	marked.Points("rise", x.T[100:101], x.Values[100:101], Dot(Colour(1)))
	for name, c := range map[string]struct {
		figure *Figure
		ink    color.RGBA
	}{
		"series":     {New("Two panels", TimeSeries("", x), TimeSeries("state", x, y)), Colour(1)},
		"trajectory": {New("A spiral", Trajectory("x", y.Name, x.Values, y.Values)), Colour(0)},
		"energy":     {New("Energy", marked), Colour(0)},
		"heat":       {New("A wave", HeatMap("v", wave, 0, 20)), diverging[0]},
		"raster":     {spikes.Raster("Spikes", 20), Colour(0)},
		"images":     {imageGrid("Patterns", 0, cross, cross, Image{}, cross), greys[0]},
	} {
		t.Run(name, func(t *testing.T) {
			if box := inked(t, c.figure, c.ink); box.Dx() < 500 || box.Dy() < 150 {
				t.Errorf("the data cover only %v", box)
			}
			if !bytes.HasPrefix(render(t, c.figure, "pdf"), []byte("%PDF")) {
				t.Error("no PDF")
			}
		})
	}
}

func TestAwkwardRangesSettle(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, values := range [][]float64{
		{}, {0}, {1e17, 1e17}, {nan, nan}, {-inf, 1, inf}, {-1.7e308, 1.7e308}, {1.7e308}, {5e-324, 1e-323},
		{1, 1 + 1e-15}, {1, 1 + 1e-11}, {0, 1e-300}, {1e-300, 1.001e-300}, {-3, -2}, {0, 1, 1000},
	} {
		for _, log := range []bool{false, true} {
			p := Trajectory("x", "y", values, values)
			p.Y.Log = log
			low, high := p.Y.limits()
			if !finite.Is(high-low) || low >= high || log && low <= 0 {
				t.Fatalf("%v, log %v: the range is %v to %v", values, log, low, high)
			}
			ticks := p.Y.ticks(low, high, 300, 36)
			if len(ticks) < 2 || len(ticks) > 15 || ticks[0].Label == ticks[1].Label {
				t.Errorf("%v, log %v: ticks %v", values, log, ticks)
			}
			if svg := render(t, New("", p), "svg"); bytes.Contains(svg, []byte("NaN")) {
				t.Errorf("%v, log %v: NaN in the picture", values, log)
			}
		}
	}
}

func TestEnvelopeKeepsEveryExtreme(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var run envelope
	var all []vg.Length
	for i := range 100_000 {
		all = append(all, vg.Length(100*random.NormFloat64()))
		run.add(vg.Point{X: (vg.Length(i) + 0.5) / 1000 * pixel, Y: all[i]})
	}
	kept := run.take()
	if len(kept) > 400 {
		t.Errorf("%d points for 100 columns", len(kept))
	}
	for column := range slices.Chunk(all, 1000) {
		for _, extreme := range []vg.Length{slices.Min(column), slices.Max(column)} {
			if !slices.ContainsFunc(kept, func(at vg.Point) bool { return math.Abs(float64(at.Y-extreme)) < float64(pixel) }) {
				t.Fatalf("lost the extreme %v", extreme)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `<b>&$x^2$`
	long := sampled(strings.Repeat("long", 500)+"[7]", 9, math.Cos)
	decoder := xml.NewDecoder(bytes.NewReader(render(t, New("a\x00b", TimeSeries("", sampled(name, 9, math.Sin), long)), "svg")))
	var texts []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	shortened := func(s string) bool { return strings.HasSuffix(s, "[7]") && len(s) < 60 }
	if !slices.Contains(texts, name) || !slices.Contains(texts, "a b") || !slices.ContainsFunc(texts, shortened) {
		t.Errorf("texts: %q", texts)
	}
}

func TestUnknownFormatNamesTheKnownOnes(t *testing.T) {
	if err := New("").Write(io.Discard, "gif"); err == nil || !strings.Contains(err.Error(), "svg") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPNG(b *testing.B) {
	for name, f := range map[string]*Figure{
		"smooth": New("Title", TimeSeries("state", sampled("x", 2000, math.Sin), sampled("y", 2000, math.Cos))),
		"noisy":  New("Title", TimeSeries("", sampled("x", 1_000_000, func(float64) float64 { return rand.NormFloat64() }))),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := f.Write(io.Discard, "png"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestPDFImagesAreUpright(t *testing.T) {
	viewer, err := exec.LookPath("pdftoppm")
	if err != nil {
		t.Skip("needs pdftoppm")
	}
	command := exec.Command(viewer, "-png", "-r", "20", "-")
	command.Stdin = bytes.NewReader(render(t, imageGrid("", 1, Image{Values: mat.NewDense(2, 1, []float64{1, 0})}), "pdf"))
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	page, err := png.Decode(bytes.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	size := page.Bounds().Size()
	top, _, _, _ := page.At(size.X/2, size.Y/4).RGBA()
	bottom, _, _, _ := page.At(size.X/2, 3*size.Y/4).RGBA()
	if top >= bottom {
		t.Errorf("the dark row is not at the top: brightness %d above %d", top, bottom)
	}
}

func TestTraceIsBoundedAndKeepsSpikes(t *testing.T) {
	var trace Trace
	const steps = 1_000_000
	for i := range steps + 1 {
		value := math.Sin(float64(i))
		if i%100_003 == 7 {
			value = 5
		}
		trace.Add(float64(i), value)
	}
	s := trace.Series("v")
	spikes := len(slices.DeleteFunc(slices.Clone(s.Values), func(v float64) bool { return v != 5 }))
	if len(s.T) > 25_000 || spikes != 10 || !slices.IsSorted(s.T) || s.T[0] != 0 || s.T[len(s.T)-1] != steps {
		t.Errorf("%d points from %v to %v, with %d spikes", len(s.T), s.T[0], s.T[len(s.T)-1], spikes)
	}
}
