package flow

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Cost estimates work from counts, so that budgets give the same results on every machine. A unit of work takes about a
// nanosecond on one core.
type Cost struct {
	// Single is the work of evaluating the rates for one run, and Lane that for each of many in the lanes of a vector.
	Single, Lane float64
	// Factorisation is the work of forming a Jacobian and factorising it.
	Factorisation float64

	// Lanes is how many runs of an ensemble advance together. An idle lane costs as much as a run.
	Lanes int

	laneMethod   string
	ensembleSize int
}

// StepEvaluations is the number of evaluations in an explicit step.
const StepEvaluations = 6

// Operations is how much arithmetic a single run does in a unit of work.
const Operations = 5

func costOf(sys *model.System) Cost {
	const (
		stageOperations = 10   // for each element, to form a stage from the earlier ones
		pastOperations  = 300  // to look up and interpolate one delayed value
		productSaving   = 0.7  // the share by which the terms of a matrix product are cheaper than other operations
		laneGain        = 3    // how many times more operations a unit of work has in lanes
		returnWork      = 40   // of the return to Go after each step of a single run, for one evaluation
		goCallWork      = 1500 // of a function in Go, such as a linear solve, which takes the lanes one by one
		recordWork      = 30   // of storing the past after each step, for one evaluation
		eventFactor     = 3    // for watching conditions and locating their crossings
		mostStiffLanes  = 12   // elements: with more, one stiff run would hold up all lanes
		fewLanesAbove   = 2000 // operations, where idle lanes cost more than the narrowest vector loses
	)
	n, calls := float64(sys.Size()), 0.0
	operations := expr.Work(sys.Rates()...) + stageOperations*n
	for _, node := range expr.Order(sys.Rates()...) {
		switch node.Op {
		case expr.OpCall:
			calls += goCallWork
		case expr.OpDot:
			operations -= productSaving * float64(node.Operations())
		}
	}
	if len(sys.Delays) > 0 {
		calls += recordWork
	}
	for _, delay := range sys.Delays {
		operations += expr.Work(delay.Of) + pastOperations*float64(max(delay.Lag.Shape.Size(), delay.Of.Shape.Size()))
	}
	if len(sys.Events) > 0 {
		operations *= eventFactor
	}
	c := Cost{Lanes: 32, ensembleSize: math.MaxInt32}
	c.Single, c.Lane = calls+returnWork+operations/Operations, calls+1+operations/Operations/laneGain
	order := min(n, math.Sqrt(operations)) // of a dense Jacobian that costs as much as this one, which may be sparse
	c.Factorisation = order*c.Lane + order*order*order/4
	if n > mostStiffLanes {
		c.laneMethod = "dopri5"
	}
	if operations > fewLanesAbove {
		c.Lanes, c.ensembleSize = 8, 32
	}
	return c
}

// LaneSteps returns how many explicit steps of a run in an ensemble take so much work.
func (c Cost) LaneSteps(work float64) int { return 1 + int(work/StepEvaluations/c.Lane) }

// OfSingle returns the work of a single run.
func (c Cost) OfSingle(counts ode.Counts) float64 { return c.of(counts, c.Single) }

// OfLane returns the work of a run in an ensemble.
func (c Cost) OfLane(counts ode.Counts) float64 { return c.of(counts, c.Lane) }

func (c Cost) of(counts ode.Counts, evaluation float64) float64 {
	return float64(counts.Evaluations)*evaluation + float64(counts.Jacobians)*c.Factorisation
}

// Budget is the work that an analysis may spend without a result.
const Budget = 1e9
