package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

// ErrRefused marks a request that this machine or its cluster does not take.
var ErrRefused = errors.New("cannot submit")

// maxShards is the largest MaxArraySize that a cluster can have.
const maxShards = 4_000_001

// Array is a request for a task for each shard that lacks rows.
type Array struct {
	// Command is run in the current folder, with "--shard=I/N" appended, where N is Shards and I
	// counts from 0. It must open the same store as Shared, and compute that shard.
	Command []string
	Shards  int
	// Options are passed on to sbatch.
	Options []string
	// Detach returns as soon as the tasks are in the queue.
	Detach bool
	// Progress, if set, is told now and then how many rows are missing.
	Progress func(missing int)
	// Held, if set, is told each new [Status.Reason] while Run waits.
	Held func(job, reason string)
}

// Check returns an [ErrRefused] if it is plain that the array cannot be submitted.
func (a Array) Check() error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return fmt.Errorf("%w: sbatch was not found, so this machine does not reach a Slurm cluster", ErrRefused)
	}
	if a.Shards < 1 || a.Shards > maxShards {
		return fmt.Errorf("%w %d tasks: an array has from 1 to %d", ErrRefused, a.Shards, maxShards)
	}
	if i := slices.IndexFunc(a.Options, ownOption); i >= 0 {
		return fmt.Errorf("%w with the option %.40q, since dynsim decides that itself", ErrRefused, a.Options[i])
	}
	return nil
}

// script is the same for every job. Paths and names reach it as arguments, so no shell ever reads
// them. It opens its own log, since sbatch would take a % or \ in the log's path for a pattern.
const script = `#!/bin/sh
# usage: job.sh LOG_FOLDER WORKING_FOLDER SHARDS COMMAND...
exec >"$1/task-$SLURM_ARRAY_TASK_ID.log" 2>&1
cd "$2" || exit
shards=$3
shift 3
exec "$@" --shard="$SLURM_ARRAY_TASK_ID/$shards"
`

// ownOption reports whether an option of sbatch would change how the tasks are numbered, started or awaited.
func ownOption(option string) bool {
	return regexp.MustCompile(`^(-[aW]|--(array|wrap|wait)(=|$))`).MatchString(option)
}

// submit queues a task for each of some shards, and returns at once. The folder gets their logs.
func (a Array) submit(ctx context.Context, folder string, tasks []int) (job, error) {
	here, err := os.Getwd()
	if err != nil {
		return job{}, err
	}
	j := job{Shards: a.Shards}
	if j.Script, err = scriptIn(folder); err != nil {
		return j, err
	}
	if err := atomicfile.WriteBytes(j.Script, nil, []byte(script)); err != nil {
		return j, err
	}
	// Without a number from sbatch, a short job may end before it is found in the queue.
	options := slices.DeleteFunc(slices.Clone(a.Options), func(option string) bool { return option == "--quiet" || option == "-Q" })
	// A last option that lacks its value takes the "--", and so leaves the rest alone.
	arguments := slices.Concat(
		[]string{"--job-name=dynsim", "--output=/dev/null", "--parsable", "--array=" + indexList(tasks)}, options,
		[]string{"--", j.Script, filepath.Dir(j.Script), here, strconv.Itoa(a.Shards)}, a.Command)
	// An interrupt must not come between the submission and learning its number.
	ctx = context.WithoutCancel(ctx)
	output, err := call(ctx, "sbatch", arguments...)
	match := regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`).FindStringSubmatch(output)
	switch {
	case match != nil && err == nil:
		j.ID, j.Cluster = match[1], match[2]
	case j.find(ctx): // sbatch may lose the controller's answer
	case err != nil:
		return j, fmt.Errorf("%w: %w%s", ErrRefused, err, limitAdvice(ctx, tasks))
	default:
		return j, fmt.Errorf("%w: sbatch gave no job number, and no such job is in the queue; leave out options such as --test-only", ErrRefused)
	}
	return j, nil
}

func scriptIn(folder string) (string, error) { return filepath.Abs(filepath.Join(folder, "job.sh")) }

// limitAdvice explains a refusal that is due to the size of the array, for which sbatch gives no reason.
func limitAdvice(ctx context.Context, tasks []int) string {
	config, _ := call(ctx, "scontrol", "show", "config")
	if match := regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`).FindStringSubmatch(config); match != nil {
		if limit, _ := strconv.Atoi(match[1]); tasks[len(tasks)-1] >= limit {
			return fmt.Sprintf("; this cluster's MaxArraySize allows at most %d tasks", limit)
		}
	}
	return ""
}

// indexList writes rising numbers as in "0-3,7".
func indexList(tasks []int) string {
	var ranges []string
	for i := 0; i < len(tasks); i++ {
		first := tasks[i]
		for i+1 < len(tasks) && tasks[i+1] == tasks[i]+1 {
			i++
		}
		ranges = append(ranges, strconv.Itoa(first))
		if tasks[i] > first {
			ranges[len(ranges)-1] += "-" + strconv.Itoa(tasks[i])
		}
	}
	return strings.Join(ranges, ",")
}
