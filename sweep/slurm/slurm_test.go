package slurm

import "testing"

// The tests that need a cluster drive the command line, in cmd/dynsim.

func TestIndexListJoinsNeighbours(t *testing.T) {
	if got := indexList([]int{0, 1, 2, 3, 7, 9, 10}); got != "0-3,7,9-10" {
		t.Errorf("got %s", got)
	}
}

func TestCPUsAreThoseOfTheTask(t *testing.T) {
	for _, c := range []struct {
		perTask, onNode string
		want            int
	}{{"", "", 0}, {"", "8", 8}, {"4", "8", 4}} {
		t.Setenv("SLURM_CPUS_PER_TASK", c.perTask)
		t.Setenv("SLURM_CPUS_ON_NODE", c.onNode)
		if got := CPUs(); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
