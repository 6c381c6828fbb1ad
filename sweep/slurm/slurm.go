// Package slurm computes the rows of a [chunks.Store] as a Slurm job array. It only
// calls sbatch, squeue and scancel: Slurm does the scheduling.
package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/dynsim/dynsim/internal/files/atomicfile"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// jobName is the file in which a store remembers its latest job.
const jobName = "job.json"

// Status is how the work on a store stands.
type Status struct {
	// Job is Slurm's number for the latest job, or empty, and Active counts its tasks that have not ended.
	Job    string
	Active int
	// Reason is Slurm's word for why tasks do not start, unless they only wait for their turn.
	Reason string
	// Missing is the number of rows that no chunk holds.
	Missing int
	// Failures word the tasks that ended without finishing their shards.
	Failures []string
}

// Run submits what a Shared store lacks, unless its job is still in the queue, and waits
// for the tasks. Rows that are then Missing are no error: to Run again submits just those.
// If the context ends, the job goes on.
func (a Array) Run(ctx context.Context, store *chunks.Store) (Status, error) {
	if err := a.Check(); err != nil {
		return Status{}, err
	}
	j, status, err := a.join(ctx, store)
	if err != nil || status.Active == 0 || a.Detach {
		return status, err
	}
	told := ""
	tasks, err := j.wait(ctx, func(tasks states) {
		if reason := tasks.reason(); reason != "" && reason != told && a.Held != nil {
			told = reason
			a.Held(j.ID, reason)
		}
		if missing, _, err := store.Missing(0); err == nil && a.Progress != nil {
			a.Progress(missing)
		}
	})
	if err != nil {
		return status, err
	}
	return j.status(store, tasks)
}

// join returns the store's job, which it submits if rows are missing and none is in the queue.
func (a Array) join(ctx context.Context, store *chunks.Store) (j job, status Status, err error) {
	const retry = 50 * time.Millisecond
	lock := flock.New(store.Path("job.lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	_, _ = lock.TryLockContext(ctx, retry) // some cluster file systems have no locks; a second job there only repeats work
	defer lock.Close()
	if j, status, err = look(ctx, store); err != nil || status.Active > 0 {
		return j, status, err
	}
	_, lacking, err := store.Missing(a.Shards)
	if err != nil || lacking == nil {
		return j, status, err
	}
	if j, err = a.submit(ctx, store.Path(""), lacking); err != nil {
		return j, status, err
	}
	content, _ := json.Marshal(j) // it is plain data
	status.Job, status.Active = j.ID, len(lacking)
	return j, status, atomicfile.WriteBytes(store.Path(jobName), nil, content)
}

// Look returns how the work stands. It asks Slurm only if a job was submitted for the store.
func Look(ctx context.Context, store *chunks.Store) (Status, error) {
	_, status, err := look(ctx, store)
	return status, err
}

func look(ctx context.Context, store *chunks.Store) (job, Status, error) {
	j, tasks, err := recorded(ctx, store.Path(""))
	if err != nil {
		return j, Status{}, err
	}
	status, err := j.status(store, tasks)
	return j, status, err
}

// recorded returns the latest job of a store's folder, if there is one, and its tasks.
func recorded(ctx context.Context, folder string) (j job, tasks states, err error) {
	content, err := os.ReadFile(filepath.Join(folder, jobName))
	if err == nil && json.Unmarshal(content, &j) == nil {
		script, _ := scriptIn(folder)
		j.Script = cmp.Or(j.Script, script)
		tasks, err = j.ask(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) { // the folder may have left the cluster
		err = nil
	}
	return j, tasks, err
}

// Cancel ends the job of the store in a folder, and waits for its tasks. It returns the
// job's number, or "" if none was in the queue. Call it before the store is discarded.
func Cancel(ctx context.Context, folder string) (string, error) {
	j, tasks, err := recorded(ctx, folder)
	if err != nil || tasks.active() == 0 {
		return "", err
	}
	arguments := []string{j.ID}
	if j.Cluster != "" {
		arguments = append(arguments, "--clusters="+j.Cluster)
	}
	if _, err := call(ctx, "scancel", arguments...); err != nil {
		return "", fmt.Errorf("cannot cancel Slurm job %s, which is still at this study: %w", j.ID, err)
	}
	_, err = j.wait(ctx, func(states) {})
	return j.ID, err
}

func (j job) status(store *chunks.Store, tasks states) (Status, error) {
	missing, lacking, err := store.Missing(j.Shards)
	s := Status{Job: j.ID, Active: tasks.active(), Reason: tasks.reason(), Missing: missing}
	for _, task := range lacking {
		t, known := tasks[task]
		state := t.state
		if known && !t.ended() {
			continue
		} else if !known {
			state = "cancelled before it began, or forgotten by Slurm since"
		}
		failure, path := fmt.Sprintf("task %d of job %s: %s", task, j.ID, state), store.Path(fmt.Sprintf("task-%d.log", task))
		if log, err := os.ReadFile(path); err != nil && state == "FAILED" {
			failure += " without a log; check that every node sees " + store.Path("")
		} else if len(log) > 0 {
			text := strings.TrimSpace(string(log))
			failure += fmt.Sprintf("; %s ends with: %.300s", path, text[strings.LastIndexByte(text, '\n')+1:])
		}
		s.Failures = append(s.Failures, failure)
	}
	return s, err
}

// CPUs returns how many Slurm gave this process, or 0 outside a job. The process may see more.
func CPUs() int {
	for _, name := range []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"} {
		if count, err := strconv.Atoi(os.Getenv(name)); err == nil && count > 0 {
			return count
		}
	}
	return 0
}
