package modelfile

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Write writes a system as a YAML model file that gives the same run. A family is written as its
// equations, and load("...") keeps its file name.
func Write(w io.Writer, system *model.System) error {
	spec := system.Spec
	if spec == nil {
		return errors.New("the system has no Spec to write, since it was made from a Go function or derived from another")
	}
	root := mapping(0)
	put(root, "name", text(system.Name))
	put(root, "parameters", definitions(spec.Parameters, 0))
	put(root, "equations", definitions(spec.Equations, 0))
	put(root, "initial", definitions(spec.Initial, 0))
	put(root, "history", definitions(spec.History, 0))
	put(root, "angles", definitions(spec.Angles, 0))
	put(root, "noise", definitions(spec.Noise, 0))
	put(root, "events", events(spec.Events))
	put(root, "energy", valueNode(spec.Energy))
	put(root, "region", definitions(spec.Region, 0))
	put(root, "time", timeNode(system))
	put(root, "solver", solverNode(system.Solver))
	put(root, "plots", plotsNode(spec.Plots))
	put(root, "labels", labelsNode(system.Labels))
	if system.Seed != 0 {
		put(root, "seed", text(strconv.FormatUint(system.Seed, 10)))
	}
	content, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func mapping(style yaml.Style) *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Style: style} }

// put adds an entry, unless its value is empty.
func put(to *yaml.Node, key string, value *yaml.Node) {
	if value.Value != "" || len(value.Content) > 0 {
		to.Content = append(to.Content, text(key), value)
	}
}

// text leaves the quoting to the encoder, but for what would read as no value at all.
func text(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	if isEmpty(n) {
		n.Style = yaml.SingleQuotedStyle
	}
	return n
}

func definitions(defs []model.Def, style yaml.Style) *yaml.Node {
	n := mapping(style)
	for _, d := range defs {
		put(n, d.Name, valueNode(d.Value))
	}
	return n
}

func labelsNode(labels map[string]string) *yaml.Node {
	n := mapping(0)
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		put(n, name, text(labels[name]))
	}
	return n
}

func valueNode(v model.Value) *yaml.Node {
	if v.Array != nil {
		return arrayNode(*v.Array)
	}
	if v.Items == nil {
		lines := strings.Split(v.Text, "\n")
		for i := range lines {
			lines[i] = strings.TrimSpace(lines[i])
		}
		return text(strings.Join(lines, " "))
	}
	return list(len(v.Items), func(i int) *yaml.Node { return valueNode(v.Items[i]) })
}

func arrayNode(a expr.Array) *yaml.Node {
	if len(a.Shape) == 0 {
		return number(a.Data[0])
	}
	return list(a.Shape[0], func(i int) *yaml.Node { return arrayNode(a.Row(i)) })
}

// list puts scalars on one line, and anything larger on a line each.
func list(length int, item func(int) *yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: make([]*yaml.Node, length)}
	for i := range n.Content {
		n.Content[i] = item(i)
		if n.Content[i].Kind != yaml.ScalarNode {
			n.Style = 0
		}
	}
	return n
}

func number(x float64) *yaml.Node { return text(strconv.FormatFloat(x, 'g', -1, 64)) }

func events(specs []model.EventSpec) *yaml.Node {
	return list(len(specs), func(i int) *yaml.Node {
		n := mapping(0)
		put(n, "name", text(specs[i].Name))
		put(n, "when", valueNode(specs[i].When))
		put(n, "set", definitions(specs[i].Set, yaml.FlowStyle))
		if specs[i].Stop {
			put(n, "stop", text("true"))
		}
		return n
	})
}

func timeNode(system *model.System) *yaml.Node {
	if system.Start == system.End {
		return text("")
	}
	if system.Start == 0 {
		return number(system.End)
	}
	return valueNode(model.Of([]float64{system.Start, system.End}))
}

func solverNode(s model.Solver) *yaml.Node {
	n := mapping(yaml.FlowStyle)
	put(n, "method", text(s.Method))
	for i, x := range []float64{s.Dt, s.Rtol, s.Atol, s.MaxDt} {
		if x != 0 {
			put(n, []string{"dt", "rtol", "atol", "max_dt"}[i], number(x))
		}
	}
	return n
}

func plotsNode(plots []model.PlotSpec) *yaml.Node {
	all := mapping(0)
	for _, p := range plots {
		n := mapping(0)
		if p.Axes != [2]string{} {
			put(n, "axes", list(2, func(i int) *yaml.Node { return text(p.Axes[i]) }))
		}
		put(n, "paths", definitions(p.Paths, 0))
		put(n, "lines", definitions(p.Lines, 0))
		put(n, "points", definitions(p.Points, 0))
		put(n, "images", definitions(p.Images, 0))
		put(n, "contours", valueNode(p.Contours))
		put(n, "boundary", valueNode(p.Boundary))
		put(n, "spectrum", definitions(p.Spectra, 0))
		put(n, "autocorrelation", definitions(p.Autocorrelations, 0))
		put(n, "transient", valueNode(p.Transient))
		put(all, p.Name, n)
	}
	return all
}
