package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/models/art"
)

// The files in which simulate leaves what an ART network has learned.
const (
	templatesFile = "templates.csv"
	rangeFile     = "range.csv"
	classesFile   = "classes.csv"
)

func predictART(j *job, task *art.Task, path, folder string) error {
	saved, err := loadART(j, task, folder)
	if err != nil {
		return err
	}
	rows, err := task.Table.LoadRows(path)
	if err != nil {
		return err
	}
	predictions, err := task.Predict(saved, rows)
	if err != nil {
		return inFile(path, err)
	}
	j.say("%s: applied the templates in %s to %s", j.title(), folder, count(len(predictions), "row"))
	j.say("%s", worded(predictions, task.Map))
	columns, categories, classes := []string{"category"}, []int{}, []any{}
	for _, p := range predictions {
		categories, classes = append(categories, p.Category), append(classes, p.Label)
		if task.HasClassNames() && p.Class != "" {
			classes[len(classes)-1] = p.Class
		}
	}
	if j.report("categories", categories); task.Map {
		j.report("classes", classes)
		columns = append(columns, "class")
	}
	return j.tableWithText("predictions.csv", columns, len(predictions), func(k int) ([]float64, []string) {
		p := predictions[k]
		if task.HasClassNames() {
			return []float64{float64(p.Category)}, []string{p.Class}
		}
		return []float64{float64(p.Category), p.Label}[:len(columns)], nil
	})
}

func loadART(j *job, task *art.Task, folder string) (saved art.Saved, err error) {
	templates, ranges, classes := filepath.Join(folder, templatesFile), filepath.Join(folder, rangeFile), filepath.Join(folder, classesFile)
	if _, err := os.Stat(templates); err != nil {
		return saved, badInput("there is no %s; train the network with simulate first, or name its folder with --weights", templates)
	}
	j.inputs = append(j.inputs, templates, ranges, classes)
	if saved.Templates, err = data.Load(templates); err == nil && task.Range != nil {
		saved.Range, err = data.Load(ranges)
	}
	if err != nil || !task.HasClassNames() {
		return saved, err
	}
	trained, err := data.LoadExamples(classes, data.Columns{})
	if err == nil && !slices.Equal(trained.Classes, task.Table.Classes) {
		err = expr.Errorf(expr.Pos{File: classes}, "the templates were trained on other classes than the model's table has; train again")
	}
	return saved, err
}

// worded lists the first few predictions: in ARTMAP their labels, and otherwise their categories.
func worded(predictions []art.Prediction, labelled bool) string {
	heading, words := "Categories: ", make([]string, len(predictions))
	for k, p := range predictions {
		if words[k] = strconv.Itoa(p.Category); labelled {
			heading, words[k] = "Predicted labels: ", cmp.Or(p.Class, "?")
		}
	}
	return heading + firstWords(words)
}

func firstWords(words []string) string {
	const most = 26 // about a line
	if len(words) > most {
		words = append(words[:most:most], "...")
	}
	return strings.Join(words, " ")
}

// tableWithText is tableOf for rows that end in text.
func (j *job) tableWithText(name string, columns []string, rows int, row func(int) ([]float64, []string)) error {
	return j.table(name, columns, func(w *data.Writer) error {
		for i := range rows {
			values, text := row(i)
			if err := w.WriteRow(values, text...); err != nil {
				return err
			}
		}
		return nil
	})
}
