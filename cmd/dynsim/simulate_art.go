package main

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/ode"
)

// followART reads the categories off the equations, or computes them by the discrete algorithm.
func followART(s *simulation) error {
	family, ok := s.system.Family.(art.Family)
	if !ok {
		return nil
	}
	if s.system.Lookup("patterns") != nil {
		templates, _, _ := art.Files(s.flags.out)
		if err := s.canWrite(templates); err != nil {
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
	s.ownAccount = family.F2 != art.Distributed && !s.flags.given.Changed("columns")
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
		s.draw("boxes", func() *figure.Figure { return figure.Boxes(s.title(), r.Boxes()) })
	}
	return errors.Join(s.writeLearned(r), s.writeTested(r))
}

func responses(all []art.Response) object {
	categories, resets := make([]int, len(all)), make([]int, len(all))
	for k, response := range all {
		categories[k], resets[k] = response.Category, response.Resets
	}
	return object{{"categories", categories}, {"resets", resets}}
}

func (s *simulation) sayTraining(r *art.Result) {
	training := r.Training()
	if len(training) == 0 {
		return
	}
	s.say("Learning: %s, %s, %s; %d of %s committed",
		count(r.Patterns, "pattern"), count(r.Epochs, "epoch"), count(r.Resets(), "reset"), r.Committed, count(len(r.Templates), "node"))
	lastEpoch := (len(training) - 1) / r.Patterns
	s.say("Categories: %s", firstWords(training[lastEpoch*r.Patterns:], func(r art.Response) string { return strconv.Itoa(r.Category) }))
	if epochs := r.StableAfter(); epochs > 0 {
		s.say("No pattern changed its category after %s", count(epochs, "epoch"))
	} else if lastEpoch > 0 {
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
	s.say("Test: %s, %d in no category. %s", count(len(tested), "pattern"), novel, worded(r.Tested(), r.Map))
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

// writeLearned writes the tables of the training, if there was any.
func (s *simulation) writeLearned(r *art.Result) error {
	training := r.Training()
	if len(training) == 0 {
		return nil
	}
	err := s.tableOf("categories.csv", []string{"epoch", "pattern", "category", "resets"}, len(training), func(k int) []float64 {
		return []float64{float64(k / r.Patterns), float64(r.Row(k)), float64(training[k].Category), float64(training[k].Resets)}
	})
	if err != nil {
		return err
	}
	written, err := r.Save(s.flags.out, s.inputs...)
	s.wrote(written...)
	return err
}

// writeTested writes the tables of the test patterns, if there were any.
func (s *simulation) writeTested(r *art.Result) error {
	tested, labels := r.Testing(), r.Predictions()
	if len(tested) == 0 {
		return nil
	}
	columns := []string{"pattern", "category", "resets"}
	if r.Map {
		columns = append(columns, "label")
	}
	err := s.tableOf("classified.csv", columns, len(tested), func(k int) []float64 {
		return []float64{float64(k), float64(tested[k].Category), float64(tested[k].Resets), labels[k]}[:len(columns)]
	})
	if r.Activities == nil || err != nil {
		return err
	}
	activities := mat.NewDense(len(r.Activities), len(r.Activities[0]), slices.Concat(r.Activities...))
	return s.matrixTable("activities.csv", data.Numbered("y", activities), activities)
}
