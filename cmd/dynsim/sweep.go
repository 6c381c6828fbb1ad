package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/sweep"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// largestCSV is the most numbers in a table that is CSV unless the user says otherwise: about 1 GB.
const largestCSV = 50_000_000

// A sweeper is one sweep command.
type sweeper struct {
	*job
	study       studyFlags
	spread      spreadFlags
	final, kind string
	plan        *sweep.Plan
}

func sweepCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sweep MODEL",
		Short: "Make many runs, here or on a cluster, and write a row for each",
		Example: `  dynsim sweep fitzhugh-nagumo.yaml --vary I=0:2:200 --measure min:v --measure max:v --transient 100
  dynsim sweep lorenz.yaml --vary rho=1:200 --vary sigma=1:30 --latin 1e6 --measure exponent --slurm 50
  dynsim sweep two-neurons.yaml --starts starts.csv --final final.npy`,
	}
	s, flags := &sweeper{}, command.Flags()
	s.study.declare(flags)
	flags.StringVar(&s.kind, "table", "", "the `KIND` of table: csv or npy (default: csv for up to 50 million numbers)")
	flags.StringVar(&s.final, "final", "", "write only the final states, to this .npy or .csv `FILE`")
	s.spread.declare(command)
	command.MarkFlagsMutuallyExclusive("samples", "latin")
	for _, other := range []string{"table", "measure", "no-states"} {
		command.MarkFlagsMutuallyExclusive("final", other)
	}
	return modelCommand(command, func(j *job) error {
		s.job = j
		j.inconclusive = s.final != "" // that file is the user's to name and to keep
		return s.run()
	})
}

func (s *sweeper) run() (err error) {
	j := s.job
	if err := s.spread.prepare(j); err != nil {
		return err
	}
	if s.plan, err = s.study.plan(j, s.final != ""); err != nil {
		return err
	}
	s.plan.OnWarning(j.warnEarly)
	work := s.plan.Work()
	j.report("runs", work.Rows)
	if s.final != "" && !s.spread.elsewhere() && !chunks.Exists(s.final) {
		work.Progress = j.progress("sweeping")
		err := s.write(s.final, func(sink chunks.Sink) error { return work.Stream(j.ctx, sink) })
		j.warnAll(s.plan.Warnings())
		return err
	}
	path, store := s.final, s.final
	if s.final == "" {
		if path, err = s.tablePath(work); err != nil {
			return err
		}
		store = j.output("sweep")
	}
	if err := j.canWrite(path); err != nil {
		return err
	}
	if err := s.checkStep(); err != nil {
		return err
	}
	study, err := s.plan.Describe()
	if err != nil {
		return err
	}
	return s.spread.run(j, store, work, study, func(store *chunks.Store) error { return s.merge(store, path) })
}

// checkStep comes before the runs, so that no hours go into a step that is too large. It leaves out
// --final, which is for bare speed, and work for other machines, which this one may not be fit for.
func (s *sweeper) checkStep() error {
	if s.final != "" || s.spread.elsewhere() {
		return nil
	}
	warnings, err := s.plan.CheckStep(s.ctx)
	s.warnNow(warnings...)
	return err
}

func (s *sweeper) tablePath(work chunks.Work) (string, error) {
	switch kind := strings.ToLower(s.kind); {
	case kind == "csv" || kind == "" && work.Rows <= largestCSV/work.Width:
		return s.output("sweep.csv"), nil
	case kind == "npy" || kind == "":
		return s.output("sweep.npy"), nil
	}
	return "", badInput("--table: unknown kind %.60q; use csv or npy", s.kind)
}

// merge turns a finished store into the table and, without --final, the means, the picture and the manifest.
func (s *sweeper) merge(store *chunks.Store, path string) error {
	if s.final != "" {
		return s.write(path, func(table chunks.Sink) error { return store.Merge(s.ctx, table) })
	}
	var summary *sweep.Summary
	if !s.flags.noPlots {
		summary = s.plan.NewSummary()
	}
	var means *table // nil without repeats, and then no row is emitted
	if columns := s.plan.MeanColumns(); columns != nil {
		means = s.newTable("sweep-means"+filepath.Ext(path), columns)
	}
	average := s.plan.Averaged(func(row []float64) error {
		means.add(row)
		return means.err
	})
	err := s.write(path, func(table chunks.Sink) error {
		return store.Merge(s.ctx, func(first int, rows []float64) error {
			if summary != nil {
				summary.Add(first, rows)
			}
			if err := table(first, rows); err != nil {
				return err
			}
			return average(first, rows)
		})
	})
	if means != nil {
		means.err = cmp.Or(err, means.err)
		err = means.commit()
	}
	if err != nil {
		return err
	}
	s.picture("sweep", func() *figure.Figure { return figure.Sweep(s.title(), summary) })
	return s.manifest("sweep.json", store)
}

// write makes the table from the rows that source gives, and tells how the runs ended.
func (s *sweeper) write(path string, source func(chunks.Sink) error) error {
	w, err := s.plan.NewWriter(path, s.inputs...)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := source(w.Add); err != nil {
		return err
	}
	s.tell(w)
	return s.wroteUnless(w.Commit(), path)
}

// tell says how the runs ended. Some that fail are a result of the study; it is an error if all do.
func (s *sweeper) tell(w *sweep.Writer) {
	runs := s.plan.Work().Rows
	failed, first := w.Failures()
	s.report("failed", failed)
	if s.final == "" {
		var statuses object
		var parts []string
		for status, n := range w.Counts {
			if n > 0 {
				statuses.set(sweep.Status(status).String(), n)
				parts = append(parts, fmt.Sprintf("%d %s", n, sweep.Status(status)))
			}
		}
		s.report("statuses", statuses)
		s.say("%s: %s (%s)", s.title(), count(runs, "run"), strings.Join(parts, ", "))
	}
	switch {
	case failed == runs && runs == 1:
		s.verdict = first
	case failed == runs:
		s.verdict = fmt.Errorf("every run failed; the first was %w", first)
	case failed > 0:
		s.warn("%d of %d runs failed, and their results are NaN; the first was %v", failed, runs, first)
	}
}
