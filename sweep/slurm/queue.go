package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A task is one element of an array, as Slurm remembers it.
type task struct {
	job    string
	state  string // such as "RUNNING" or "TIMEOUT"
	reason string // why it is pending
}

// states holds the tasks of one job by their index.
type states map[int]task

var endStates = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

func (t task) ended() bool { return slices.Contains(endStates, t.state) }

// active returns the number of tasks that have not ended.
func (s states) active() (count int) {
	for _, t := range s {
		if !t.ended() {
			count++
		}
	}
	return count
}

// reason returns why the first pending task waits, unless that is only for its turn.
func (s states) reason() string {
	for _, index := range slices.Sorted(maps.Keys(s)) {
		if t := s[index]; t.state == "PENDING" && !slices.Contains([]string{"None", "Priority", "Resources", "JobArrayTaskLimit"}, t.reason) {
			return t.reason
		}
	}
	return ""
}

// ask has Slurm say how the tasks stand. It knows them by their script too, since Slurm reuses the numbers of jobs.
// Without a number, it looks among the user's jobs for one that has not ended.
func (j job) ask(ctx context.Context) (states, error) {
	arguments := []string{"--noheader", "--array", "--all", "--format=%F|%K|%T|%r|%o"}
	if j.ID == "" {
		arguments = append(arguments, "--user="+strconv.Itoa(os.Getuid()), "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING")
	} else {
		arguments = append(arguments, "--jobs="+j.ID, "--states=all")
	}
	if j.Cluster != "" {
		arguments = append(arguments, "--clusters="+j.Cluster)
	}
	output, err := call(ctx, "squeue", arguments...)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") { // which it says of a job that ended long ago
		return nil, err
	}
	found := states{}
	script, _, _ := strings.Cut(j.Script, "\n")
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(line, "|", 5); len(fields) == 5 && strings.HasPrefix(fields[4], script) {
			if index, err := strconv.Atoi(fields[1]); err == nil {
				found[index] = task{fields[0], fields[2], fields[3]}
			}
		}
	}
	return found, nil
}

// find fills in the number of a job that is in the queue, and reports whether there is one.
func (j *job) find(ctx context.Context) bool {
	tasks, _ := j.ask(ctx) // if Slurm does not answer, the submission has its own error
	for _, t := range tasks {
		j.ID = t.job
	}
	return j.ID != ""
}

// wait returns when all tasks have ended, and calls tick whenever it has looked. It looks ever
// less often, to spare the controller, and bears with one that does not answer for a while.
func (j job) wait(ctx context.Context, tick func(states)) (states, error) {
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
		tick(tasks)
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
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_") || strings.HasPrefix(entry, "SBATCH_WAIT=") || strings.HasPrefix(entry, "SLURM_CPUS_PER_TASK=")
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

// job is a submitted array.
type job struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Script  string `json:"script,omitempty"`
	Shards  int    `json:"shards"`
}
