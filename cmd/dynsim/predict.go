package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/learning"
)

func init() { register(predictCommand) }

func predictCommand() *cobra.Command {
	var rows, weights string
	command := &cobra.Command{
		Use:   "predict MODEL --rows FILE",
		Short: "Apply a network that simulate has trained to new rows",
		Example: `  dynsim simulate backprop.yaml
  dynsim predict backprop.yaml --rows new.csv`,
	}
	command.Flags().StringVar(&rows, "rows", "", "the `FILE` of inputs, one example to a row, or a series")
	command.Flags().StringVar(&weights, "weights", "", "the folder `DIR` of the learned weights (default: weights in the output folder)")
	return modelCommand(command, func(j *job) error { return predict(j, rows, cmp.Or(weights, j.output(weightsFolder))) })
}

func predict(j *job, path, folder string) error {
	network := learning.At(j.system, j.system.End, j.system.Initial())
	if network == nil {
		return expr.Errorf(expr.Pos{File: j.path}, "predict needs a model that learns from data: feedforward, rbf, competitive, kohonen or boltzmann")
	}
	if path == "" {
		return badInput("predict needs the new inputs; name their file with --rows")
	}
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return badInput("there are no weights in %s; train the network with simulate first, or name their folder with --weights", folder)
	}
	load := func(path string) (expr.Array, error) {
		j.inputs = append(j.inputs, path)
		return data.Load(path)
	}
	network, err := network.Load(func(name string) (expr.Array, error) { return load(filepath.Join(folder, name+".npy")) })
	if err != nil {
		return inFile(folder, err)
	}
	table, err := load(path)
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
	j.say("%s: applied the weights in %s to %s", j.title(), folder, count(outputs.RawMatrix().Rows, "row"))
	return j.tellPredictions(network, outputs)
}

// inFile gives a place to an error that has none.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*expr.Error](err); ok && fault.Pos == (expr.Pos{}) {
		fault.Pos.File = path
	}
	return err
}

func (j *job) tellPredictions(network *learning.Network, outputs *mat.Dense) error {
	rows, columns := outputs.Dims()
	name := map[learning.Kind]string{learning.Supervised: "output", learning.Quantiser: "winner", learning.Distribution: "probability"}[network.Kind]
	header := []string{name}
	if columns > 1 {
		header = make([]string, columns)
		for k := range header {
			header[k] = model.Label(name, expr.Shape{columns}, k)
		}
	}
	j.report("outputs", expr.Array{Shape: expr.Shape{rows, columns}, Data: outputs.RawMatrix().Data})
	if classes := network.Classifier(); classes != nil {
		labels := make([]float64, rows)
		for i := range labels {
			labels[i] = classes.Labels[classes.OfOutput(outputs.RawRowView(i))]
		}
		j.report("classes", labels)
		var both mat.Dense
		both.Augment(outputs, mat.NewVecDense(rows, labels))
		outputs, header = &both, append(header, "class")
	}
	return j.table("predictions.csv", header, func(w *data.Writer) error {
		for i := range rows {
			if err := w.WriteRow(outputs.RawRowView(i)); err != nil {
				return err
			}
		}
		return nil
	})
}
