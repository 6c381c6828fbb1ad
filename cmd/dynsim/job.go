package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/internal/files/results"
	"github.com/dynsim/dynsim/internal/memory"
	"github.com/dynsim/dynsim/model"
)

// A job is one command on one model. It gathers what the command has to tell,
// and prints it at the end: as a summary, or with --json as one object.
type job struct {
	ctx    context.Context
	system *model.System
	path   string // of the model file
	flags  *sharedFlags
	inputs []string // the files that no output may replace
	folder *results.Folder
	// inconclusive keeps the earlier results of the command, since this job makes none to replace them.
	inconclusive bool
	// verdict is an error that the job ends with although its results are complete.
	verdict error

	stdout, stderr io.Writer

	summary  strings.Builder
	fields   object
	warnings []string
	printed  sync.Map // the warnings that did not wait for the end
	written  []string
	drawing  errgroup.Group
	drawn    sync.Map // the warning of each picture, by its path
	bar      *progressBar
}

// modelCommand completes a command that takes a model file and the shared flags.
// Declare the command's own flags first, so that its help lists them first.
func modelCommand(command *cobra.Command, work func(*job) error) *cobra.Command {
	flags := &sharedFlags{}
	flags.declare(command.Flags())
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one model file, and was given %d; 'dynsim example' lists some to start from", command.Name(), len(args))
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		j := &job{ctx: command.Context(), path: args[0], flags: flags, stdout: command.OutOrStdout(), stderr: command.ErrOrStderr()}
		j.bar = newProgressBar(j.stderr, "")
		err := j.open()
		if err == nil {
			err = work(j)
		}
		return j.close(err)
	}
	return command
}

// copiesOfState is about the least memory that a command needs, in copies of the state: a solver's
// stages, rows and the names of columns. What needs more checks for itself.
const copiesOfState = 32

func (j *job) open() error {
	j.flags.format = strings.ToLower(j.flags.format)
	if !slices.Contains(figure.Formats, j.flags.format) {
		return badInput("--format: unknown format %.60q; %s", j.flags.format, expr.Suggest(j.flags.format, figure.Formats))
	}
	if j.flags.out == "" {
		j.flags.out = filepath.Join("out", j.stem())
	}
	if info, err := os.Stat(j.flags.out); err == nil && !info.IsDir() {
		return badInput("--out: %s is a file; name a folder", j.flags.out)
	}
	j.folder = results.In(j.flags.out, j.flags.given.Name())
	file, system, err := j.flags.load(j.path)
	if err != nil {
		return err
	}
	if err := memory.Check(copiesOfState * system.Size()); err != nil {
		return expr.Errorf(expr.Pos{File: j.path}, "%v", err)
	}
	j.system, j.inputs = system, file.Inputs()
	j.warnAll(file.Warnings)
	collectIfLarge()
	return nil
}

// collectIfLarge keeps the heap from doubling between collections if it is mostly large
// arrays, since those cost the collector little.
func collectIfLarge() {
	const (
		largeHeap    = 64 << 20 // bytes
		bytesPerScan = 8        // of the heap, for each that the collector must read
		growth       = 10       // percent
	)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() > largeHeap+bytesPerScan*heap[1].Value.Uint64() {
		debug.SetGCPercent(growth)
		runtime.GC()
	}
}

// close waits for the pictures and prints the outcome, which is also what a failed job got done.
func (j *job) close(err error) error {
	j.bar.remove()
	if failure := j.drawing.Wait(); failure != nil {
		err = cmp.Or(err, failure)
		j.inconclusive = true // a file that is listed as written may be the user's
	}
	for _, path := range j.written {
		if warning, _ := j.drawn.Load(path); warning != nil && warning != "" {
			j.warn("%s: %s", filepath.Base(path), warning)
		}
	}
	err = cmp.Or(j.recordResults(err), j.verdict)
	if j.flags.json {
		if _, said := errors.AsType[exitStatus](err); err != nil && !said {
			_, message := explain(err)
			j.report("error", message)
		}
		j.report("files", j.written)
		j.report("warnings", j.warnings)
		return errors.Join(err, printJSON(j.stdout, j.fields))
	}
	j.sayFiles()
	_, failure := io.WriteString(j.stdout, j.summary.String())
	for _, warning := range j.warnings {
		if _, printed := j.printed.Load(warning); !printed {
			fmt.Fprintln(j.stderr, "warning:", warning)
		}
	}
	return errors.Join(err, failure)
}

// recordResults removes the command's stale results after a job that got done, and returns the job's error or its own.
func (j *job) recordResults(err error) error {
	_, said := errors.AsType[exitStatus](err)
	switch {
	case j.inconclusive:
		return err
	case err == nil || said:
		return cmp.Or(j.folder.Replace(j.written, j.inputs), err)
	case j.written != nil:
		return errors.Join(err, j.folder.Add(j.written))
	}
	return err
}

func (j *job) sayFiles() {
	names := map[string][]string{}
	for _, path := range j.written {
		names[filepath.Dir(path)] = append(names[filepath.Dir(path)], filepath.Base(path))
	}
	for _, folder := range slices.Sorted(maps.Keys(names)) {
		if len(names[folder]) == 1 && folder != filepath.Clean(j.flags.out) {
			j.say("Wrote %s", filepath.Join(folder, names[folder][0]))
		} else {
			j.say("Wrote to %s: %s", folder, strings.Join(names[folder], ", "))
		}
	}
}

func (j *job) stem() string { return strings.TrimSuffix(filepath.Base(j.path), filepath.Ext(j.path)) }

// title names the model in summaries and pictures.
func (j *job) title() string { return cmp.Or(j.system.Name, j.stem()) }

// say adds a line to the summary for a person.
func (j *job) say(format string, args ...any) { fmt.Fprintf(&j.summary, format+"\n", args...) }

// report sets a field of the JSON object. See appendJSON for what a value may be.
func (j *job) report(key string, value any) { j.fields.set(key, value) }

func (j *job) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

func (j *job) warnAll(warnings []string) { j.warnings = append(j.warnings, warnings...) }

// warnEarly prints a warning of work in progress, which the user may not want to wait for. It
// must not be called from two goroutines at once, and the warning must still be given to warn.
func (j *job) warnEarly(warning string) {
	if _, printed := j.printed.LoadOrStore(warning, true); !printed {
		j.bar.print("warning: " + warning)
	}
}

// warnNow is warnEarly and warn.
func (j *job) warnNow(warnings ...string) {
	for _, warning := range warnings {
		j.warnEarly(warning)
	}
	j.warnAll(warnings)
}

// progress returns a function that is told the fraction of the work that is
// done, from any goroutine. On a terminal, long work then shows a bar with the
// time left, until the job ends or starts another.
func (j *job) progress(label string) func(fraction float64) {
	j.bar.remove()
	j.bar = newProgressBar(j.stderr, label)
	return j.bar.set
}

// requireTime refuses a model that does not say how long to run.
func (j *job) requireTime() error {
	if j.system.Start == j.system.End {
		return expr.Errorf(expr.Pos{File: j.path}, "the model does not say how long to run; add \"time: 100\", or pass --time 100")
	}
	return nil
}

// output returns the path of a file in the output folder.
func (j *job) output(name string) string { return j.folder.Path(name) }

// wrote lists files in the summary and the JSON. Tables and pictures call it themselves.
func (j *job) wrote(paths ...string) { j.written = append(j.written, paths...) }

// picture writes a figure in the output folder, under a name without its
// extension. Unless --no-plots is given, it calls draw on another goroutine, so
// what draw reads must no longer change.
func (j *job) picture(name string, draw func() *figure.Figure) {
	if j.flags.noPlots {
		return
	}
	path, inputs, system := j.output(name+"."+j.flags.format), j.inputs, j.system
	j.wrote(path)
	j.drawing.Go(func() error {
		f := draw()
		f.Relabel(system.Caption)
		err := f.Save(path, inputs...)
		j.drawn.Store(path, f.Warning())
		return err
	})
}

// loads protects the file of a path for [data.Load], which may name a part of it, from being replaced.
func (j *job) loads(path string) {
	file, _, _ := strings.Cut(path, expr.PartSeparator)
	j.inputs = append(j.inputs, file)
}

func nodesOf(quantities []model.Quantity) (nodes []*expr.Node) {
	for _, q := range quantities {
		nodes = append(nodes, q.Node)
	}
	return nodes
}
