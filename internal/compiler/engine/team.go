package engine

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/dynsim/dynsim/internal/compiler/backend"
)

// A team runs the parts of one large nest on several cores. The parts last
// microseconds, less than waking a thread takes, so its helpers wait by spinning
// and leave when work stays away. No result depends on who runs a part.
type team struct {
	task    atomic.Pointer[task]
	helpers atomic.Int32
	alone   bool // in this round
	trials  map[*Kernel]*trial
}

// A trial finds out, now and then, whether a kernel is faster with helpers or without. They
// slow it if much data must move between the cores, or if other programs are using those.
type trial struct {
	alone, trying bool
	rounds        int
	spent, toBeat time.Duration // in all so far, and for one round
}

func (t *trial) record(round time.Duration) {
	t.rounds++
	t.spent += round
	switch pace := t.spent / time.Duration(t.rounds); {
	case t.trying && t.rounds >= 3 && t.spent > 2*time.Millisecond:
		*t = trial{alone: t.alone == (pace < t.toBeat)}
	case t.rounds >= 100 && t.spent > 100*time.Millisecond:
		*t = trial{alone: !t.alone, trying: true, toBeat: pace}
	}
}

// runShared runs one round of a kernel that has parts.
func (m *Machine) runShared(k *Kernel) {
	if m.team.trials[k] == nil {
		m.team.trials[k] = &trial{}
	}
	t, began := m.team.trials[k], time.Now()
	m.team.alone = t.alone
	m.runStages(k.body, k.flush)
	t.record(time.Since(began))
}

// busy counts the machines and helpers at work on kernels with parts, so that
// helpers take only cores that are idle.
var busy atomic.Int32

type task struct {
	parts    []*backend.Routine
	memory   backend.Memory
	flush    bool
	claims   atomic.Uint32 // a bit for each part
	finished atomic.Int32
}

// work runs the parts that nobody has claimed, from a first one on. A core that
// begins at the same part each time finds that data in its cache.
func (t *task) work(first int) {
	memory := t.memory
	for i := range t.parts {
		part := (first + i) % len(t.parts)
		if t.claims.Or(1<<part)&(1<<part) == 0 {
			t.parts[part].Run(&memory, 1, t.flush)
			t.finished.Add(1)
		}
	}
}

func (m *Machine) runParts(parts []*backend.Routine, flush bool) {
	t := &task{parts: parts, memory: m.memory, flush: flush}
	if m.team.alone {
		t.work(0)
		return
	}
	m.team.task.Store(t)
	if threads := int32(min(m.program.threads, len(parts))); m.team.helpers.Load()+1 < threads && busy.Load() < int32(m.program.threads) {
		busy.Add(1)
		go m.team.help(int(m.team.helpers.Add(1)), m.program.threads)
	}
	t.work(0)
	for spins := 1; int(t.finished.Load()) < len(parts); spins++ {
		if spins%100_000 == 0 {
			runtime.Gosched()
		}
	}
}

func (team *team) help(rank, threads int) {
	defer busy.Add(-1)
	defer team.helpers.Add(-1)
	const patience = 200 * time.Microsecond
	var last *task
	for idleSince := time.Now(); time.Since(idleSince) < patience && int(busy.Load()) <= threads; {
		if t := team.task.Load(); t != last {
			t.work(rank * len(t.parts) / min(threads, len(t.parts)))
			last, idleSince = t, time.Now()
		}
	}
}
