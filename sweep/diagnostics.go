package sweep

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/ode"
)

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

func (n *diagnostics) warn(warnings ...string) {
	for _, warning := range warnings {
		n.mutex.Lock()
		if len(n.warnings) < mostWarnings && !slices.Contains(n.warnings, warning) {
			n.warnings = append(n.warnings, warning)
			if n.onWarning != nil {
				n.onWarning(warning)
			}
		}
		n.mutex.Unlock()
	}
}

func (n *diagnostics) fail(run int, failure *ode.Failure) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.first == nil || run < n.firstRun {
		n.firstRun, n.first = run, failure
	}
}

// OnWarning has each further one of [Plan.Warnings] told as it arises, one at a time. Call it before any run.
func (p *Plan) OnWarning(tell func(string)) { p.diagnostics.onWarning = tell }

// Warnings returns what a user should know of the study, and of the runs that this plan has made.
func (p *Plan) Warnings() []string {
	p.diagnostics.mutex.Lock()
	defer p.diagnostics.mutex.Unlock()
	return slices.Clone(p.diagnostics.warnings)
}

// explain returns why a run failed. It knows the place and the time if this plan made
// that run and no earlier one failed; otherwise it only words the status.
func (p *Plan) explain(run int, status Status) error {
	p.diagnostics.mutex.Lock()
	defer p.diagnostics.mutex.Unlock()
	cause := errors.New(status.String())
	if p.diagnostics.first != nil && p.diagnostics.firstRun == run {
		cause = p.diagnostics.first
	}
	if p.runs == 1 {
		return cause
	}
	return fmt.Errorf("%s: %w", p.name(run), cause)
}
