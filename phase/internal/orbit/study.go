package orbit

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A Study says which cycles to follow in one parameter.
type Study struct {
	// Inputs are the flat values of the system's. That of the varied one is ignored.
	Inputs []float64
	Vary   continuation.Parameter
	// Scale holds the width of the region in each element.
	Scale []float64
	// Hopfs start families. Folds are the values at the folds of equilibria, on which a family may end.
	Hopfs []Hopf
	Folds []float64
	// Starts, unless it is nil, gives states from which runs look for stable cycles that no Hopf point leads to.
	Starts func(value float64) [][]float64
	// Show holds scalar graphs of the system, whose bounds follow those of the state.
	Show []*expr.Node
}

// A Hopf is a Hopf point, with its angular frequency.
type Hopf struct {
	Value, Omega float64
	State        []float64
	// Vector is the eigenvector of iω.
	Vector []complex128
}

func (h Hopf) period() float64 { return 2 * math.Pi / math.Abs(h.Omega) }

// A Result holds the families of a study. Of those that a symmetry maps onto each other, it has one.
type Result struct {
	Branches []Branch
	Points   []Point
	Warnings []string
}

// A Branch is a part of a family with one stability, in order along it. It shares its ends with its neighbours. Where
// the family ends at a Hopf point, that is listed as a cycle of no size.
type Branch struct {
	Family          int
	Stable          bool
	Values, Periods []float64
	// States holds one on each cycle. Min and Max bound the flat state, and then the graphs that are shown.
	States, Min, Max [][]float64
}

// A Point is a bifurcation of cycles. At a homoclinic or SNIC end, it has the last cycle that was computed.
type Point struct {
	Type            Type
	Value, Period   float64
	State, Min, Max []float64

	cycle *cycle
}

// A member is one cycle of a family, or the equilibrium at which the family ends.
type member struct {
	*cycle
	unstable int  // at a bifurcation, the lesser count of its two sides
	kind     Type // of a crossing
}

// A family is a curve of cycles in one parameter.
type family struct {
	members []member
	steps   []step // which end at every bifurcation
	// A family that is born at a bifurcation has that for its origin, and is followed from its first cycle.
	origin, first *cycle
	// generation counts the period doublings and branch points that lead to it.
	generation int
	largest    float64 // of its cycles' sizes so far
	// broken says that it was not followed to an end, and the warnings say why.
	broken   bool
	warnings []string
}

func (f *family) add(c *cycle, unstable int) {
	f.members = append(f.members, member{cycle: c, unstable: unstable})
}

// addRegular adds a cycle at which nothing happens.
func (f *family) addRegular(at *point) {
	if vertical(at) {
		f.add(at.Info, 1) // it does not attract
	} else {
		f.add(at.Info, at.Info.index().unstable)
	}
}

// vertical reports whether a point belongs to a continuum of cycles at one value, as around a centre.
func vertical(at *point) bool { return at.Info.neutral() && math.Abs(slope(at)) < neutral }

// A familySearch finds the families of a study, each once.
type familySearch struct {
	*tracker
	Study
	Result

	families    []*family
	reached     []bool      // for each Hopf point, whether a family has it
	branchings  []branching // still to be followed
	pendingRuns []runStarts // still to be tried
	junctions   []*cycle    // where a family has ended on another
	search      simulation

	doubted bool // whether a run has been warned of
}

// A branching is a crossing at which another family starts.
type branching struct {
	crossing
	parent *family
	member *cycle // by which the parent lists the crossing
}

// runStarts holds a value of the parameter, with states whose runs may end on a cycle.
type runStarts struct {
	value  float64
	starts [][]float64
}

const mostFamilies = 60

func (v *familySearch) goesOn() bool {
	if len(v.families) >= mostFamilies {
		v.warn(fmt.Sprintf("only the first %d families of cycles were followed; narrow the range", mostFamilies))
	}
	if v.spent() >= 1 {
		v.warn("the limit of work was reached before all families of cycles were followed; narrow the range")
	}
	return len(v.families) < mostFamilies && v.spent() < 1 && v.ctx.Err() == nil
}

func (v *familySearch) value(c *cycle) float64 { return c.inputs[v.Vary.Input] }

func (v *familySearch) share(c *cycle) float64 { return v.Vary.Share(v.value(c)) }

func (v *familySearch) inputsAt(value float64) []float64 {
	inputs := slices.Clone(v.Inputs)
	inputs[v.Vary.Input] = value
	return inputs
}

// sameValue is how near two values of the parameter are taken for one, as a share of its range.
const sameValue = 1e-6

func (v *familySearch) coincide(a, b float64) bool {
	return math.Abs(v.Vary.Share(a)-v.Vary.Share(b)) < sameValue
}

// reach notes that a family has a Hopf point, and so all its images under symmetry.
func (v *familySearch) reach(i int) {
	const same = 1e-6
	for k, hopf := range v.Hopfs {
		if v.coincide(hopf.Value, v.Hopfs[i].Value) {
			v.reached[k] = v.reached[k] || math.Abs(hopf.period()/v.Hopfs[i].period()-1) < same
		}
	}
}

func (v *familySearch) warn(text string) {
	const most = 6
	if len(v.Warnings) < most && !slices.Contains(v.Warnings, text) && v.ctx.Err() == nil {
		v.Warnings = append(v.Warnings, text)
	}
}

func (v *familySearch) describe(c *cycle, what string) string {
	return fmt.Sprintf("a family of cycles %s at %.6g, where its period is %.4g", what, v.value(c), c.period())
}

// report lists a bifurcation, and says whether it is new.
func (v *familySearch) report(kind Type, value float64, c *cycle) (isNew bool) {
	const samePeriod = 1e-3
	anyPeriod := kind == Homoclinic || kind == SNIC || c.tooStiff()
	if slices.ContainsFunc(v.Points, func(p Point) bool {
		return p.Type == kind && v.coincide(p.Value, value) && (anyPeriod || math.Abs(p.Period/c.period()-1) < samePeriod)
	}) {
		return false
	}
	v.Points = append(v.Points, Point{kind, value, c.period(), slices.Clone(c.node(0)), c.low, c.high, c})
	return true
}

// cycleAt returns a Hopf point as a cycle of no size.
func (v *familySearch) cycleAt(hopf Hopf) *cycle {
	c := &cycle{solution: &solution{[]float64{hopf.period()}, hopf.State, make([]float64, len(hopf.State)), v.inputsAt(hopf.Value)}}
	c.low = v.appendShown(slices.Clone(hopf.State), hopf.State, c.inputs)
	c.high = slices.Clone(c.low)
	return c
}

// zoomFor returns the zoom that gives a family of some span, as a share of the range, several steps across it.
func zoomFor(span float64) float64 {
	const narrow = 0.05
	return max(narrow/math.Abs(span), 1)
}

// knows reports whether a family passes through a cycle.
func (v *familySearch) knows(c *cycle) bool {
	return slices.ContainsFunc(v.families, func(f *family) bool { return v.holds(f, c) })
}

func (v *familySearch) holds(f *family, c *cycle) bool {
	return v.startsThrough(f, c) || slices.ContainsFunc(f.steps, func(s step) bool { return v.passes(s, c) != nil })
}

// startsThrough reports whether a cycle lies between the bifurcation at which a family is born and its first cycle.
// No step leads there.
func (v *familySearch) startsThrough(f *family, c *cycle) bool {
	const slack = 1e-2 // of the period and the size, which need not be monotonic
	if f.first == nil || c.index() != f.first.index() || !v.measure(c) {
		return false
	}
	between := func(of func(*cycle) float64, slack float64) bool {
		a, b := of(f.origin), of(f.first)
		return min(a, b)*(1-slack) <= of(c) && of(c) <= max(a, b)*(1+slack)
	}
	return between(v.value, 0) && between((*cycle).period, slack) && between(v.size, slack)
}

// passes returns the point of a step that is the same as a cycle, or nil.
func (v *familySearch) passes(s step, c *cycle) *point {
	const slack = 0.1
	before, after := math.Log(s.From.Info.period()/c.period()), math.Log(s.To.Info.period()/c.period())
	if min(math.Abs(before), math.Abs(after)) > math.Abs(before-after)+slack {
		return nil
	}
	at := s.RootWithin(func(at *point) float64 { return v.value(at.Info) - v.value(c) }, 10*tolerance)
	if at == nil || !v.same(at.Info, c) {
		return nil
	}
	return at
}
