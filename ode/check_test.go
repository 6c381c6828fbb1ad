package ode

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
)

func TestAFixedStepChecksItself(t *testing.T) {
	const oscillator = "equations: {x': y, y': -x}|initial: {x: 1}|time: 100|"
	const lorenz = "equations: {x': 10*(y - x), y': x*(28 - z) - y, z': x*y - 8/3*z}|initial: {x: 1}|time: 100|"
	const spiking = "equations: {x': 2 - x}|time: 100|events: [{when: x > 1, set: {x: 0}}]|"
	for text, says := range map[string]string{
		cases.FaultNamed("step-too-large").Text:                                                       "would do",
		oscillator + "solver: {method: euler, dt: 0.01}":                                              "would do",
		oscillator + "solver: {dt: 0.7}":                                                              "would do",
		oscillator + "solver: {dt: 0.1}":                                                              "",
		oscillator + "solver: {method: heun, dt: 0.01}":                                               "",
		"equations: {x': 1 - x}|time: 1000|solver: {dt: 2}":                                           "would do",
		"equations: {x': cos(9*t)}|time: 1|solver: {dt: 1}":                                           "would do",
		"equations: {x': 1e3*(sin(t) - x)}|time: 9|solver: {dt: 1.5e-3}":                              "",
		lorenz + "solver: {dt: 0.002}":                                                                "chaos",
		"equations: {x': (t > 900)*cos(40*t)}|time: 4000|solver: {dt: 0.1}":                           "would do",
		oscillator[:len(oscillator)-1] + "0|solver: {dt: 0.01}|events: [{when: t > 700, stop: true}]": "",
		"equations: {x': cos(80*pi*t)}|time: 10|solver: {dt: 0.1}":                                    "input in time",
		"equations: {x': 'pulse(5003, 1)*sin(60*t) - x'}|time: 1e4|solver: {dt: 0.1}":                 "too large",
		"equations: {x': 'sin(t)^10 + tanh(100*(t - 5)) - x'}|time: 100|solver: {dt: 0.01}":           "",
		"equations: {x': y, y': -x}|initial: {x: 1}|noise: {y: 0.1}|time: 300":                        "",
		spiking + "solver: {dt: 0.05}":                                                                "",
		"equations: {x': -x}|noise: {x: 1}|time: 99|solver: {dt: 0.9}":                                "would do",
		"equations: {x': -50*x}|noise: {x: 1}|time: 9":                                                "",
	} {
		sys := system(text)
		r := solve(t, sys, &Options{CheckStep: true})
		warning := strings.Join(r.Warnings, "")
		t.Log(warning)
		if !strings.Contains(warning, says) || says == "" && warning != "" {
			t.Errorf("%s: got %q", text, warning)
		}
		near(t, "the checked run", r.Final[0], solve(t, sys, nil).Final[0], 0)
		if named := regexp.MustCompile(`dt = (\S+) would do`).FindStringSubmatch(warning); named != nil && !sys.Noisy() {
			o := with(model.Solver{Dt: must(strconv.ParseFloat(named[1], 64))})
			o.CheckStep = true
			better := solve(t, sys, o)
			if near(t, warning, better.Final[0], solve(t, sys, with(model.Solver{Method: "auto"})).Final[0], 0.02); better.Warnings != nil {
				t.Errorf("%s: the named step gives %q", text, better.Warnings)
			}
		}
	}
}
