package sweep

import (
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
	mutex    sync.Mutex
	warnings []string
	failed   int
	firstRun int
	first    *ode.Failure
}

func (n *notes) warn(warnings ...string) {
	for _, warning := range warnings {
		n.mutex.Lock()
		if len(n.warnings) < mostWarnings && !slices.Contains(n.warnings, warning) {
			n.warnings = append(n.warnings, warning)
		}
		n.mutex.Unlock()
	}
}

func (n *notes) fail(run int, failure *ode.Failure) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.failed++; n.first == nil || run < n.firstRun {
		n.firstRun, n.first = run, failure
	}
}

// Warnings returns what a user should know of the study, and of the runs that this plan has made.
// Call it, and [Plan.Failures], when no rows are being computed.
func (p *Plan) Warnings() []string { return p.notes.warnings }

// Failures returns how many of the runs that this plan has made failed, and the [*ode.Failure] of the first.
func (p *Plan) Failures() (count int, first error) {
	switch {
	case p.notes.first == nil:
		return 0, nil
	case p.runs == 1:
		return 1, p.notes.first
	}
	return p.notes.failed, fmt.Errorf("%s: %w", p.Name(p.notes.firstRun), p.notes.first)
}

// Name words a run, as in "run 7 (tau = 2, start 3)".
func (p *Plan) Name(run int) string {
	var parts []string
	for _, a := range p.axes {
		parts = append(parts, fmt.Sprintf("%s = %g", a.Name, a.value(a.of(run))))
	}
	for _, place := range p.counted {
		parts = append(parts, fmt.Sprintf("%s %d", place.name, place.of(run)))
	}
	return strings.TrimSuffix(fmt.Sprintf("run %d (%s)", run, strings.Join(parts, ", ")), " ()")
}
