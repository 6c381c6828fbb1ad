package orbit

import (
	"context"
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
	search      *simulation // made when first needed

	doubted bool // whether a run has been warned of
}

// A branching is a crossing at which another family starts.
type branching struct {
	crossing
	parent *family
	member *cycle // by which the parent lists the crossing
}

const mostFamilies = 60

// Follow returns the families of cycles that start at the Hopf points or that runs find, and those that branch from them.
func (s *System) Follow(ctx context.Context, study Study) (result *Result, err error) {
	defer expr.Catch(&err)
	v := &familySearch{tracker: s.tracker(ctx, study.Scale, study.Vary), Study: study, reached: make([]bool, len(study.Hopfs))}
	v.show(study.Show)
	for i, hopf := range study.Hopfs {
		if !v.reached[i] && v.goesOn() {
			v.reach(i)
			v.fromHopf(hopf)
			v.followBranchings()
		}
	}
	if study.Starts != nil {
		for _, value := range v.searchValues() {
			v.pendingRuns = append(v.pendingRuns, runStarts{value, study.Starts(value)})
		}
	}
	for ; len(v.pendingRuns) > 0 && v.goesOn(); v.pendingRuns = v.pendingRuns[1:] {
		v.try(v.pendingRuns[0])
	}
	v.dropFragments()
	v.warnOfLooseEnds()
	for i, f := range v.families {
		v.list(i, f)
		for _, text := range f.warnings {
			v.warn(text)
		}
	}
	return &v.Result, ctx.Err()
}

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

// dropFragments removes each broken family that another has covered since, from the other side of the break.
func (v *familySearch) dropFragments() {
	for _, f := range slices.Clone(v.families) {
		covered := func(other *family) bool {
			last := len(f.steps) - 1
			return other != f && !slices.ContainsFunc([]int{min(1, last), last / 2, last}, func(i int) bool { return !v.holds(other, f.steps[i].From.Info) })
		}
		if len(f.members) < 2 && !f.broken || f.broken && len(f.steps) > 0 && slices.ContainsFunc(v.families, covered) {
			v.families = slices.DeleteFunc(v.families, func(other *family) bool { return other == f })
		}
	}
}

// warnOfLooseEnds names each junction with a family that was never found, and that so has no point.
func (v *familySearch) warnOfLooseEnds() {
	for _, tip := range v.junctions {
		if !slices.ContainsFunc(v.Points, func(p Point) bool { return math.Abs(v.Vary.Share(p.Value)-v.share(tip)) < beyondTip }) {
			v.warn(v.describe(tip, "ends on another, which was not found,"))
		}
	}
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

// list cuts a family into branches.
func (v *familySearch) list(number int, f *family) {
	var branch *Branch
	add := func(m member) {
		branch.Values, branch.Periods = append(branch.Values, v.value(m.cycle)), append(branch.Periods, m.period())
		branch.States = append(branch.States, slices.Clone(m.node(0)))
		branch.Min, branch.Max = append(branch.Min, m.low), append(branch.Max, m.high)
	}
	for i := 1; i < len(f.members); i++ {
		from, to := f.members[i-1], f.members[i]
		if stable := from.unstable == 0 && to.unstable == 0; branch == nil || stable != branch.Stable {
			v.Branches = append(v.Branches, Branch{Family: number, Stable: stable})
			branch = &v.Branches[len(v.Branches)-1]
			add(from)
		}
		add(to)
	}
}
