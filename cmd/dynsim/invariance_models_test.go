package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A problem is a model whose equilibria and attractors all lie well inside its region.
type problem struct {
	name      string
	states    []variable
	parameter [3]float64 // p, and the range of its bifurcation diagram
	end       float64
	energy    string
	// array is the rate of the states as one array u, if it can be written more naturally than as a list.
	array   string
	chaotic bool
}

type variable struct {
	name, rate         string
	initial, low, high float64
}

var textbook = []problem{
	{name: "bistable", parameter: [3]float64{0.1, -1, 1}, end: 20, energy: "x^4/4 - x^2/2 - p*x",
		states: []variable{{"x", "p + x - x^3", 0.2, -3, 3}}},
	{name: "two-neurons", parameter: [3]float64{2, 0.5, 3}, end: 20, array: "-u + tanh(p*u[::-1])",
		states: []variable{{"x", "-x + tanh(p*y)", 0.9, -2, 2}, {"y", "-y + tanh(p*x)", -0.4, -2, 2}}},
	{name: "duffing", parameter: [3]float64{1, -1, 2}, end: 20, energy: "y^2/2 + x^4/4 - p*x^2/2",
		states: []variable{{"x", "y", 1.5, -2.5, 2.5}, {"y", "p*x - x^3 - y/2", 1, -2.5, 2.5}}},
	{name: "fitzhugh-nagumo", parameter: [3]float64{0.5, 0, 2}, end: 300,
		states: []variable{{"v", "v - v^3/3 - w + p", -1, -3, 3}, {"w", "(v + 0.7 - 0.8*w)/12.5", 1, -3, 3}}},
	{name: "van-der-pol", parameter: [3]float64{1, -0.5, 1.5}, end: 60,
		states: []variable{{"x", "y", 0.5, -5, 5}, {"y", "(p - x^2)*y - x", 0, -5, 5}}},
	{name: "wilson-cowan", parameter: [3]float64{-1, -3, 3}, end: 60,
		states: []variable{{"e", "-e + sigmoid(10*e - 10*i + p)", 0.3, 0, 1}, {"i", "-i + sigmoid(10*e + 2*i - 6.5)", 0.1, 0, 1}}},
	{name: "morris-lecar", parameter: [3]float64{90, 60, 150}, end: 1000, states: []variable{
		{"V", "(p - 2*(V + 60) - 8*n*(V + 84) - 2.2*(1 + tanh((V + 1.2)/18))*(V - 120))/20", 0, -80, 60},
		{"n", "0.04*((1 + tanh((V - 2)/30))/2 - n)*cosh((V - 2)/60)", 0.1, 0, 1}}},
	{name: "toggle-switch", parameter: [3]float64{3, 1, 4}, end: 30, array: "p/(1 + u[::-1]^2) - u",
		states: []variable{{"x", "p/(1 + y^2) - x", 1, 0, 5}, {"y", "p/(1 + x^2) - y", 0.5, 0, 5}}},
	{name: "threshold-linear", parameter: [3]float64{1, 0.6, 1.7}, end: 30, array: "-u + relu([p, 1.1] - 2*u[::-1])",
		states: []variable{{"x", "-x + relu(p - 2*y)", 0.6, -1, 2}, {"y", "-y + relu(1.1 - 2*x)", 0.1, -1, 2}}},
	{name: "ring-oscillator", parameter: [3]float64{3, 1, 4}, end: 40, array: "-u - tanh(p*roll(u, 1))",
		states: []variable{{"x", "-x - tanh(p*z)", 0.5, -1.5, 1.5}, {"y", "-y - tanh(p*x)", 0.1, -1.5, 1.5}, {"z", "-z - tanh(p*y)", -0.2, -1.5, 1.5}}},
	{name: "lorenz", parameter: [3]float64{28, 0.5, 12}, end: 4, chaotic: true,
		states: []variable{{"x", "10*(y - x)", -6, -30, 30}, {"y", "x*(p - z) - y", -8, -30, 30}, {"z", "x*y - 8/3*z", 22, -10, 50}}},
	{name: "hodgkin-huxley", parameter: [3]float64{20, 0, 30}, end: 100, states: []variable{
		{"V", "p - 120*m^3*h*(V - 50) - 36*n^4*(V + 77) - 0.3*(V + 54.4)", -65, -90, 50},
		{"n", "0.01*(V + 55)/(1 - exp(-(V + 55)/10))*(1 - n) - 0.125*exp(-(V + 65)/80)*n", 0.32, 0, 1},
		{"m", "0.1*(V + 40)/(1 - exp(-(V + 40)/10))*(1 - m) - 4*exp(-(V + 65)/18)*m", 0.05, 0, 1},
		{"h", "0.07*exp(-(V + 65)/20)*(1 - h) - h/(1 + exp(-(V + 35)/10))", 0.6, 0, 1}}},
}

// randomNetwork returns two or three additive neurons with the gain p.
func randomNetwork(random *rand.Rand) problem {
	draw := func(size float64) float64 { return math.Round(100*size*random.NormFloat64()) / 100 }
	network := problem{name: "random-network", parameter: [3]float64{1.5, 0.2, 2}, end: 10}
	names := []string{"x", "y", "z"}[:2+random.IntN(2)]
	var weights [][]float64
	var inputs []float64
	reach := 0.0
	for _, name := range names {
		input := draw(0.3)
		rate, sum := fmt.Sprintf("-%s + %g", name, input), math.Abs(input)
		var row []float64
		for _, from := range names {
			weight := draw(1.2)
			row, sum = append(row, weight), sum+math.Abs(weight)
			rate += fmt.Sprintf(" + %g*tanh(p*%s)", weight, from)
		}
		weights, inputs, reach = append(weights, row), append(inputs, input), max(reach, math.Ceil(sum)+1)
		network.states = append(network.states, variable{name: name, rate: rate, initial: draw(0.3)})
	}
	for i := range network.states {
		network.states[i].low, network.states[i].high = -reach, reach
	}
	network.array = fmt.Sprintf("-u + %s @ tanh(p*u) + %s", appendJSON(nil, weights), appendJSON(nil, inputs))
	return network
}

// A spelling is one way to write a problem down. The zero value is the plain one.
type spelling struct {
	scale, origin []float64 // a state is written as scale*x + origin
	clock         float64   // the rates are so many times as fast
	order         []int
	packed        bool    // in one array
	margin        float64 // the region is wider by so many of its widths to either side
	noRegion      bool
	event         object
}

var respellings = []struct {
	name string
	draw func(problem, *rand.Rand) spelling
}{
	{"units", func(p problem, random *rand.Rand) (s spelling) {
		for range p.states {
			s.scale = append(s.scale, math.Pow10(random.IntN(13)-6))
		}
		return s
	}},
	{"origins", func(p problem, random *rand.Rand) (s spelling) {
		for _, v := range p.states {
			s.origin = append(s.origin, math.Round(10*(v.high-v.low)*random.NormFloat64()))
		}
		return s
	}},
	{"time", func(_ problem, random *rand.Rand) spelling {
		return spelling{clock: []float64{1e-6, 1e-3, 1. / 60, 60, 1e3, 1e6}[random.IntN(6)]}
	}},
	{"order", func(p problem, random *rand.Rand) spelling {
		order := random.Perm(len(p.states))
		if slices.IsSorted(order) {
			slices.Reverse(order)
		}
		return spelling{order: order}
	}},
	{"array", func(problem, *rand.Rand) spelling { return spelling{packed: true} }},
	{"wider", func(_ problem, random *rand.Rand) spelling { return spelling{margin: float64(1 + random.IntN(4))} }},
	{"no-region", func(problem, *rand.Rand) spelling { return spelling{noRegion: true} }},
	{"event", func(p problem, random *rand.Rand) spelling {
		v := p.states[random.IntN(len(p.states))]
		level := v.low + (v.high-v.low)*(0.3+0.4*random.Float64())
		return spelling{event: object{{"name", "mark"}, {"when", fmt.Sprintf("%s > %.3g", v.name, level)}}}
	}},
}

// completed gives every field its value. The elements of an array share one range, so unlike ones are scaled to it.
func (s spelling) completed(p problem) spelling {
	n, first := len(p.states), p.states[0]
	if s.scale == nil {
		s.scale = slices.Repeat([]float64{1}, n)
	}
	if s.origin == nil {
		s.origin = make([]float64, n)
	}
	for i, v := range p.states {
		if len(s.order) < n {
			s.order = append(s.order, i)
		}
		if s.packed {
			s.scale[i] = (first.high - first.low) / (v.high - v.low)
			s.origin[i] = first.low - s.scale[i]*v.low
		}
	}
	if s.clock == 0 {
		s.clock = 1
	}
	return s
}

func (s spelling) renames(i int) bool { return s.packed || s.scale[i] != 1 || s.origin[i] != 0 }

// stateName returns what the file calls a state. If that is not the problem's name, an output has that.
func (s spelling) stateName(p problem, i int) string {
	switch {
	case s.packed:
		return fmt.Sprintf("u[%d]", i)
	case s.renames(i):
		return p.states[i].name + "_"
	}
	return p.states[i].name
}

func times(factor float64, text string) string {
	if factor == 1 {
		return text
	}
	return fmt.Sprintf("%g*(%s)", factor, text)
}

// file returns the model file of a problem.
func (s spelling) file(p problem) string {
	var equations, initial, region object
	var rates []string
	var starts []float64
	for _, i := range s.order {
		v, name := p.states[i], s.stateName(p, i)
		if s.renames(i) {
			equations.set(v.name, fmt.Sprintf("(%s - %g)/%g", name, s.origin[i], s.scale[i]))
		}
		written := func(x float64) float64 { return s.scale[i]*x + s.origin[i] }
		rate, margin := times(s.clock, times(s.scale[i], v.rate)), s.margin*(v.high-v.low)
		rates, starts = append(rates, rate), append(starts, written(v.initial))
		if s.packed {
			name = "u"
		} else {
			equations.set("d"+name+"/dt", rate)
			initial.set(name, written(v.initial))
		}
		region.set(name, []float64{written(v.low - margin), written(v.high + margin)})
	}
	if s.packed {
		equations.set("du/dt", cmp.Or(p.array, "["+strings.Join(rates, ", ")+"]"))
		initial.set("u", starts)
	}
	file := object{{"parameters", object{{"p", p.parameter[0]}}}, {"equations", equations}, {"initial", initial}, {"time", p.end / s.clock}}
	if !s.noRegion {
		file.set("region", region)
	}
	if p.energy != "" {
		file.set("energy", p.energy)
	}
	if s.event != nil {
		file.set("events", []object{s.event})
	}
	return strings.ReplaceAll(string(appendJSON(nil, file)), `\u003e`, ">")
}
