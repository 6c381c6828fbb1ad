package explore

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

const (
	mostSliders     = 200
	defaultDuration = 20
	timeSlider      = "t"
)

// A slider is a number that the page may change: a parameter, the initial value of a state that a slice holds still,
// or the time at which rates that depend on it are shown.
type slider struct {
	Name  string  `json:"name"`
	State bool    `json:"state"`
	Given float64 `json:"given"`
	Value float64 `json:"value"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Step  float64 `json:"step"`
	// Via names the slider that moves in proportion, if the model cannot take this one on top of its other numbers.
	Via string `json:"via"`
}

// candidates returns the scalar parameters that are constant, and in more than a plane the scalar states.
func candidates(sys *model.System) (sliders []slider) {
	for _, p := range sys.Parameters {
		if len(p.Node.Shape) == 0 && !p.Node.DependsOn(sys.Time) && !p.Node.DependsOn(sys.Run) {
			sliders = append(sliders, slider{Name: p.Name})
		}
	}
	for _, state := range sys.States {
		if s := (slider{Name: state.Name, State: true}); sys.Size() > 2 && len(state.Var.Shape) == 0 {
			if state.Region != nil {
				s = s.between(state.Region.Min, state.Region.Max)
			}
			sliders = append(sliders, s)
		}
	}
	return sliders[:min(len(sliders), mostSliders)]
}

func slidersOf(sys *model.System) []slider {
	if sys.Spec == nil {
		return nil
	}
	sliders := withValues(candidates(sys), sys)
	var parameters []*slider
	for i := range sliders {
		s := &sliders[i]
		s.Given = s.Value
		if s.Step == 0 {
			*s = s.withRoundRange()
		}
		if s.State {
			continue
		}
		if s.Via = via(sys, *s, parameters); s.Via == "" {
			parameters = append(parameters, s)
		}
	}
	fitRanges(sys, parameters)
	for i, s := range sliders {
		if s.Via != "" && s.Min == 0 { // no proportion leads back from 0
			sliders[i].Min = s.Step
		}
	}
	return sliders
}

// timeOf returns the slider of a system's time, over one period of its drive or else over its run.
func timeOf(sys, given *model.System) slider {
	span := cmp.Or(sys.DrivePeriod(), duration(given))
	return slider{Name: timeSlider, Given: given.Start, Value: sys.Start}.between(given.Start, given.Start+span)
}

// withRoundRange gives a slider a range from 0 to a round number, two or three times its value.
func (s slider) withRoundRange() slider {
	const headroom, largest = 2.5, 1e300
	size := min(math.Abs(s.Value), largest)
	if size < 1/largest {
		return s.between(-1, 1)
	}
	unit := powerOfTenBelow(headroom * size)
	end := math.Copysign(math.Ceil(headroom*size/unit)*unit, s.Value)
	return s.between(min(end, 0), max(end, 0))
}

func (s slider) between(from, to float64) slider {
	const fewestSteps = 100
	s.Min, s.Max, s.Step = from, to, powerOfTenBelow((to-from)/fewestSteps)
	return s
}

func powerOfTenBelow(x float64) float64 { return math.Pow10(int(math.Floor(math.Log10(x)))) }

// via returns the parameter that must move in place of one that a family derives from it, as R does for tau = R*C.
func via(sys *model.System, s slider, earlier []*slider) string {
	const factor, rounding = 2, 1e-12
	def := model.Find(sys.Spec.Parameters, s.Name)
	if def == nil || def.Value.Text == "" || s.Value == 0 {
		return ""
	}
	if _, err := strconv.ParseFloat(def.Value.Text, 64); err == nil {
		return ""
	}
	if same, err := sys.With(model.Define(s.Name, s.Value)); err == nil && len(same.Parameters) == len(sys.Parameters) {
		return ""
	}
	for _, source := range slices.Backward(earlier) {
		scaled, err := sys.With(model.Define(source.Name, factor*source.Value))
		if err == nil && scalar.EqualWithinRel(withValues([]slider{s}, scaled)[0].Value, factor*s.Value, rounding) {
			return source.Name
		}
	}
	return ""
}

// fitRanges keeps sliders to the values that the model takes.
func fitRanges(sys *model.System, sliders []*slider) {
	whole := slices.DeleteFunc(slices.Clone(sliders), func(s *slider) bool { return s.Value != math.Trunc(s.Value) })
	var sizes []*slider
	for _, s := range refusing(sys, whole, func(s *slider) float64 { return s.Value + 0.5 }) { // a count or an index
		s.Step, s.Max = max(s.Step, 1), math.Ceil(s.Max)
		if next, err := sys.With(model.Define(s.Name, s.Value+1)); err == nil && next.Size() != sys.Size() {
			sizes = append(sizes, s)
		}
	}
	for _, s := range refusing(sys, sliders, func(s *slider) float64 { return s.Min }) {
		s.Min = s.lastAccepted(sys, s.Min)
	}
	small := slices.DeleteFunc(slices.Clone(sliders), func(s *slider) bool { return slices.Contains(sizes, s) }) // a far larger model is slow to try
	for _, s := range refusing(sys, small, func(s *slider) float64 { return s.Max }) {
		s.Max = s.lastAccepted(sys, s.Max)
	}
}

// refusing returns the sliders whose values the model does not take. It tries them in groups, to spare builds.
func refusing(sys *model.System, sliders []*slider, value func(*slider) float64) []*slider {
	var defs []model.Def
	for _, s := range sliders {
		defs = append(defs, model.Define(s.Name, value(s)))
	}
	if len(defs) == 0 || accepts(sys, defs...) {
		return nil
	}
	if half := len(sliders) / 2; half > 0 {
		return slices.Concat(refusing(sys, sliders[:half], value), refusing(sys, sliders[half:], value))
	}
	return sliders
}

// accepts reports whether a system builds with other values, and keeps the rates at its start defined.
func accepts(sys *model.System, defs ...model.Def) bool {
	defined := func(sys *model.System) bool { return sys.Undefined(sys.Start, sys.Initial()) == "" }
	changed, err := sys.With(defs...)
	return err == nil && (defined(changed) || !defined(sys))
}

// lastAccepted returns the step nearest to a refused end of a slider that the model takes.
func (s *slider) lastAccepted(sys *model.System, end float64) float64 {
	step := math.Copysign(s.Step, s.Value-end)
	at := func(k int) float64 { return scalar.Round(end+float64(k+1)*step, -int(math.Round(math.Log10(s.Step)))) }
	takes := func(k int) bool { return accepts(sys, model.Define(s.Name, at(k))) }
	steps, first := int((s.Value-end)/step), 0
	if !takes(first) { // most often only the end itself is refused
		first = sort.Search(steps, takes)
	}
	if first >= steps {
		return s.Value
	}
	return at(first)
}

// withValues returns the sliders with the values that they have in a system, where one may follow from another.
func withValues(sliders []slider, sys *model.System) []slider {
	sliders = slices.DeleteFunc(slices.Clone(sliders), func(s slider) bool { return sys.Lookup(s.Name) == nil })
	nodes := make([]*expr.Node, len(sliders))
	for i, s := range sliders {
		nodes[i] = sys.Lookup(s.Name)
	}
	for i, value := range sys.Eval(sys.Start, sys.Initial(), nodes...) {
		sliders[i].Value = value.Data[0]
	}
	return sliders
}

// duration returns how long a run lasts unless the page says otherwise.
func duration(sys *model.System) float64 {
	return cmp.Or(max(sys.End-sys.Start, 0), defaultDuration)
}
