package ode

import (
	"fmt"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// Failure says why a run could not go on.
type Failure struct {
	Cause Cause
	// Name is the element of the state, or of the event, that is most to blame.
	Name string
	T    float64

	format string // takes the name and the time
	// operation, if set, finds where a rate turned into NaN. That is slow, so it waits for a reader.
	operation func() string
}

// Error names the state or the event, the time and a remedy.
func (f *Failure) Error() string {
	text := fmt.Sprintf(f.format, f.Name, f.T)
	if f.operation != nil {
		if operation := f.operation(); operation != "" {
			return strings.Replace(text, ";", ", from "+operation+";", 1)
		}
	}
	return text
}

// Cause is the kind of a [Failure]. Tables of sweeps store its numbers and words, so those never change.
type Cause int

// The causes of a [Failure].
const (
	BlowUp        Cause = iota + 1 // a state grows without bound
	NotANumber                     // a rate, a start or a reset is NaN
	VanishingStep                  // no step is short enough for the tolerance
	NoProgress                     // steps are too short ever to reach the end
	PileUp                         // an event fires ever faster
)

func (c Cause) String() string {
	return [...]string{"none", "blow-up", "not-a-number", "vanishing-step", "no-progress", "pile-up"}[c]
}

// invalid returns an error in the input, as opposed to a [Failure] of the run.
func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }
