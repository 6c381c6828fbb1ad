package modelfile

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

// A draft is a spec whose family is not yet made, since model and options come in any order.
type draft struct {
	model.Spec
	family, options *entry
	table           *tableSpec
}

// The keys of a model file. The JSON Schema lists the same ones.
var (
	modelFields = map[string]field[draft]{
		"name":       func(d *document, e entry, s *draft) { s.Name = strings.TrimSpace(d.text(e.value, e.key)) },
		"model":      func(_ *document, e entry, s *draft) { s.family = &e },
		"options":    func(_ *document, e entry, s *draft) { s.options = &e },
		"parameters": func(d *document, e entry, s *draft) { s.Parameters = d.defs(e) },
		"equations":  func(d *document, e entry, s *draft) { s.Equations = d.defs(e) },
		"initial":    func(d *document, e entry, s *draft) { s.Initial = d.defs(e) },
		"time":       func(d *document, e entry, s *draft) { s.Time = d.value(e) },
		"solver":     func(d *document, e entry, s *draft) { readFields(d, e.value, e.key, solverFields, &s.Spec) },
		"energy":     func(d *document, e entry, s *draft) { s.Energy = d.value(e) },
		"region":     func(d *document, e entry, s *draft) { s.Region = d.defs(e) },
		"angles":     func(d *document, e entry, s *draft) { s.Angles = d.defs(e) },
		"history":    func(d *document, e entry, s *draft) { s.History = d.defs(e) },
		"labels":     func(d *document, e entry, s *draft) { s.Labels = d.labels(e) },
		"events":     func(d *document, e entry, s *draft) { s.Events = d.events(e) },
		"noise":      func(d *document, e entry, s *draft) { s.Noise = d.defs(e) },
		"plots":      func(d *document, e entry, s *draft) { s.Plots = d.plots(e) },
		"table":      func(d *document, e entry, s *draft) { s.table = d.table(e) },
		"seed":       func(d *document, e entry, s *draft) { s.Seed = d.seed(e) },
	}
	solverFields = map[string]field[model.Spec]{
		"method": func(d *document, e entry, s *model.Spec) { s.Solver.Method, s.MethodPos = d.method(e), d.pos(e.value) },
		"dt":     func(d *document, e entry, s *model.Spec) { s.Solver.Dt = d.positive(e) },
		"rtol":   func(d *document, e entry, s *model.Spec) { s.Solver.Rtol = d.positive(e) },
		"atol":   func(d *document, e entry, s *model.Spec) { s.Solver.Atol = d.positive(e) },
		"max_dt": func(d *document, e entry, s *model.Spec) { s.Solver.MaxDt = d.positive(e) },
	}
	eventFields = map[string]field[model.EventSpec]{
		"name": func(d *document, e entry, s *model.EventSpec) { s.Name = d.text(e.value, e.key) },
		"when": func(d *document, e entry, s *model.EventSpec) { s.When = d.value(e) },
		"set":  func(d *document, e entry, s *model.EventSpec) { s.Set = d.defs(e) },
		"stop": func(d *document, e entry, s *model.EventSpec) { s.Stop = d.truth(e) },
	}
)

// readYAML takes resolve to find the files that the model names.
func readYAML(file, text string, resolve func(name string) string) (spec model.Spec, err error) {
	defer expr.Catch(&err)
	d, root := parseDocument(file, text)
	s := draft{Spec: model.Spec{Pos: d.pos(root)}}
	readFields(d, root, "a model file", modelFields, &s)
	if s.family != nil {
		s.Pos, s.Family = s.family.pos, d.family(*s.family, s.options)
	} else if s.options != nil {
		fail(s.options.pos, "options choose the variant of a family; name one with model, or remove them")
	}
	if s.table != nil {
		s.Table, err = s.table.load(s.Family, resolve)
	}
	return s.Spec, err
}

func (d *document) events(list entry) []model.EventSpec {
	n := d.resolve(list.value)
	if n.Kind != yaml.SequenceNode && !isEmpty(n) {
		fail(d.pos(n), "events must be a list; start each with a dash, as in \"- {when: v > 30, set: {v: -65}}\"")
	}
	var events []model.EventSpec
	for _, item := range n.Content {
		event := model.EventSpec{Pos: d.pos(item)}
		readFields(d, item, "an event", eventFields, &event)
		if event.When.IsZero() {
			fail(event.Pos, "this event has no condition; add one, such as \"when: v > 30\"")
		}
		events = append(events, event)
	}
	return events
}

func (d *document) labels(e entry) map[string]string {
	labels := map[string]string{}
	for _, label := range d.entries(e.value, e.key) {
		labels[label.key] = d.text(label.value, label.key)
	}
	return labels
}

func (d *document) method(e entry) string {
	name := d.word(e)
	if name != "" && !slices.Contains(ode.Methods(), ode.Override(model.Solver{}, model.Solver{Method: name}).Method) {
		fail(d.pos(e.value), "there is no method %.40q; leave it out to let dynsim choose, or correct it: %s", name, expr.Suggest(name, ode.Methods()))
	}
	return name
}

func (d *document) truth(e entry) bool {
	switch d.word(e) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
	default:
		fail(d.pos(e.value), "%s must be true or false", e.key)
	}
	return false
}

func (d *document) seed(e entry) uint64 {
	seed, err := strconv.ParseUint(d.word(e), 10, 64)
	if err != nil {
		fail(d.pos(e.value), "the seed must be a whole number from 0 to 2^64 - 1, in digits")
	}
	return seed
}

// positive reads a setting, which may be arithmetic on numbers such as 1/64.
func (d *document) positive(e entry) float64 {
	v := d.value(e)
	syntax, err := expr.Parse(v.Text, v.Pos)
	if err == nil {
		if x, ok := constantOf(syntax); ok && x > 0 && finite.Is(x) {
			return x
		}
	}
	fail(v.Pos, "%s must be a positive number, such as 0.01 or 1e-6, and cannot use parameters", e.key)
	return 0
}

func constantOf(syntax *expr.Syntax) (x float64, ok bool) {
	node, err := expr.NewScope(0, nil).Build(expr.Definition{Body: syntax})
	if err != nil || len(node.Shape) > 0 {
		return 0, false
	}
	return expr.Fold(node)[0].Uniform()
}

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

// A tableSpec names the table of examples that a model learns from.
type tableSpec struct {
	pos  expr.Pos
	file string
	data.Columns
}

var tableFields = map[string]field[tableSpec]{
	"file":   func(d *document, e entry, s *tableSpec) { s.file = d.text(e.value, e.key) },
	"target": func(d *document, e entry, s *tableSpec) { s.Target = d.text(e.value, e.key) },
	"inputs": func(d *document, e entry, s *tableSpec) {
		list := d.resolve(e.value)
		if list.Kind != yaml.SequenceNode {
			fail(d.pos(list), "inputs must be a list of headings, such as [length, width]")
		}
		for _, item := range list.Content {
			s.Inputs = append(s.Inputs, d.text(item, "a heading"))
		}
	},
}

func (d *document) table(e entry) *tableSpec {
	s := &tableSpec{pos: e.pos}
	if d.resolve(e.value).Kind == yaml.ScalarNode {
		s.file = d.text(e.value, e.key)
	} else {
		readFields(d, e.value, e.key, tableFields, s)
	}
	if s.file == "" || strings.HasPrefix(s.file, "load(") {
		fail(e.pos, "table takes the plain name of a file, as in \"table: iris.csv\" or \"table: {file: iris.csv, target: species}\"")
	}
	return s
}

func (s *tableSpec) load(family model.Family, resolve func(string) string) (*data.Examples, error) {
	switch f := family.(type) {
	case art.Family:
		s.Unsupervised = !f.Map
	case learning.Competitive, learning.Kohonen:
		s.Unsupervised = true
	case learning.Feedforward, learning.RBF:
	default:
		fail(s.pos, "table gives examples to art, artmap, feedforward, rbf, competitive or kohonen; in other models, read data with load(\"file\")")
	}
	return data.LoadExamples(resolve(s.file), s.Columns)
}
