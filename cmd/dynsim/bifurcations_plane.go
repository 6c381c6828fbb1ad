package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

func (j *job) parameterPlane(x, y phase.Parameter) error {
	plane, err := phase.BifurcationCurves(j.ctx, j.system, x, y)
	if err != nil {
		return err
	}
	j.say("%s: %s for %s from %g to %g and %s from %g to %g", j.title(), count(len(plane.Curves), "bifurcation curve"), x.Name, x.From, x.To, y.Name, y.From, y.To)
	j.tellRegion(plane.Region)
	j.warnAll(plane.Warnings)
	var curves, points, regimes []object
	pointTable := j.newTable("bifurcations.csv", []string{x.Name, y.Name}, j.labels(), []string{"type"})
	curveTable := j.newTable("curves.csv", []string{x.Name, y.Name, "curve", "type", "criticality"})
	var kinds []string
	for k, curve := range plane.Curves {
		curves = append(curves, object{{"type", curve.Type}, {"criticality", ifKnown(curve.Criticality, curve.Criticality != "")}, {"points", curve.Points}})
		if !slices.Contains(kinds, curve.Type.Name()) {
			kinds = append(kinds, curve.Type.Name())
		}
		for _, at := range curve.Points {
			curveTable.add([]float64{at[0], at[1], float64(k)}, string(curve.Type), string(curve.Criticality))
		}
	}
	if kinds != nil {
		j.say("Curves: %s", strings.Join(kinds, ", "))
	}
	for _, p := range plane.Points {
		j.say("  %s = %-11.7g %s = %-11.7g %s at %s", x.Name, p.Value[0], y.Name, p.Value[1], p.Type.Name(), j.describeState(p.State))
		points = append(points, object{{"type", p.Type}, {"value", p.Value[:]}, {"state", j.state(p.State)}})
		pointTable.add(slices.Concat(p.Value[:], p.State), string(p.Type))
	}
	j.say("What attracts:")
	for _, r := range plane.Regimes {
		j.say("  %s, as at %s = %.4g, %s = %.4g", r, x.Name, r.At[0], y.Name, r.At[1])
		regimes = append(regimes, object{{"equilibria", r.Equilibria}, {"cycles", ifKnown(r.Cycles, !r.CyclesUnknown)}, {"at", r.At[:]}})
	}
	j.report("curves", curves)
	j.report("points", points)
	j.report("regimes", regimes)
	j.picture("bifurcations", func() *figure.Figure { return figure.New(j.title(), figure.BifurcationCurves(plane)) })
	return errors.Join(pointTable.commit(), curveTable.commit())
}
