package slurm

import (
	"bytes"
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
	"time"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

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

// job is a submitted array.
type job struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Shards  int    `json:"shards"`
}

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
	if folder, err = filepath.Abs(folder); err != nil {
		return job{}, err
	}
	path := filepath.Join(folder, "job.sh")
	if err := atomicfile.WriteBytes(path, nil, []byte(script)); err != nil {
		return job{}, err
	}
	arguments := slices.Concat(
		[]string{"--job-name=dynsim", "--output=/dev/null"}, a.Options,
		[]string{"--parsable", "--array=" + indexList(tasks), path, folder, here, strconv.Itoa(a.Shards)}, a.Command)
	// An interrupt must not come between the submission and learning its number.
	output, err := call(context.WithoutCancel(ctx), "sbatch", arguments...)
	if err != nil {
		return job{}, fmt.Errorf("%w: %w%s", ErrRefused, err, limitAdvice(ctx, tasks))
	}
	match := regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`).FindStringSubmatch(output)
	if match == nil {
		return job{}, fmt.Errorf("%w: sbatch gave no job number, but %.200q", ErrRefused, output)
	}
	return job{match[1], match[2], a.Shards}, nil
}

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

// states holds the state of each task that Slurm still remembers, such as "RUNNING" or "TIMEOUT".
type states map[int]string

var endStates = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

// active returns the number of tasks that have not ended.
func (s states) active() (count int) {
	for _, state := range s {
		if !slices.Contains(endStates, state) {
			count++
		}
	}
	return count
}

// ask has Slurm say how the tasks stand.
func (j job) ask(ctx context.Context) (states, error) {
	arguments := []string{"--noheader", "--array", "--all", "--states=all", "--format=%K %T", "--jobs=" + j.ID}
	if j.Cluster != "" {
		arguments = append(arguments, "--clusters="+j.Cluster)
	}
	output, err := call(ctx, "squeue", arguments...)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") { // which it says of a job that ended long ago
		return nil, err
	}
	found := states{}
	for _, match := range regexp.MustCompile(`(?m)^(\d+) ([A-Z_]+)$`).FindAllStringSubmatch(output, -1) {
		task, _ := strconv.Atoi(match[1])
		found[task] = match[2]
	}
	return found, nil
}

// wait returns when all tasks have ended, and calls tick whenever it has looked. It looks ever
// less often, to spare the controller, and bears with one that does not answer for a while.
func (j job) wait(ctx context.Context, tick func()) (states, error) {
	const patience = 10
	began, failures := time.Now(), 0
	for {
		tasks, err := j.ask(ctx)
		failures++
		if err == nil {
			failures = 0
		}
		if failures == patience || err == nil && tasks.active() == 0 {
			return tasks, err
		}
		tick()
		select {
		case <-ctx.Done():
			return tasks, ctx.Err()
		case <-time.After(min(max(time.Since(began)/10, time.Second/2), time.Minute)):
		}
	}
}

// call runs one of Slurm's commands, without the variables by which a user's habits would
// hide tasks, make sbatch wait, or give a task the CPU count of the job that submits it.
func call(ctx context.Context, name string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, name, arguments...)
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SBATCH_WAIT=") || strings.HasPrefix(entry, "SLURM_CPUS_PER_TASK=")
	})
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case complaint.Len() > 0:
		err = errors.New(strings.TrimSpace(complaint.String()))
	default:
		err = fmt.Errorf("%s: %w", name, err)
	}
	return string(output), err
}
