package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/lyapunov"
)

// roundedDown keeps four digits of a proven lower bound, so that it stays one.
func roundedDown(x float64) float64 {
	if x == 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(math.Abs(x)))-3)
	return math.Floor(x/unit) * unit
}

// roundedUp keeps a proven upper bound one when it is printed with two digits.
func roundedUp(x float64) float64 { return 1.05 * x }

func (j *job) tellGlobal(g lyapunov.Global) {
	told := object{{"proven", g.Proven}, {"margin", g.Margin}, {"reason", g.Reason}, {"equilibrium", nil}, {"function", nil}, {"counterexample", nil}}
	if g.Equilibrium != nil {
		told.set("equilibrium", j.state(g.Equilibrium))
	}
	if g.Quadratic != nil {
		told.set("function", object{{"quadratic", g.Quadratic}, {"integral", g.Integral}})
	}
	switch {
	case g.Proven:
		j.say("One equilibrium is proven to attract every run (by %s), with slopes up to %.4g times as steep", g.Reason, roundedDown(g.Margin))
	case math.IsNaN(g.Margin):
		j.say("No test of global stability applies, as %s", g.Reason)
	default:
		j.say("Global stability is not proven; %s would prove it for slopes %.4g times as steep", g.Reason, roundedDown(g.Margin))
	}
	if c := g.Counterexample; c != nil {
		var states []object
		for _, x := range c.States {
			states = append(states, j.state(x))
		}
		told.set("counterexample", object{{"kind", c.Kind}, {"states", states}, {"period", c.Period}})
		j.say("No equilibrium attracts every run: %s", j.describeNonconvergence(c))
	} else if !g.Proven && !math.IsNaN(g.Margin) {
		j.say("No counterexample was seen")
	}
	j.report("global", told)
}

func (j *job) describeNonconvergence(c *lyapunov.Nonconvergence) string {
	first := j.describeState(c.States[0])
	switch c.Kind {
	case lyapunov.SecondEquilibrium:
		return fmt.Sprintf("there is one at %s, and a second at %s", first, j.describeState(c.States[1]))
	case lyapunov.Cycle:
		return fmt.Sprintf("a cycle of period %.5g passes through %s", c.Period, first)
	case lyapunov.Restless:
		return "the run through " + first + " was not seen to come to rest"
	case lyapunov.Divergence:
		return "the run from " + first + " diverges"
	}
	return "the one at " + first + " is unstable"
}

func (j *job) tellAttractions(a *lyapunov.Analysis, skipped bool) {
	switch {
	case skipped || len(j.system.Delays) > 0 && len(a.Regions) == 0:
	case len(a.Regions) == 0:
		j.say("No region of attraction is proven, as no stable equilibrium was found")
	case a.Equilibria == nil && !a.Global.Proven:
		j.say("Regions of attraction of the equilibria that runs led to:")
	default:
		j.say("Regions of attraction:")
	}
	if a.Equilibria != nil && !a.Equilibria.Complete && !skipped && !a.Global.Proven {
		j.warn("there may be more stable equilibria: %s", a.Equilibria.Reason)
	}
	if slices.ContainsFunc(a.Regions, func(r lyapunov.Attraction) bool { return r.Skipped }) {
		j.warn("not every region was tried; --regions %d tries them all, which takes longer", len(a.Regions))
	}
	j.sayEach(abridged(a.Regions, mostListed, "and %d more, which --json lists", func(r lyapunov.Attraction) string {
		return j.describeState(r.Equilibrium) + ": " + describeAttraction(r)
	}))
	var objects []object
	for _, r := range a.Regions {
		function, matrix := "energy", any(nil)
		if r.Round {
			function = "distance"
		} else if r.Matrix != nil {
			function = "quadratic"
		}
		if r.Matrix != nil {
			matrix = matrixOf(r.Matrix)
		}
		var escape any
		if r.Escape != nil {
			escape = object{{"state", j.state(r.Escape)}, {"distance", r.EscapeDistance}}
		}
		objects = append(objects, object{
			{"equilibrium", j.state(r.Equilibrium)}, {"proven", r.Proven}, {"radius", r.Radius}, {"escape", escape}, {"within", r.Within},
			{"function", function}, {"level", r.Level}, {"matrix", matrix}, {"largest", r.Largest}, {"skipped", r.Skipped},
		})
	}
	j.report("regions", objects)
}

func matrixOf(p *mat.SymDense) expr.Array {
	n := p.SymmetricDim()
	return expr.Array{Shape: expr.Shape{n, n}, Data: mat.DenseCopyOf(p).RawMatrix().Data}
}

func describeAttraction(r lyapunov.Attraction) string {
	if !r.Proven {
		return "none proven, as " + r.Reason
	}
	if math.IsInf(r.Radius, 0) {
		return "every start"
	}
	text := fmt.Sprintf("every start within %.4g", roundedDown(r.Radius))
	if r.Escape != nil {
		text += fmt.Sprintf(" (one at %.4g escapes)", r.EscapeDistance)
	}
	if r.Matrix == nil && !r.Round {
		text += fmt.Sprintf("; and energy < %.6g, the part around it", r.Level)
	} else if !r.Round {
		text += fmt.Sprintf("; and d'Pd < %.6g for offsets d, with P = %s", r.Level, describe(matrixOf(r.Matrix)))
	}
	if r.Within > 0 {
		text += fmt.Sprintf("; it is not hyperbolic, so runs are only proven to end within %.2g of it", roundedUp(r.Within))
	}
	return text
}

func (j *job) tellMemories(a *lyapunov.Analysis) {
	if len(a.Memories) == 0 {
		return
	}
	var objects []object
	j.say("Flipped neurons that each pattern is proven to survive, whichever they are:")
	for k, m := range a.Memories {
		objects = append(objects, object{{"region", ifKnown(m.Region, m.Region >= 0)}, {"wrong", ifKnown(m.Wrong, m.Region >= 0)}, {"flips", ifKnown(m.Flips, m.Flips >= 0)}})
		text := fmt.Sprint(m.Flips)
		if m.Region >= 0 && a.Regions[m.Region].Skipped {
			text = "not tried"
		} else if m.Flips < 0 {
			text = "none proven"
		}
		if m.Region < 0 {
			text += ", as it was not seen to lead to a stable equilibrium"
		} else if m.Wrong > 0 {
			text += fmt.Sprintf(", but it is recalled with %d of its neurons wrong", m.Wrong)
		}
		if k < mostListed {
			j.say("  pattern %d: %s", k, text)
		}
	}
	if len(a.Memories) > mostListed {
		fewest := slices.MinFunc(a.Memories, func(a, b lyapunov.Memory) int { return a.Flips - b.Flips })
		j.say("  and %d more, which --json lists; the fewest proven of any is %d", len(a.Memories)-mostListed, max(fewest.Flips, 0))
	}
	j.report("memories", objects)
}
