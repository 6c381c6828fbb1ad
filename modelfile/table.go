package modelfile

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/models/learning"
)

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
