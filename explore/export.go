package explore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

// export answers with the view as a picture in the house style. Headers give its name, and any warning.
func export(ctx context.Context, w http.ResponseWriter, v *view) error {
	f, err := v.figure(ctx)
	if err != nil {
		return err
	}
	f.Footnotes = v.values()
	f.Relabel(v.system.Caption)
	var picture bytes.Buffer
	if err := f.Write(&picture, v.Format); err != nil {
		return err
	}
	w.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension("."+v.Format), "application/octet-stream"))
	w.Header().Set("Picture-Name", url.PathEscape(v.title()+"."+v.Format))
	w.Header().Set("Picture-Warning", url.PathEscape(f.Warning()))
	_, err = picture.WriteTo(w)
	return err
}

// values lists the sliders that have moved, and the other parameters while they take only a few lines.
func (v *view) values() (texts []string) {
	const mostListed = 24
	sliders := v.currentSliders()
	for _, s := range sliders {
		_, moved := v.Changes[s.Name]
		switch {
		case s.State && moved:
			texts = append(texts, fmt.Sprintf("initial %s = %.7g", s.Name, s.Value))
		case moved || !s.State && len(sliders) <= mostListed:
			texts = append(texts, fmt.Sprintf("%s = %.7g", s.Name, s.Value))
		}
	}
	return texts
}

func (v *view) figure(ctx context.Context) (*figure.Figure, error) {
	runs, err := v.runs(ctx)
	if err != nil {
		return nil, err
	}
	if v.recalling() {
		if v.Cue == nil {
			v.Cue = v.plane.Through
		}
		return figure.Recall(v.title(), v.memory, v.Cue, runs[0].final), nil
	}
	p, err := v.portrait(ctx)
	if err != nil {
		return nil, err
	}
	v.hideLayers(p)
	b := &phase.Basins{}
	var panel *figure.Panel
	if v.Layers["basins"] {
		if b, _, err = v.basins(ctx, cmp.Or(v.Cells, mostCells)); err != nil {
			return nil, err
		}
		panel = figure.PortraitOver(b, p)
	} else {
		panel = figure.Portrait(p)
	}
	if p.Rate != nil {
		panel.Y.Min, panel.Y.Max = v.plane.Min[1], v.plane.Max[1]
	}
	for _, r := range runs {
		panel.Run(r.Line.points(), r.Backward)
	}
	for _, c := range p.Cycles {
		if c.Stable && len(runs) > 0 { // which would hide it
			panel.Orbit(c.Lines)
		}
	}
	if v.projected() && v.Layers["cycles"] {
		panel.Attractors(b, v.plane)
	}
	panel.Title = strings.Join(v.caveats(), "; ")
	if v.projected() {
		panel.Title = "flow and nullclines: " + panel.Title
	}
	return figure.Tall(v.title(), panel), nil
}

func (v *view) hideLayers(p *phase.Portrait) {
	for layer, hide := range map[string]func(){
		"flow": func() { p.Streamlines = nil }, "energy": func() { p.Energy = nil }, "equilibria": func() { p.Equilibria = nil },
		"manifolds": func() { p.Stable, p.Unstable = nil, nil }, "cycles": func() { p.Cycles = nil },
		"nullclines": func() { clear(p.Nullclines[:]); clear(p.Still[:]) },
	} {
		if !v.Layers[layer] {
			hide()
		}
	}
}
