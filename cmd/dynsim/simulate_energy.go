package main

import (
	"math"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/ode"
)

// watchEnergy follows the energy through every step, says whether it fell, and draws it over its rate.
func watchEnergy(s *simulation) error {
	if s.system.Energy == nil || len(s.system.Delays) > 0 {
		s.onStop = append(s.onStop, func(*ode.Result) error {
			s.report("energy", nil)
			if s.system.Energy != nil {
				s.say("Energy: not judged, since with delays its rate depends on the past")
			}
			return nil
		})
		return nil
	}
	var energy, rate figure.Trace
	settings := &lyapunov.WatchSettings{}
	if !s.flags.noPlots {
		settings.Each = func(samples []lyapunov.Sample) {
			for _, sample := range samples {
				energy.Add(sample.T, sample.Energy)
				rate.Add(sample.T, sample.Rate)
			}
		}
	}
	watch, err := lyapunov.NewWatch(s.system, settings)
	if err != nil {
		return err
	}
	s.watch = watch
	s.onStop = append(s.onStop, func(*ode.Result) error {
		course := watch.Course()
		s.tellEnergy(course)
		s.draw("energy", func() *figure.Figure {
			p := figure.TimeSeries("", energy.Series("energy"))
			if w := course.Witness; course.Trend == lyapunov.Rises || course.Trend == lyapunov.StepTooLarge {
				p.Points("first rise", []float64{w.T}, []float64{w.Energy}, figure.Dot(figure.Colour(1)))
			}
			return figure.New(s.title(), p, figure.TimeSeries("", rate.Series("its rate")))
		})
		return nil
	})
	return nil
}

func (s *simulation) tellEnergy(c lyapunov.Course) {
	told := object{{"start", c.Start}, {"end", c.End}, {"decreases", c.Trend == lyapunov.Falls}, {"verdict", c.Trend.String()}}
	w, verdict := c.Witness, "it rose"
	switch c.Trend {
	case lyapunov.Falls:
		verdict = "it never rose"
	case lyapunov.Jitters:
		verdict = "only the noise raised it"
	case lyapunov.StepTooLarge:
		remedy := "a smaller dt"
		if s.solver.Rtol > 0 {
			remedy = "a smaller rtol"
		}
		s.warn("the energy rose over the step to t = %.6g although its exact rate is not positive, so the step is too large; use %s", w.T, remedy)
	case lyapunov.Rises:
		if math.IsInf(w.Rate, 1) {
			s.warn("the energy jumps up at t = %.6g, so it is no Lyapunov function of this model", w.T)
		} else {
			s.warn("the energy rises at t = %.6g, at the exact rate %.3g, so it is no Lyapunov function of this model; there %s", w.T, w.Rate, s.describeState(c.State))
		}
	case lyapunov.Undefined:
		verdict = "it was not always a number"
		s.warn("the energy is %v at t = %.6g; check it for overflow, 0/0, or the log or root of a negative number", w.Energy, w.T)
	}
	if c.Trend != lyapunov.Falls {
		told.set("witness", object{{"t", w.T}, {"energy", w.Energy}, {"rate", w.Rate}, {"state", s.state(c.State)}})
	}
	s.report("energy", told)
	s.say("Energy: from %.6g to %.6g; %s", c.Start, c.End, verdict)
}
