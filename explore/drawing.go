package explore

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
)

// numbers travel as their bytes, which is quick, and keeps NaN. Lines are x and y in turn, with NaN between two.
type numbers []float64

func (n numbers) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(n))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// broken ends a line.
func (n numbers) broken() numbers { return append(n, math.NaN(), math.NaN()) }

// points returns the lines as one, with the gaps in it.
func (n numbers) points() (line phase.Line) {
	for at := range slices.Chunk(n, 2) {
		line = append(line, [2]float64(at))
	}
	return line
}

// A drawing holds lines by their kind, which the page's style sheet knows.
type drawing map[string]numbers

func (d drawing) add(kind string, lines ...phase.Line) {
	for _, line := range lines {
		if len(line) == 0 {
			continue
		}
		if len(line) == 1 { // a line of no length has round ends, and so is a dot
			line = phase.Line{line[0], line[0]}
		}
		flat := d[kind]
		for _, at := range line {
			flat = append(flat, at[:]...)
		}
		d[kind] = flat.broken()
	}
}

// portrait returns that of the plane. Where runs do not keep to that, it has the equilibria of the whole system in
// place of the slice's, and leaves cycles to the basins.
func (v *view) portrait(ctx context.Context) (*phase.Portrait, error) {
	if !v.projected() {
		return v.flow.Portrait(ctx, v.plane)
	}
	p, err := v.flow.Sketch(ctx, v.plane)
	if err != nil {
		return nil, err
	}
	equilibria, err := v.allEquilibria(ctx)
	p.Equilibria = slices.DeleteFunc(slices.Clone(equilibria), func(e equilibrium.Point) bool {
		return e.Isolated && p.Copies(e.State) == nil
	})
	return p, err
}

// A portrait is one as the page draws it.
type portrait struct {
	Lines      drawing  `json:"lines"`
	Equilibria []mark   `json:"equilibria"`
	Cycles     []string `json:"cycles"`
}

type mark struct {
	At          [2]float64            `json:"at"`
	Stability   equilibrium.Stability `json:"stability"`
	Name        string                `json:"name"`
	Eigenvalues []string              `json:"eigenvalues"`
}

func drawn(p *phase.Portrait) *portrait {
	d := &portrait{Lines: drawing{}}
	d.Lines.add("rate", p.Rate)
	d.Lines.add("flow", p.Streamlines...)
	d.Lines.add("nullcline-x", p.Nullclines[0]...)
	d.Lines.add("nullcline-y", p.Nullclines[1]...)
	d.Lines.add("stable-manifold", p.Stable...)
	d.Lines.add("unstable-manifold", p.Unstable...)
	d.Lines.add("threshold", p.Thresholds...)
	d.Lines.add("reset", p.Resets...)
	for _, contour := range p.Energy {
		d.Lines.add("energy", contour.Lines...)
	}
	for _, c := range p.Cycles {
		stability := string(c.Stability())
		d.Lines.add(stability+"-cycle", c.Lines...)
		d.Cycles = append(d.Cycles, fmt.Sprintf("%s, period %s", stability, brief(c.Period)))
	}
	for _, e := range p.Equilibria {
		name := e.Describe()
		if e.BeyondThreshold {
			e.Stability = "unreachable"
		}
		for _, at := range p.Copies(e.State) {
			d.Equilibria = append(d.Equilibria, mark{at, e.Stability, name, inPairs(e.Eigenvalues)})
		}
		for _, member := range e.Members {
			d.Lines.add("set", phase.Line{p.Place(member)})
		}
	}
	return d
}

// inPairs writes the leading eigenvalues, with each complex pair as one.
func inPairs(eigenvalues []complex128) (texts []string) {
	const mostListed = 6
	for _, z := range eigenvalues {
		switch {
		case imag(z) < 0:
		case len(texts) == mostListed:
			return append(texts, "…")
		case imag(z) == 0:
			texts = append(texts, brief(real(z)))
		case imag(z) > 0:
			texts = append(texts, brief(real(z))+" ± "+brief(imag(z))+"i")
		}
	}
	return texts
}

// A diagram is a bifurcation diagram as the page draws it.
type diagram struct {
	// Size is the length of a state.
	Size     int      `json:"size"`
	Branches []branch `json:"branches"`
	Note     string   `json:"note"`
}

// A branch holds equilibria or cycles, with their states one after another. A bifurcation is a branch of one, with a Label.
type branch struct {
	Name   string  `json:"name"`
	Label  string  `json:"label"`
	Stable bool    `json:"stable"`
	Values numbers `json:"values"`
	States numbers `json:"states"`
	// The rest is empty for equilibria.
	Periods numbers `json:"periods"`
	Min     numbers `json:"min"`
	Max     numbers `json:"max"`
}

// diagram returns the bifurcation diagram along a slider, at the values of the others.
func (v *view) diagram(ctx context.Context) (*diagram, error) {
	if !slices.ContainsFunc(v.sliders, func(s slider) bool { return s.Name == v.Vary.Name }) {
		return nil, fmt.Errorf("%.60q has no slider", v.Vary.Name)
	}
	var notes []string
	if omitted := phase.Omitted(v.whole); omitted != nil {
		notes = []string{"The rates are taken " + strings.Join(omitted, ", ")}
	}
	found, err := phase.Bifurcations(ctx, v.flow.System, v.Vary.Name, v.Vary.From, v.Vary.To)
	if err != nil {
		return nil, fmt.Errorf("%s%w", strings.Join(append(notes, ""), ". "), err)
	}
	d, stability := &diagram{Size: v.system.Size()}, map[bool]string{true: "stable", false: "unstable"}
	for _, b := range found.Branches {
		d.Branches = append(d.Branches, branch{Name: stability[b.Stable] + " equilibrium", Stable: b.Stable, Values: b.Values, States: slices.Concat(b.States...)})
	}
	for _, b := range found.Cycles {
		d.Branches = append(d.Branches, branch{
			Name: stability[b.Stable] + " cycle", Stable: b.Stable, Values: b.Values, States: slices.Concat(b.States...),
			Periods: b.Periods, Min: slices.Concat(b.Min...), Max: slices.Concat(b.Max...),
		})
	}
	for _, p := range found.Points {
		d.Branches = append(d.Branches, branch{Name: p.String(), Label: p.Type.Abbreviation(), Values: numbers{p.Value}, States: p.State})
	}
	for _, p := range found.CyclePoints {
		d.Branches = append(d.Branches, branch{
			Name: p.Type.Name(), Label: p.Type.Abbreviation(), Values: numbers{p.Value}, States: p.State, Periods: numbers{p.Period}, Min: p.Min, Max: p.Max,
		})
	}
	if slices.ContainsFunc(found.Branches, func(b phase.Branch) bool { return b.Copies > 2 }) { // mirror images are both listed
		notes = append(notes, "one branch stands for all that a symmetry makes equivalent")
	}
	d.Note = strings.Join(append(notes, found.Warnings...), "; ")
	return d, nil
}
