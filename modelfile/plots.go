package modelfile

import (
	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/model"
)

var plotFields = map[string]field[model.PlotSpec]{
	"axes": func(d *document, e entry, p *model.PlotSpec) {
		n := d.resolve(e.value)
		if n.Kind != yaml.SequenceNode || len(n.Content) != 2 {
			fail(e.pos, "axes must be two labels, such as [position, activity]")
		}
		p.Axes = [2]string{d.text(n.Content[0], "a label"), d.text(n.Content[1], "a label")}
	},
	"paths":    func(d *document, e entry, p *model.PlotSpec) { p.Paths = d.defs(e) },
	"lines":    func(d *document, e entry, p *model.PlotSpec) { p.Lines = d.defs(e) },
	"points":   func(d *document, e entry, p *model.PlotSpec) { p.Points = d.defs(e) },
	"images":   func(d *document, e entry, p *model.PlotSpec) { p.Images = d.defs(e) },
	"contours": func(d *document, e entry, p *model.PlotSpec) { p.Contours = d.value(e) },
	"boundary": func(d *document, e entry, p *model.PlotSpec) { p.Boundary = d.value(e) },

	"spectrum":        func(d *document, e entry, p *model.PlotSpec) { p.Spectra = d.defs(e) },
	"autocorrelation": func(d *document, e entry, p *model.PlotSpec) { p.Autocorrelations = d.defs(e) },
	"transient":       func(d *document, e entry, p *model.PlotSpec) { p.Transient = d.value(e) },
}

func (d *document) plots(all entry) (plots []model.PlotSpec) {
	for _, e := range d.entries(all.value, all.key) {
		plot := model.PlotSpec{Name: e.key, Pos: e.pos}
		readFields(d, e.value, "a plot", plotFields, &plot)
		plots = append(plots, plot)
	}
	return plots
}
