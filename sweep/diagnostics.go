package sweep

import (
	"errors"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/ode"
)

// Status says how a run ended: [OK], [Stopped], or [Failed] for a cause. The numbers are stored in tables, so they never change.
type Status int

// The statuses of a run that did not fail.
const (
	OK      Status = iota
	Stopped        // by an event
)

// Failed returns the status of a run that failed for a cause.
func Failed(cause ode.Cause) Status { return Stopped + Status(cause) }

func (s Status) failed() bool { return s > Stopped }

// statuses counts them: the last cause is PileUp.
const statuses = Stopped + Status(ode.PileUp) + 1

func (s Status) String() string {
	switch {
	case s == OK:
		return "ok"
	case s == Stopped:
		return "stopped"
	case s.failed() && s < statuses:
		return ode.Cause(s - Stopped).String()
	}
	return "unknown"
}

// mostWarnings keeps a warning that every run words differently from filling memory.
const mostWarnings = 5

// diagnostics gather what the runs in this process have to say besides their rows.
type diagnostics struct {
	mutex     sync.Mutex
	warnings  []string
	onWarning func(string)
	firstRun  int
	first     *ode.Failure
}

func (n *diagnostics) warn(warning string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if len(n.warnings) < mostWarnings && !slices.Contains(n.warnings, warning) {
		n.warnings = append(n.warnings, warning)
		if n.onWarning != nil {
			n.onWarning(warning)
		}
	}
}

func (n *diagnostics) fail(run int, failure *ode.Failure) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.first == nil || run < n.firstRun {
		n.firstRun, n.first = run, failure
	}
}

// cause returns why a run failed. It knows the place and the time if this process made
// that run and no earlier one failed; otherwise it only words the status.
func (n *diagnostics) cause(run int, status Status) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.first != nil && n.firstRun == run {
		return n.first
	}
	return errors.New(status.String())
}
