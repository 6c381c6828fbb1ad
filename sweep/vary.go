package sweep

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A varied value reaches the model in one of two ways. Most become inputs, so that one
// compiled program serves all runs. For one that sets a shape, the time or a family's
// equations, the model is built anew.

// bind finds each axis in the system, and decides whether it needs a rebuild.
func (d *design) bind(sys *model.System, study *Study) error {
	for i, a := range d.axes {
		if err := a.parseName(sys); err != nil {
			return err
		}
		if slices.ContainsFunc(d.axes[:i], a.overlaps) {
			return invalid("%s is varied twice; remove one of its ranges", a.Name)
		}
		if a.state && study.Starts != nil {
			return invalid("%s cannot be varied, since the starts give every initial value", a.Name)
		}
		var err error
		if a.Name == "seed" && sys.Lookup(a.Name) == nil {
			err = a.bindSeed(study.Redraw)
		} else {
			err = a.decideRebuild(sys)
		}
		if err != nil {
			return err
		}
	}
	for _, a := range d.axes {
		a.rebuilt = a.rebuilt || slices.ContainsFunc(d.axes, func(b *axis) bool { return b.rebuilt && b.name == a.name })
	}
	for _, a := range d.columns {
		a.rebuilds = a.rebuilds || a.rebuilt
	}
	return nil
}

func (a *axis) bindSeed(redraw bool) error {
	const largest = 1 << 53 // up to which a float64 holds every whole number
	unfit := func(x float64) bool { return x < 0 || x > largest || x != math.Trunc(x) }
	switch {
	case redraw:
		return invalid("each seed draws the model anew already, so the repeats cannot do so too")
	case a.sampled() || slices.ContainsFunc(a.Values, unfit) || unfit(a.From) || unfit(a.To) || a.Values == nil && (a.Log || unfit(a.value(1))):
		return invalid("seeds must be whole numbers from 0 to 2^53; give a list, or a range such as 1:20:20")
	}
	a.seed, a.rebuilt = true, true
	return nil
}

// seedStride keeps the repeats of a study apart from those of another whose seed is near.
const seedStride = 1_000_000

func (a *axis) parseName(sys *model.System) error {
	name, index, indexed := strings.Cut(a.Name, "[")
	a.name = strings.TrimSpace(name)
	a.state = slices.ContainsFunc(sys.States, func(s model.State) bool { return s.Name == a.name })
	if !indexed {
		return nil
	}
	index, closed := strings.CutSuffix(strings.TrimSpace(index), "]")
	for part := range strings.SplitSeq(strings.ReplaceAll(index, "][", ","), ",") {
		i, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil || !closed {
			return invalid("cannot read %.60q as one element; write it with whole numbers, as in W[0,1]", a.Name)
		}
		a.element = append(a.element, i)
	}
	return nil
}

func (a *axis) overlaps(b *axis) bool {
	return a.name == b.name && (a.element == nil || b.element == nil || slices.Equal(a.element, b.element))
}

// cells returns the flat elements that the axis sets in an array.
func (a *axis) cells(shape expr.Shape) (from, to int, err error) {
	if a.element == nil {
		return 0, shape.Size(), nil
	}
	for k, i := range a.element {
		if len(a.element) != len(shape) || i < 0 || i >= shape[k] {
			return 0, 0, invalid("there is no %s, since %s has shape %v; give an index for each axis, counting from 0", a.Name, a.name, shape)
		}
		from = from*shape[k] + i
	}
	return from, from + 1, nil
}

// definition returns the graph of the axis's parameter or initial value, or nil.
func (a *axis) definition(sys *model.System) *expr.Node {
	if a.state {
		return sys.States[slices.IndexFunc(sys.States, func(s model.State) bool { return s.Name == a.name })].Initial
	}
	if i := slices.IndexFunc(sys.Parameters, func(q model.Quantity) bool { return q.Name == a.name }); i >= 0 {
		return sys.Parameters[i].Node
	}
	return nil
}

// set returns the system built anew with the axis at a value.
func (a *axis) set(sys *model.System, value float64) (*model.System, error) {
	switch {
	case a.seed && a.index:
		return sys.WithSeed(sys.Seed + uint64(value)*seedStride)
	case a.seed:
		return sys.WithSeed(uint64(value))
	}
	array := expr.Array{Data: []float64{value}}
	if node := a.definition(sys); node != nil { // otherwise With names the fault
		from, to, err := a.cells(node.Shape)
		if err != nil {
			return nil, err
		}
		array = expr.Array{Shape: node.Shape, Data: slices.Repeat(array.Data, node.Shape.Size())}
		if a.element != nil {
			old, constant := node.Value()
			if !constant {
				return nil, invalid("%s cannot be varied alone, since %s changes with time or from run to run; give that element a parameter of its own", a.Name, a.name)
			}
			copy(array.Data[:from], old.Data)
			copy(array.Data[to:], old.Data[to:])
		}
	}
	changed, err := sys.With(model.Define(a.name, array))
	if err != nil && a.definition(sys) != nil {
		err = fmt.Errorf("with %s = %g: %w", a.Name, value, err)
	}
	return changed, err
}

// decideRebuild tries the two ends of the axis, which also has the model check them.
func (a *axis) decideRebuild(sys *model.System) error {
	for _, value := range []float64{a.From, a.To} {
		changed, err := a.set(sys, value)
		if err != nil {
			return err
		}
		if _, err := changed.Free(a.name); err != nil || sys.Spec != nil && !sameBesides(a.name, *sys.Spec, *changed.Spec) {
			a.rebuilt = true
		}
	}
	return nil
}

// sameBesides reports whether two expanded specs differ in one name alone. A family may
// write a parameter's value into its equations, where an input would not reach it.
func sameBesides(name string, a, b model.Spec) bool {
	for _, spec := range []*model.Spec{&a, &b} {
		for _, defs := range []*[]model.Def{&spec.Parameters, &spec.Initial} {
			*defs = slices.DeleteFunc(append([]model.Def{}, *defs...), func(d model.Def) bool { return d.Name == name })
		}
		spec.Load, spec.Family, spec.Region = nil, nil, nil
	}
	return reflect.DeepEqual(a, b)
}

// systemAt returns the system with the rebuilt axes at given values, and the others as its inputs.
func (d *design) systemAt(sys *model.System, value func(*axis) float64) (_ *model.System, err error) {
	var free []string
	byRank := func(a, b *axis) int { return cmp.Compare(a.rank(), b.rank()) }
	for _, a := range slices.SortedStableFunc(slices.Values(d.columns), byRank) {
		switch {
		case a.rebuilt:
			sys, err = a.set(sys, value(a))
		case a.index:
		case a.element == nil && !a.definition(sys).IsConst():
			sys, err = a.set(sys, a.From) // an input cannot stand for what changes with time
			fallthrough
		default:
			free = append(free, a.name)
		}
		if err != nil {
			return nil, err
		}
	}
	if free == nil {
		return sys, nil
	}
	if err := d.checkElements(sys, free); err != nil {
		return nil, err
	}
	return sys.Free(free...)
}

// rank orders the axes as they are applied. The seed goes first. So do rebuilt ones and parameters,
// since they may change the shape of a state, and a whole array goes before its elements.
func (a *axis) rank() (rank int) {
	if a.seed {
		return -1
	}
	if !a.rebuilt {
		rank += 4
	}
	if a.state {
		rank += 2
	}
	if a.element != nil {
		rank++
	}
	return rank
}

// checkElements refuses to vary one element of an array whose others would have to follow an input.
func (d *design) checkElements(sys *model.System, free []string) error {
	for _, a := range d.axes {
		if a.element == nil {
			continue
		}
		others, err := sys.Free(slices.DeleteFunc(slices.Clone(free), func(name string) bool { return name == a.name })...)
		if err != nil {
			return err
		}
		if !a.definition(others).IsConst() {
			return invalid("%s cannot be varied alone, since %s depends on another varied value; give that element a parameter of its own", a.Name, a.name)
		}
	}
	return nil
}
