package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/sweep"
)

func init() { register(sweepCommand) }

func sweepCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sweep MODEL",
		Short:   "Make many runs, and write a row for each",
		Example: `  dynsim sweep two-neurons.yaml --starts starts.csv --final final.npy`,
	}
	var study studyFlags
	var final string
	study.declare(command.Flags())
	command.Flags().StringVar(&final, "final", "", "write only the final states, to this .npy or .csv `FILE`")
	_ = command.MarkFlagRequired("final")
	return modelCommand(command, func(j *job) error {
		plan, err := study.plan(j, true)
		if err != nil {
			return err
		}
		return j.writeFinal(plan, final)
	})
}

func (j *job) writeFinal(plan *sweep.Plan, path string) error {
	w, err := data.Create(path, plan.Columns(), j.inputs...)
	if err != nil {
		return err
	}
	defer w.Discard()
	work := plan.Work()
	work.Progress = j.progress("sweeping")
	err = work.Stream(j.ctx, func(_ int, rows []float64) error {
		for row := range slices.Chunk(rows, work.Width) {
			if err := w.WriteRow(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	j.warnAll(plan.Warnings())
	failed, first := plan.Failures()
	if failed == work.Rows {
		return first
	} else if failed > 0 {
		j.warn("%s failed, and their rows are NaN; the first was %v", count(failed, "run"), first)
	}
	j.report("runs", work.Rows)
	j.wrote(path)
	return w.Commit()
}
