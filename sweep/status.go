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
