package equilibrium

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// turns gives each angle that has no range one turn around 0, and cuts the range of a declared angle down to one turn.
// It keeps the periods of the angles whose range is then about one turn, which are those that wrap. A wider range is
// the user's request to see several turns.
func (f *Field) turns(box interval.Box) interval.Box {
	const rounded = 1.01 // as 6.3 for 2 pi
	var declared []bool
	for _, state := range f.sys.States {
		declared = append(declared, slices.Repeat([]bool{state.Period > 0}, state.Var.Shape.Size())...)
	}
	f.periods = f.sys.Angles()
	for i, period := range f.periods {
		switch x := box[i]; {
		case period == 0:
		case !x.Bounded() || declared[i] && x.Width() > rounded*period:
			start := min(max(-period/2, x.Lo), x.Hi-period)
			box[i] = interval.New(start, start+period)
		case x.Width() > rounded*period:
			f.periods[i] = 0
		}
	}
	return box
}

// wrap moves each angle of x by whole turns, into the turn that starts at the lower end of its range.
func (f *Field) wrap(x []float64, region interval.Box) {
	for i, period := range f.periods {
		if period > 0 && region != nil {
			x[i] -= period * math.Floor((x[i]-region[i].Lo)/period+fine)
		}
	}
}

// beyondTurn reports whether wrap would move x, as it does a point on the far edge of a turn.
func (f *Field) beyondTurn(x []float64, region interval.Box) bool {
	wrapped := slices.Clone(x)
	f.wrap(wrapped, region)
	return !slices.Equal(wrapped, x)
}
