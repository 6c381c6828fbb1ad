//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A trial is one noisy study, which real processes carry out in several ways.
type trial struct {
	program, folder string
	want            outcome // of an undisturbed run
}

// awkward is a name that a shell or sbatch would take apart, given the chance.
const awkward = `it's "a" $(name) %j\;`

func newTrial(t *testing.T) *trial {
	folder := filepath.Join(t.TempDir(), awkward)
	s := &trial{program: filepath.Join(folder, "dynsim"), folder: folder}
	if output, err := exec.Command("go", "build", "-o", s.program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const text = "parameters: {a: 1}\nequations:\n  dx/dt: a*x - x^3\nnoise: {x: 0.3}\ntime: 0.2\nsolver: {dt: 0.01}\n"
	if err := os.WriteFile(filepath.Join(folder, awkward+".yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	s.want = s.run(t, "local").exits(0)
	return s
}

func (s *trial) command(out string, flags ...string) *exec.Cmd {
	study := []string{"sweep", awkward + ".yaml", "--vary", "a=-1:1", "--latin", "2e5", "--repeats", "2", "--measure", "mean:x * x", "--table", "npy", "--out", out}
	command := exec.Command(s.program, slices.Concat(study, flags)...)
	command.Dir = s.folder
	return command
}

func (s *trial) finish(t *testing.T, out string, command *exec.Cmd) outcome {
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{t, command.ProcessState.ExitCode(), stdout.String(), stderr.String(), filepath.Join(s.folder, out)}
}

func (s *trial) run(t *testing.T, out string, flags ...string) outcome {
	return s.finish(t, out, s.command(out, flags...))
}

func (s *trial) requireSame(o outcome) {
	o.t.Helper()
	names := []string{"sweep.npy", "sweep.json", "sweep.png", "sweep-means.npy", ".sweep.results"}
	for _, name := range names {
		if o.file(name) != s.want.file(name) {
			o.t.Errorf("%s differs from that of an undisturbed run", name)
		}
	}
	if files, _ := os.ReadDir(o.folder); len(files) != len(names) {
		o.t.Errorf("the folder holds %v", files)
	}
}

func TestAStudyGivesTheSameFilesHoweverItIsRun(t *testing.T) {
	s := newTrial(t)
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) { s.interrupt(t, signal) })
	}
	t.Run("full disk", s.fillDisk)
	t.Run("slurm", func(t *testing.T) {
		if os.Getenv("IN_SLURM_NAMESPACE") == "" { // never submit to a real cluster
			t.Skip("needs the throw-away cluster: .ci/one-node-slurm go test -run SameFiles ./cmd/dynsim")
		}
		t.Run("wait", s.slurmWait)
		t.Run("cancel and collect", s.slurmCancel)
		t.Run("keep track of jobs", s.slurmTracking)
		t.Run("basins", s.slurmBasins)
	})
}

func (s *trial) interrupt(t *testing.T, signal os.Signal) {
	out := signal.String()
	command := s.command(out)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		files, _ := os.ReadDir(filepath.Join(s.folder, out, "sweep.chunks"))
		if slices.ContainsFunc(files, func(f os.DirEntry) bool { return filepath.Ext(f.Name()) == ".chunk" }) {
			break
		}
	}
	if command.Process.Signal(signal) != nil || command.Wait() == nil {
		t.Skip("the study ended before the signal came")
	}
	s.requireSame(s.run(t, out).exits(0).prints("Going on from"))
}

// fillDisk limits the size of files: first to less than a chunk, and then to less than the table.
func (s *trial) fillDisk(t *testing.T) {
	for _, blocks := range []string{"100", "10000"} {
		limited := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -f "$0" && exec "$@"`, blocks}, s.command("full").Args)...)
		limited.Dir = s.folder
		s.finish(t, "full", limited).exits(1, "cannot write")
	}
	s.requireSame(s.run(t, "full").exits(0).prints("400000 of 400000"))
}

func (s *trial) slurmWait(t *testing.T) {
	s.run(t, awkward, "--slurm", "5000").exits(2, "MaxArraySize allows at most 1001")
	s.run(t, awkward, "--slurm", "2", "--sbatch", "-p nowhere").exits(2, "partition")
	s.run(t, awkward, "--slurm", "2", "--sbatch=--array=1").exits(2, "decides that itself")
	s.requireSame(s.run(t, awkward, "--slurm", "3", "--sbatch", "--time 5 --comment 'two words'").exits(0))
}

func (s *trial) slurmCancel(t *testing.T) {
	var held struct{ Slurm struct{ Job string } }
	s.run(t, "later", "--slurm", "3", "--detach", "--sbatch=--hold", "--json").exits(0).decode(&held)
	job := held.Slurm.Job
	s.run(t, "later", "--slurm", "3", "--detach").exits(0).prints("job " + job + " has 3 tasks")
	s.run(t, "later").exits(2, "scancel "+job)
	control := func(command ...string) {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}
	control("scancel", job+"_1")
	time.AfterFunc(2*time.Second, func() { control("scontrol", "release", job+"_0,"+job+"_2") }) // while dynsim waits
	o := s.run(t, "later", "--slurm", "3").exits(1, "task 1 of job "+job, "133333 runs still missing")
	o.contains(o.file("sweep.chunks/task-0.log"), []string{"on 1 CPU"})

	s.run(t, "later", "--slurm", "3", "--detach").exits(0, "submitted again").prints("has 1 task")
	s.requireSame(s.run(t, "later", "--slurm", "3").exits(0))
}

// queued returns the numbers of the jobs that have not ended.
func queued() []string {
	return slices.Compact(strings.Fields(string(must(exec.Command("squeue", "--noheader", "--format=%F", "--states=PENDING,RUNNING").Output()))))
}

func (s *trial) slurmTracking(t *testing.T) {
	held := []string{"--slurm", "2", "--detach", "--sbatch=--hold"}
	requireOneJob := func(after string) string {
		t.Helper()
		if jobs := queued(); len(jobs) != 1 {
			t.Fatalf("after %s the queue holds %v", after, jobs)
		}
		return queued()[0]
	}
	var together sync.WaitGroup
	for range 3 {
		together.Go(func() { s.run(t, "tracked", held...) })
	}
	together.Wait()
	job := requireOneJob("three submissions at once")
	for _, option := range []string{"--quiet", "--qui", "--comment"} {
		s.run(t, "tracked", append(held, "--restart", "--sbatch="+option)...).exits(0).prints("Cancelled Slurm job " + job)
		job = requireOneJob("a restart with " + option)
	}
	time.AfterFunc(3*time.Second, func() { _ = exec.Command("scancel", job).Run() })
	s.run(t, "tracked", "--slurm", "2").exits(1, "JobHeldUser")

	other := strings.TrimSpace(string(must(exec.Command("sbatch", "--parsable", "--hold", "--array=0-1", "--wrap=true").Output())))
	record := filepath.Join(s.folder, "tracked", "sweep.chunks", "job.json")
	if err := os.WriteFile(record, []byte(`{"id":"`+other+`","shards":2}`), 0o644); err != nil {
		t.Fatal(err)
	}
	s.requireSame(s.run(t, "tracked", "--restart").exits(0))
	if err := exec.Command("scancel", requireOneJob("a restart whose recorded number is another job's")).Run(); err != nil {
		t.Error(err)
	}
}

func (s *trial) slurmBasins(t *testing.T) {
	path, folder := filepath.Join(s.folder, "wells.yaml"), t.TempDir()
	if err := os.WriteFile(path, []byte(wells), 0o644); err != nil {
		t.Fatal(err)
	}
	o := s.finish(t, "", exec.Command(s.program, "attractors", path, "--grid", "50", "--slurm", "2", "--out", folder)).exits(0)
	if o.folder = folder; o.file("basins.csv") != onModel(t, wells, "attractors --grid 50").exits(0).file("basins.csv") {
		t.Error("the basins differ from those of one process")
	}
}
