// This study lets weights follow differential equations. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/ode"
)

var ctx = context.Background()

func main() {
	hebb()
	oja()
	descent()
}

// follow runs a system, and returns the course of some expressions.
func follow(sys *model.System, expressions ...string) (series []figure.Series) {
	run := must(ode.Collect(ctx, sys, &ode.Options{Every: sys.End / 400}))
	for _, text := range expressions {
		series = append(series, figure.Series{Name: text, T: run.Times, Values: must(run.Of(text))})
	}
	return series
}

func last(s figure.Series) float64 { return s.Values[len(s.Values)-1] }

func hebb() {
	sys := must(model.Spec{
		Family:     additive.Family{Learning: additive.Hebb},
		Parameters: model.Defs("n: 4; eta: 0.5; tau_w: 10; I: [0.4, -0.3, 0.2, -0.1]"),
		Initial:    model.Defs("v: zeros(n)"),
		Time:       model.Of(100),
	}.Build())
	s := follow(sys, "y[0]", "y[1]", "y[2]", "y[3]", "W[0,1]", "W[0,2]", "eta*y[0]*y[1]", "energy")
	fmt.Printf("W[0,1] = %.3f, and eta*y[0]*y[1] = %.3f\n", last(s[4]), last(s[6]))
	fmt.Printf("the joint energy %v\n\n", must(lyapunov.Along(ctx, sys)).Trend)
	must(0, figure.New("Hebb's rule with decay",
		figure.TimeSeries("outputs", s[:4]...), figure.TimeSeries("weights", s[4:6]...), figure.TimeSeries("", s[7])).Save("hebb.png"))
}

func oja() {
	sys := must(model.Spec{
		Parameters: model.Defs("K: [[3, 1], [1, 2]]"),
		Equations:  model.Defs("dw/dt: K @ w - (w @ K @ w)*w"),
		Initial:    model.Defs("w: [0.3, -0.2]"),
		Time:       model.Of(20),
	}.Build())
	s := follow(sys, "w[0]", "w[1]", "w @ w", "w @ K @ w")
	fmt.Printf("w = (%.4f, %.4f), |w|^2 = %.4f, variance along it %.4f\n\n", last(s[0]), last(s[1]), last(s[2]), last(s[3]))
}

func descent() {
	spec := model.Spec{
		Parameters: model.Defs("x: [[-1, -1, 1, 1], [-1, 1, -1, 1]]; d: [-1, 1, 1, -1]"),
		Initial:    model.Defs("W: normal(4, 2); b: normal(4); u: normal(4)/4"),
		Time:       model.Of(60),
	}
	const network = "y: u @ tanh(W @ x + b[:, None]); J: mean((d - y)^2)/2;"
	report := func(name, energy, equations string) figure.Series {
		spec.Equations, spec.Energy = model.Defs(network+equations), model.Of(energy)
		sys := must(spec.Build())
		fmt.Printf("%-13s  %s %v\n", name, energy, must(lyapunov.Along(ctx, sys)).Trend)
		loss := follow(sys, "J")[0]
		loss.Name = name
		return loss
	}
	flow := report("gradient flow", "J", "W': -grad(J, W); b': -grad(J, b); u': -grad(J, u)")

	const heavyBall = "W': P; b': q; u': r; P': -P/3 - grad(J, W); q': -q/3 - grad(J, b); r': -r/3 - grad(J, u);" +
		"kinetic: (sum(P^2) + sum(q^2) + sum(r^2))/2"
	spec.Initial = append(spec.Initial, model.Defs("P: 0*W; q: 0*b; r: 0*u")...)
	report("heavy ball", "J", heavyBall)
	ball := report("heavy ball", "J + kinetic", heavyBall)

	panel := figure.TimeSeries("loss J", flow, ball)
	panel.Y.Log = true
	must(0, figure.New("Learning XOR", panel).Save("descent.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
