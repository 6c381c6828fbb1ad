package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
	"github.com/dynsim/dynsim/sweep/chunks"
	"github.com/dynsim/dynsim/sweep/slurm"
)

// spreadFlags say where the rows of a large table are computed. Commands that have them keep
// finished chunks on disk, so the same command goes on after any interruption.
type spreadFlags struct {
	shard   shardFlag
	array   slurm.Array
	sbatch  []string
	restart bool
}

func (f *spreadFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.Var((*natural)(&f.array.Shards), "slurm", "submit so many Slurm array tasks, wait for them, and merge")
	flags.StringArrayVar(&f.sbatch, "sbatch", nil, "more `OPTIONS` for sbatch, as in --sbatch '-c 16 --time 2:00:00'")
	flags.BoolVar(&f.array.Detach, "detach", false, "with --slurm, return at once; the same command collects later")
	flags.Var(&f.shard, "shard", "compute only part I of N; the same command without --shard merges")
	flags.BoolVar(&f.restart, "restart", false, "discard the unfinished study in the output folder, and cancel its Slurm job")
	command.MarkFlagsMutuallyExclusive("shard", "slurm")
	command.MarkFlagsMutuallyExclusive("shard", "restart") // each shard would discard the others' work
}

// shardFlag takes I/N. Schedulers count from 0 or from 1, so N/N is another name for 0/N.
type shardFlag chunks.Shard

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) String() string {
	if s.Count == 0 {
		return ""
	}
	return chunks.Shard(*s).String()
}

func (s *shardFlag) Set(text string) error {
	index, total, _ := strings.Cut(text, "/")
	i, err := strconv.Atoi(strings.TrimSpace(index))
	n, also := strconv.Atoi(strings.TrimSpace(total))
	if err != nil || also != nil || n < 1 || i < 0 || i > n {
		return badInput("write I/N, as in 3/8, with I from 0 to N-1 or from 1 to N")
	}
	*s = shardFlag{i % n, n}
	return nil
}

// elsewhere reports whether other processes share the work.
func (f *spreadFlags) elsewhere() bool { return f.array.Shards > 0 || f.shard.Count > 0 }

// prepare checks the flags, and keeps to the CPUs that Slurm gave. Call it before anything is compiled.
func (f *spreadFlags) prepare(j *job) error {
	if cpus := slurm.CPUs(); 0 < cpus && cpus < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cpus)
	}
	if f.array.Shards == 0 {
		if f.array.Detach || f.sbatch != nil {
			return badInput("--detach and --sbatch need --slurm N")
		}
		return nil
	}
	for _, text := range f.sbatch {
		words, err := shellquote.Split(text)
		if err != nil {
			return badInput("--sbatch %.60q: %v", text, err)
		}
		f.array.Options = append(f.array.Options, words...)
	}
	if err := f.array.Check(); err != nil {
		return badInput("%v; leave out --slurm to run here, or give another scheduler --shard I/N", err)
	}
	program, err := os.Executable()
	model, also := filepath.Abs(j.path)
	f.array.Command = slices.Concat([]string{program, j.flags.given.Name(), model, "--out=" + j.flags.out}, j.studyArguments())
	return errors.Join(err, also)
}

// studyArguments returns the flags that were given, without those that only say where and how the work is done and shown.
func (j *job) studyArguments() (arguments []string) {
	incidental := []string{"slurm", "sbatch", "detach", "shard", "restart", "out", "json", "format", "label", "no-plots", "no-browser", "port"}
	j.flags.given.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || slices.Contains(incidental, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			arguments = append(arguments, "--"+flag.Name+"="+value)
		}
	})
	return arguments
}

// source is what a manifest records of the user's own words.
func (j *job) source() any {
	var text []byte
	if info, err := os.Stat(j.path); err == nil && info.Mode().IsRegular() { // a pipe cannot be read twice
		text, _ = os.ReadFile(j.path)
	}
	return struct {
		Flags []string `json:"flags"`
		File  []string `json:"file"`
	}{j.studyArguments(), strings.Split(strings.TrimRight(string(text), "\n"), "\n")}
}

// run computes the work in the store at path. If all rows are then there, and this process
// is no shard, it calls merge and removes the store.
func (f *spreadFlags) run(j *job, path string, work chunks.Work, study any, merge func(*chunks.Store) error) error {
	progress := j.progress("running")
	work.Progress = func(done float64) { progress(done) }
	if f.restart {
		if cancelled, err := slurm.Cancel(j.ctx, chunks.Folder(path)); err != nil {
			return err
		} else if cancelled != "" {
			j.say("Cancelled Slurm job %s, which was at the discarded study", cancelled)
		}
	}
	store, err := chunks.Open(path, work, study, &chunks.Options{Shared: f.elsewhere(), Restart: f.restart, Source: j.source()})
	if err != nil {
		return advise(err)
	}
	defer store.Close()
	complete, err := f.compute(j, store, work.Rows, progress)
	j.report("complete", complete && err == nil)
	if err != nil || !complete {
		j.inconclusive = true
		return advise(err)
	}
	progress = j.progress("merging")
	j.warnAll(store.Warnings())
	if err := merge(store); err != nil {
		return advise(err)
	}
	return store.Remove()
}

func (f *spreadFlags) compute(j *job, store *chunks.Store, rows int, progress func(float64)) (complete bool, err error) {
	if f.shard.Count > 0 {
		if err = store.Compute(j.ctx, chunks.Shard(f.shard)); err == nil {
			j.say("This shard is done, on %s. When all are, the same command without --shard merges them.", count(runtime.GOMAXPROCS(0), "CPU"))
		}
		return false, j.kept(store, rows, err)
	}
	before, err := slurm.Look(j.ctx, store)
	if err != nil {
		return false, err
	}
	j.report("resumed", rows-before.Missing)
	if before.Missing < rows && before.Active == 0 {
		j.say("Going on from %d of %d runs that were done before", rows-before.Missing, rows)
	}
	if f.array.Shards == 0 {
		if before.Active > 0 {
			return false, badInput("Slurm job %s is still at this study; add --slurm N to wait for it, or end it with scancel %[1]s", before.Job)
		}
		return true, j.kept(store, rows, store.Compute(j.ctx, chunks.Shard{}))
	}
	f.array.Progress = func(missing int) { progress(1 - float64(missing)/float64(max(before.Missing, 1))) }
	if before.Failures != nil && before.Active == 0 {
		j.warn("%s had not finished, so the missing runs were submitted again:%s", count(len(before.Failures), "task"), firstFew(before.Failures))
	}
	f.array.Held = func(job, reason string) {
		j.warnNow(fmt.Sprintf("Slurm is not starting job %s, and gives the reason %s. If that will not pass, "+
			"end the job with scancel %[1]s, and give other options under --sbatch", job, reason))
	}
	status, err := f.array.Run(j.ctx, store)
	if status.Reason != "" && f.array.Detach {
		f.array.Held(status.Job, status.Reason)
	}
	j.report("slurm", object{{"job", status.Job}, {"active", status.Active}, {"missing", status.Missing}})
	if status.Active > 0 {
		j.say("Slurm job %s has %s to go, and %d of %d runs are done. The same command collects them, and scancel %[1]s ends the job.",
			status.Job, count(status.Active, "task"), rows-status.Missing, rows)
	} else if err == nil && status.Missing > 0 {
		err = fmt.Errorf("%s did not finish; the same command submits only the %s still missing%s",
			count(len(status.Failures), "task"), count(status.Missing, "run"), firstFew(status.Failures))
	}
	return status.Active == 0, err
}

// manifest writes that of a store in the output folder.
func (j *job) manifest(name string, store *chunks.Store) error {
	return j.wroteUnless(atomicfile.WriteBytes(j.output(name), j.inputs, store.Manifest()), j.output(name))
}

// kept says what an error has left, and returns that error.
func (j *job) kept(store *chunks.Store, rows int, err error) error {
	if err == nil || errors.Is(err, chunks.ErrOtherStudy) {
		return err
	}
	if missing, _, also := store.Missing(0); also == nil && missing < rows {
		j.say("%d of %d runs are kept in %s, and the same command goes on from there", rows-missing, rows, store.Path(""))
	}
	return err
}

func firstFew(lines []string) string {
	const most = 5
	return "\n  " + strings.Join(abridged(lines, most, "and %d more", strings.TrimSpace), "\n  ")
}

// advise adds a remedy to the errors of a store and of Slurm.
func advise(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
	case errors.Is(err, chunks.ErrOtherStudy):
		return badInput("%v\nFinish it as it was begun, choose another folder with --out, or discard it with --restart.", err)
	case errors.Is(err, chunks.ErrBusy):
		return badInput("%v; wait for it to end, or choose another folder with --out", err)
	case errors.Is(err, chunks.ErrIncomplete):
		return fmt.Errorf("%w; the same command computes them again", err)
	case errors.Is(err, slurm.ErrRefused):
		return badInput("%v", err)
	}
	return err
}
