package art

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
)

// Pictures returns a view of each committed template in the shape of a pattern, with its number and label.
// Complement coding puts the half for absent features under the half for present ones.
func (r *Result) Pictures() (titles []string, pictures []*mat.Dense) {
	_, features := r.Features.Dims()
	for j, template := range r.Templates[:r.Committed] {
		title, width := fmt.Sprint(j), r.Width
		if r.Map {
			title += fmt.Sprintf(" (label %s)", r.Table.ClassName(r.NodeLabels[j]))
		}
		if width == features || r.Coding == Thermometer {
			width = len(template)
		}
		titles, pictures = append(titles, title), append(pictures, mat.NewDense(len(template)/width, width, template))
	}
	return titles, pictures
}

// Boxes returns, for complement coding, the box that each category spans in the units of the data, with its
// patterns of the last epoch, or without training its test patterns. A last entry has those of no category.
func (r *Result) Boxes() []data.Cluster {
	if r.Coding != Complement {
		return nil
	}
	_, features := r.Features.Dims()
	clusters := make([]data.Cluster, r.Committed+1)
	for j, template := range r.Templates[:r.Committed] {
		high := slices.Repeat([]float64{1}, features)
		floats.Sub(high, template[features:])
		clusters[j] = data.Cluster{Low: r.unscaled(template[:features]), High: r.unscaled(high), Class: r.prediction(j, r.NodeLabels).Class}
	}
	last := cmp.Or(len(r.Training()), len(r.Responses))
	for k := max(len(r.Training())-r.Patterns, 0); k < last; k++ {
		c := &clusters[(r.Responses[k].Category+len(clusters))%len(clusters)]
		c.Points = append(c.Points, r.unscaled(r.Features.RawRowView(r.Row(k))))
	}
	return clusters
}

func (t *Task) unscaled(features []float64) []float64 {
	raw := slices.Clone(features)
	for i := 0; t.Range != nil && i < len(raw); i++ {
		raw[i] = t.Range.At(0, i) + raw[i]*(t.Range.At(1, i)-t.Range.At(0, i))
	}
	return raw
}
