package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/internal/atomicfile"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/ode"
)

func init() { extendSimulate(followART) }

// followART reads the categories off the equations, or computes them by the discrete algorithm.
func followART(s *simulation) error {
	family, ok := s.system.Family.(art.Family)
	if !ok {
		return nil
	}
	if s.system.Lookup("patterns") != nil {
		if err := s.canWrite("templates.csv"); err != nil {
			return err
		}
	}
	if family.Algorithm == art.Discrete {
		s.solve = nil
		result, err := art.Run(s.ctx, s.system, &ode.Options{Progress: s.progress("learning")})
		if err != nil {
			return err
		}
		s.say("%s: the discrete algorithm", s.title())
		return s.reportART(result)
	}
	observer := art.Observe(s.system, &s.options)
	s.ownPictures = family.F2 != art.Distributed && !s.flags.given.Changed("columns")
	s.onEnd = append(s.onEnd, func(end *ode.Result) error {
		result, err := observer.Result(s.ctx, end)
		if err == nil {
			err = s.reportART(result)
		}
		if err != nil || s.flags.noPlots {
			return err
		}
		search, err := observer.Search(s.ctx)
		if search != nil && err == nil {
			s.draw("search", func() *figure.Figure { return figure.Search(s.title(), search) })
		}
		return err
	})
	return nil
}

// canWrite tries a file in the output folder, so that no long run ends in a refusal.
func (s *simulation) canWrite(name string) error {
	trial, err := atomicfile.Create(s.output(name), s.inputs...)
	if err == nil {
		trial.Discard()
	}
	return err
}

func (s *simulation) reportART(r *art.Result) error {
	s.warnAll(r.Warnings)
	s.results = append(responses(r.Training()), field{"templates", r.Templates}, field{"committed", r.Committed})
	if r.Map {
		s.results.set("labels", r.NodeLabels)
	}
	s.sayTraining(r)
	s.reportTest(r)
	s.reportAgreement(r.Agreement, len(r.Responses))
	if r.Committed > 0 {
		s.draw("templates", func() *figure.Figure { return figure.Templates(s.title(), r) })
	}
	if _, features := r.Features.Dims(); features == 2 && r.Coding == art.Complement {
		s.draw("boxes", func() *figure.Figure { return figure.Boxes(s.title(), r) })
	}
	return s.writeART(r)
}

func responses(all []art.Response) object {
	categories, resets := make([]int, len(all)), make([]int, len(all))
	for k, response := range all {
		categories[k], resets[k] = response.Category, response.Resets
	}
	return object{{"categories", categories}, {"resets", resets}}
}

// listed words the categories of the first few responses.
func listed(all []art.Response) string {
	const most = 26
	text := ""
	for _, response := range all[:min(len(all), most)] {
		text += fmt.Sprint(" ", response.Category)
	}
	if len(all) > most {
		text += " ..."
	}
	return text
}

func (s *simulation) sayTraining(r *art.Result) {
	training := r.Training()
	if len(training) == 0 {
		return
	}
	resets := 0
	for _, response := range training {
		resets += response.Resets
	}
	s.say("Learning: %s, %s, %s; %d of %s committed",
		count(r.Patterns, "pattern"), count(r.Epochs, "epoch"), count(resets, "reset"), r.Committed, count(len(r.Templates), "node"))
	epochs := slices.Collect(slices.Chunk(training, r.Patterns))
	last := len(epochs) - 1
	s.say("Categories:%s", listed(epochs[last]))
	stable := last
	for stable > 0 && slices.EqualFunc(epochs[stable-1], epochs[last], func(a, b art.Response) bool { return a.Category == b.Category }) {
		stable--
	}
	if stable < last {
		s.say("No pattern changed its category after %s", count(stable+1, "epoch"))
	} else if last > 0 {
		s.say("Categories still changed in the last epoch")
	}
}

func (s *simulation) reportTest(r *art.Result) {
	tested := r.Testing()
	if len(tested) == 0 {
		return
	}
	test := responses(tested)
	novel := 0
	for _, response := range tested {
		if response.Category < 0 {
			novel++
		}
	}
	s.say("Test: %s, %d in no category:%s", count(len(tested), "pattern"), novel, listed(tested))
	if r.Map {
		test.set("predictions", r.Predictions())
	}
	if accuracy := r.Accuracy(); !math.IsNaN(accuracy) {
		test.set("accuracy", accuracy)
		s.say("Accuracy on the test patterns: %.4g%%", 100*accuracy)
	}
	if r.Activities != nil {
		test.set("activities", r.Activities)
	}
	s.results.set("test", test)
}

func (s *simulation) reportAgreement(a *art.Agreement, presentations int) {
	if a == nil {
		return
	}
	s.results.set("agrees", a.Agrees)
	verdict := "does not agree"
	if !a.Expected {
		verdict = "follows slow learning only roughly"
	}
	if a.Agrees {
		s.say("The discrete algorithm agrees in every category, reset and template")
	} else {
		s.say("The discrete algorithm %s: it differs in %d of %s, and by up to %.2g in the templates",
			verdict, a.Differing, count(presentations, "presentation"), a.TemplateError)
	}
}

// writeART writes the tables. What a run loaded, it does not write again unless it has changed.
func (s *simulation) writeART(r *art.Result) error {
	var tables []artTable
	if training := r.Training(); len(training) > 0 {
		tables = append(tables, artTable{"categories", []string{"epoch", "pattern", "category", "resets"}, len(training), func(k int) []float64 {
			return []float64{float64(k / r.Patterns), float64(r.Row(k)), float64(training[k].Category), float64(training[k].Resets)}
		}})
		if memory := r.Memory(); memory != nil {
			table := matrixTable("templates", "T", memory)
			if r.Map {
				table.columns[len(table.columns)-1] = "label"
			}
			tables = append(tables, table)
		}
		if r.Range != nil && !errors.Is(s.canWrite("range.csv"), atomicfile.ErrInput) {
			tables = append(tables, matrixTable("range", "feature", r.Range))
		}
	}
	if tested, predictions := r.Testing(), r.Predictions(); len(tested) > 0 {
		columns := []string{"pattern", "category", "resets"}
		if r.Map {
			columns = append(columns, "label")
		}
		tables = append(tables, artTable{"classified", columns, len(tested), func(k int) []float64 {
			return []float64{float64(k), float64(tested[k].Category), float64(tested[k].Resets), predictions[k]}[:len(columns)]
		}})
	}
	if a := r.Activities; a != nil {
		tables = append(tables, matrixTable("activities", "y", mat.NewDense(len(a), len(a[0]), slices.Concat(a...))))
	}
	for _, table := range tables {
		if err := s.table(table.name+".csv", table.columns, table.fill); err != nil {
			return err
		}
	}
	return nil
}

type artTable struct {
	name    string
	columns []string
	rows    int
	row     func(int) []float64
}

func matrixTable(name, column string, m *mat.Dense) artTable {
	rows, width := m.Dims()
	columns := make([]string, width)
	for i := range columns {
		columns[i] = model.Label(column, expr.Shape{width}, i)
	}
	return artTable{name, columns, rows, m.RawRowView}
}

func (t artTable) fill(w *data.Writer) error {
	for i := range t.rows {
		if err := w.WriteRow(t.row(i)); err != nil {
			return err
		}
	}
	return nil
}
