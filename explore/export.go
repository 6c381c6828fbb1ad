package explore

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

// export answers with the view as a picture in the house style.
func export(ctx context.Context, w http.ResponseWriter, v *view) error {
	f, err := v.figure(ctx)
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := f.Write(&picture, v.Format); err != nil {
		return err
	}
	w.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension("."+v.Format), "application/octet-stream"))
	_, err = picture.WriteTo(w)
	return err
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
	p, err := v.flow.Portrait(ctx, v.plane)
	if err != nil {
		return nil, err
	}
	for layer, hide := range map[string]func(){
		"flow": func() { p.Streamlines = nil }, "energy": func() { p.Energy = nil }, "equilibria": func() { p.Equilibria = nil },
		"manifolds": func() { p.Stable, p.Unstable = nil, nil }, "cycles": func() { p.Cycles = nil },
		"nullclines": func() { clear(p.Nullclines[:]); clear(p.Still[:]) },
	} {
		if !v.Layers[layer] {
			hide()
		}
	}
	var panel *figure.Panel
	if v.Layers["basins"] {
		b, err := v.flow.Basins(ctx, v.plane.Grid(cmp.Or(v.Cells, mostCells)))
		if err != nil {
			return nil, err
		}
		panel = figure.PortraitOver(b, p)
	} else {
		panel = figure.Portrait(p)
	}
	if p.Rate != nil {
		panel.Y.Min, panel.Y.Max = v.plane.Min[1], v.plane.Max[1]
	}
	for i, r := range runs {
		var line phase.Line
		for at := range slices.Chunk(r.Line, 2) {
			if p.Rate != nil {
				at[1] = 0
			}
			line = append(line, [2]float64(at))
		}
		panel.Run(line, v.Starts[i].Backward)
	}
	panel.Title = strings.Join(v.caveats(), "; ")
	return figure.Tall(v.title(), panel), nil
}
