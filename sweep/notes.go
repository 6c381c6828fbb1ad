package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dynsim/dynsim/ode"
)

// mostWarnings keeps a warning that every run words differently from filling memory.
const mostWarnings = 5

// notes gather what the runs in this process have to say besides their rows.
type notes struct {
	mutex     sync.Mutex
	warnings  []string
	onWarning func(string)
	firstRun  int
	first     *ode.Failure
}

func (n *notes) warn(warnings ...string) {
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

func (n *notes) fail(run int, failure *ode.Failure) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.first == nil || run < n.firstRun {
		n.firstRun, n.first = run, failure
	}
}

// OnWarning has each further one of [Plan.Warnings] told as it arises, one at a time. Call it before any run.
func (p *Plan) OnWarning(tell func(string)) { p.notes.onWarning = tell }

// Warnings returns what a user should know of the study, and of the runs that this plan has made.
func (p *Plan) Warnings() []string {
	p.notes.mutex.Lock()
	defer p.notes.mutex.Unlock()
	return slices.Clone(p.notes.warnings)
}

// explain returns why a run failed. It knows the place and the time if this plan made
// that run and no earlier one failed; otherwise it only words the status.
func (p *Plan) explain(run int, status Status) error {
	cause := errors.New(status.String())
	if p.notes.first != nil && p.notes.firstRun == run {
		cause = p.notes.first
	}
	if p.runs == 1 {
		return cause
	}
	return fmt.Errorf("%s: %w", p.name(run), cause)
}

// name words a run, as in "run 7 (tau = 2, start 3)".
func (p *Plan) name(run int) string {
	var parts []string
	for _, a := range p.axes {
		parts = append(parts, fmt.Sprintf("%s = %g", a.Name, a.value(a.of(run))))
	}
	for _, place := range p.counted {
		parts = append(parts, fmt.Sprintf("%s %d", place.name, place.of(run)))
	}
	return strings.TrimSuffix(fmt.Sprintf("run %d (%s)", run, strings.Join(parts, ", ")), " ()")
}
