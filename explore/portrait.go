package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
)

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
		if len(texts) == mostListed {
			return append(texts, "…")
		}
		if imag(z) == 0 {
			texts = append(texts, brief(real(z)))
		} else if imag(z) > 0 {
			texts = append(texts, brief(real(z))+" ± "+brief(imag(z))+"i")
		}
	}
	return texts
}
