package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

// viewFlags say which part of the state space to show.
type viewFlags struct {
	axes, window string
	regions      []string
}

func (v *viewFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&v.axes, "axes", "", "two or three states, outputs or expressions, as `X,Y` or X,Y,Z; or pca")
	flags.StringVar(&v.window, "window", "", "the part of a plane to show, as `XFROM:XTO,YFROM:YTO` (default: the region)")
	declareRegions(flags, &v.regions)
}

func declareRegions(flags *pflag.FlagSet, regions *[]string) {
	flags.StringArrayVar(regions, "region", nil, "the range of a state, as `NAME=FROM:TO`; may be repeated")
}

// namedRange reads NAME=FROM:TO, whose ends may be expressions of the parameters.
func (j *job) namedRange(flag, text string) (name string, r model.Range, err error) {
	name, ends, _ := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	if name == "" || strings.Count(ends, ":") != 1 {
		return "", r, badInput("--%s %.60q: write NAME=FROM:TO, as in --%s x=0:2", flag, text, flag)
	}
	r, err = j.span(flag, ends)
	return name, r, err
}

// span reads FROM:TO.
func (j *job) span(flag, text string) (r model.Range, err error) {
	node, err := j.system.Expression("[" + strings.ReplaceAll(text, ":", ",") + "]")
	if err != nil {
		return r, fmt.Errorf("--%s: %w", flag, err)
	}
	value, constant := node.Value()
	if !constant || len(value.Data) != 2 || !(math.Abs(value.Data[1]-value.Data[0]) < 1e300) || value.Data[0] == value.Data[1] {
		return r, badInput("--%s %.60q: the ends must be two different finite numbers", flag, text)
	}
	return model.Range{Min: slices.Min(value.Data), Max: slices.Max(value.Data)}, nil
}

// confine gives the job's system the ranges of --region.
func (j *job) confine(regions []string) error {
	var names []string
	for _, state := range j.system.States {
		names = append(names, state.Name)
	}
	for _, text := range regions {
		name, r, err := j.namedRange("region", text)
		if err != nil {
			return err
		}
		i := slices.Index(names, name)
		if i < 0 {
			return badInput("--region: %.60q is not a state; %s", name, expr.Suggest(name, names))
		}
		j.system = j.system.Derive(func(d *model.System) { d.States[i].Region = &r })
	}
	if j.flags.solver.Dt != 0 || j.flags.solver.Method != "" || j.flags.solver.Atol != 0 {
		j.warn("this analysis chooses its own adaptive solver; of the solver's flags only a tighter --rtol counts")
	}
	return nil
}

// element returns the position in the flat state that a label such as v[2] names, or -1.
func (j *job) element(label string) int {
	label = strings.ReplaceAll(label, " ", "")
	for i := range j.system.Size() {
		if j.system.Label(i) == label {
			return i
		}
	}
	return -1
}

// A space is a job on a model's state space.
type space struct {
	*job
	flow *phase.Flow
	axes []model.Quantity // those that were asked for
	pca  bool
	// plane is nil unless the axes are two elements of the state, or the state has no more.
	plane *phase.View
}

func (v *viewFlags) open(j *job) (*space, error) {
	if err := j.confine(v.regions); err != nil {
		return nil, err
	}
	flow, err := phase.Compile(j.ctx, j.system)
	if err != nil {
		return nil, err
	}
	s := &space{job: j, flow: flow, pca: strings.EqualFold(v.axes, "pca")}
	var elements []int
	if n := j.system.Size(); v.axes == "" && n <= 2 {
		elements = []int{0, n - 1}
	} else if v.axes != "" && !s.pca {
		for _, name := range splitAtCommas(v.axes) {
			node, err := j.system.Expression(name)
			if err != nil {
				return nil, fmt.Errorf("--axes: %w", err)
			}
			s.axes, elements = append(s.axes, model.Quantity{Name: name, Node: node}), append(elements, j.element(name))
		}
		if len(s.axes) < 2 || len(s.axes) > 3 {
			return nil, badInput("--axes %.60q: name two or three, as in --axes %s,%s", v.axes, j.system.Label(0), j.system.Label(n-1))
		}
	}
	if len(elements) == 2 && slices.Min(elements) >= 0 {
		view := flow.View(elements[0], elements[1])
		s.plane = &view
	}
	return s, s.frame(v.window)
}

// frame gives the plane the corners of --window.
func (s *space) frame(window string) error {
	if window == "" {
		return nil
	}
	ranges := splitAtCommas(window)
	if s.plane == nil || len(ranges) != min(s.system.Size(), 2) {
		return badInput("--window %.60q: it needs a plane of two states and a range for each, as in --axes x,y --window 0:1,-2:2", window)
	}
	for k, text := range ranges {
		r, err := s.span("window", text)
		if err != nil {
			return err
		}
		s.plane.Min[k], s.plane.Max[k] = r.Min, r.Max
	}
	return nil
}

// lens returns the projection that was asked for, or else the one that suits the model.
func (s *space) lens(o *phase.Overview) (*phase.Lens, error) {
	switch {
	case s.pca:
		return o.PrincipalLens()
	case s.axes != nil:
		return s.flow.Lens(s.axes...)
	}
	return s.flow.DefaultLens(o)
}

// drawOverview draws runs and attractors through the lens that it returns. A single element is drawn against time.
func (s *space) drawOverview(name string, o *phase.Overview, notes []string) (*phase.Lens, error) {
	lens, err := s.lens(o)
	if err != nil {
		return nil, err
	}
	if s.flow.HasHiddenState() {
		notes = append(notes, s.hiddenNote())
	} else if s.system.Size() > 2 || len(o.Runs) > 0 {
		notes = append(notes, lens.Note)
	}
	s.picture(name, func() *figure.Figure {
		if s.system.Size() == 1 && s.axes == nil {
			return figure.New(s.title(), figure.Courses(o.Basins, 0, s.system.Label(0)))
		}
		panel := figure.Overview(o, lens)
		panel.Title = strings.Join(notes, "; ")
		return figure.Tall(s.title(), panel)
	})
	return lens, nil
}

// hiddenNote says what a picture of the states leaves out.
func (s *space) hiddenNote() string {
	if len(s.system.Delays) > 0 {
		return "a projection: with delays, the state is a whole past"
	}
	return "a projection, with dots at whole periods of the drive"
}

// pathTable writes paths, each with its number and a word for it, through a lens or as whole states if that is nil.
func (s *space) pathTable(name string, lens *phase.Lens, paths []*ode.Trajectory, what []string) error {
	if lens == nil {
		lens = &phase.Lens{Names: s.labels(), Project: func(x []float64) []float64 { return x }}
	}
	t := s.newTable(name, []string{"t"}, lens.Names, []string{"line", "what"})
	for k, p := range paths {
		for i := 0; p != nil && i < len(p.Times); i++ {
			t.add(slices.Concat(p.Times[i:i+1], lens.Project(p.States[i]), []float64{float64(k)}), what[k])
		}
	}
	return t.commit()
}

// labels names each element of the flat state.
func (j *job) labels() []string {
	labels := make([]string, j.system.Size())
	for i := range labels {
		labels[i] = j.system.Label(i)
	}
	return labels
}
