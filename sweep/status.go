package sweep

import "github.com/dynsim/dynsim/ode"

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

var statusNames = [...]string{"ok", "stopped", "blow-up", "not-a-number", "vanishing-step", "no-progress", "pile-up"}

func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		return "unknown"
	}
	return statusNames[s]
}
