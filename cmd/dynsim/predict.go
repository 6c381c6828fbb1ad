package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/models/learning"
)

func predictCommand() *cobra.Command {
	var rows, weights string
	command := &cobra.Command{
		Use:   "predict MODEL --rows FILE",
		Short: "Apply a network that simulate has trained to new rows",
		Example: `  dynsim simulate backprop.yaml
  dynsim predict backprop.yaml --rows new.csv`,
	}
	command.Flags().StringVar(&rows, "rows", "", "the `FILE` of inputs, one example to a row, or a series")
	command.Flags().StringVar(&weights, "weights", "", "the folder `DIR` of the learned weights or templates (default: where simulate wrote them)")
	return modelCommand(command, func(j *job) error { return predict(j, rows, weights) })
}

func predict(j *job, path, folder string) error {
	network, task := learning.At(j.system, j.system.End, j.system.Initial()), art.TaskOf(j.system)
	if network == nil && task == nil {
		return expr.Errorf(expr.Pos{File: j.path}, "predict needs a model that learns from data: art, artmap, feedforward, rbf, competitive, kohonen or boltzmann")
	}
	if path == "" {
		return badInput("predict needs the new inputs; name their file with --rows")
	}
	j.loads(path)
	if task != nil {
		return predictART(j, task, path, cmp.Or(folder, filepath.Clean(j.flags.out)))
	}
	folder = cmp.Or(folder, j.output(weightsFolder))
	if entries, _ := os.ReadDir(folder); len(entries) == 0 {
		return badInput("there are no weights in %s; train the network with simulate first, or name their folder with --weights", folder)
	}
	j.inputs = append(j.inputs, network.Files(folder)...)
	network, err := network.Load(folder)
	if err != nil {
		return err
	}
	table, err := j.system.Spec.Table.LoadRows(path)
	if err != nil {
		return err
	}
	inputs, err := network.Rows(table)
	if err != nil {
		return inFile(path, err)
	}
	outputs, err := network.Predict(inputs)
	if err != nil {
		return inFile(path, err)
	}
	if warning := network.Unfamiliar(inputs); warning != "" {
		j.warn("%s: %s", path, warning)
	}
	j.say("%s: applied the weights in %s to %s", j.title(), folder, count(outputs.RawMatrix().Rows, "row"))
	return j.tellPredictions(network, outputs)
}

// outputNames says what each kind of network gives.
var outputNames = map[learning.Kind]string{learning.Supervised: "output", learning.Quantiser: "winner", learning.Distribution: "probability"}

func (j *job) tellPredictions(network *learning.Network, outputs *mat.Dense) error {
	rows, columns := outputs.Dims()
	name := outputNames[network.Kind]
	header, values := []string{name}, expr.Array{Shape: expr.Shape{rows, columns}, Data: outputs.RawMatrix().Data}
	j.report("outputs", values)
	if columns > 1 {
		header = data.Numbered(name, outputs)
	} else {
		values.Shape = expr.Shape{rows}
	}
	j.say("%s = %s", name, describe(values))
	if network.Window > 0 {
		j.say("Forecast from the last window: %.6g", outputs.At(rows-1, 0))
	}
	classes := network.Classifier()
	if classes == nil {
		return j.matrixTable("predictions.csv", header, outputs)
	}
	if table := j.system.Spec.Table; table != nil && table.Classes != nil {
		names := classes.Name(outputs)
		j.report("classes", names)
		j.say("class = %s", firstWords(names, strings.TrimSpace))
		t := j.newTable("predictions.csv", append(header, "class"))
		for i, name := range names {
			t.add(outputs.RawRowView(i), name)
		}
		return t.commit()
	}
	labels := classes.Classify(outputs)
	j.report("classes", labels)
	j.say("class = %s", describe(expr.Array{Shape: expr.Shape{rows}, Data: labels}))
	var both mat.Dense
	both.Augment(outputs, mat.NewVecDense(rows, labels))
	return j.matrixTable("predictions.csv", append(header, "class"), &both)
}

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
	columns := []string{"category"}
	if task.Map {
		columns = append(columns, "class")
	}
	t, categories, classes := j.newTable("predictions.csv", columns), []int{}, []any{}
	for _, p := range predictions {
		categories, classes = append(categories, p.Category), append(classes, p.Label)
		if !task.HasClassNames() {
			t.add([]float64{float64(p.Category), p.Label}[:len(columns)])
			continue
		}
		t.add([]float64{float64(p.Category)}, p.Class)
		classes[len(classes)-1] = ifKnown(p.Class, p.Class != "")
	}
	j.report("categories", categories)
	if task.Map {
		j.report("classes", classes)
	}
	return t.commit()
}

// worded lists the first few predictions: in ARTMAP their labels, and otherwise their categories.
func worded(predictions []art.Prediction, labelled bool) string {
	if labelled {
		return "Predicted labels: " + firstWords(predictions, func(p art.Prediction) string { return cmp.Or(p.Class, "?") })
	}
	return "Categories: " + firstWords(predictions, func(p art.Prediction) string { return strconv.Itoa(p.Category) })
}
