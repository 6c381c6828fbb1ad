package main

import (
	"cmp"
	"os"
	"strconv"

	"github.com/dynsim/dynsim/models/art"
)

func predictART(j *job, task *art.Task, path, folder string) error {
	templates, ranges, classNames := art.Files(folder)
	j.inputs = append(j.inputs, templates, ranges, classNames)
	if _, err := os.Stat(templates); err != nil {
		return badInput("there is no %s; train the network with simulate first, or name its folder with --weights", templates)
	}
	saved, err := task.Load(folder)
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
	j.report("categories", categories)
	if task.Map {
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

// worded lists the first few predictions: in ARTMAP their labels, and otherwise their categories.
func worded(predictions []art.Prediction, labelled bool) string {
	if labelled {
		return "Predicted labels: " + firstWords(predictions, func(p art.Prediction) string { return cmp.Or(p.Class, "?") })
	}
	return "Categories: " + firstWords(predictions, func(p art.Prediction) string { return strconv.Itoa(p.Category) })
}
