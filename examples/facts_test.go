package examples_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/examples"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

// A fact says that, at the end of an example's run, an expression has a value that theory gives.
type fact struct {
	claim, example string
	// set replaces parameters, equations or initial values.
	set       string
	end       float64
	got, want string
	tolerance float64
}

const (
	// The hat's integral from 0 to L is -h at the widths 0.5467 and 2.4924.
	hat      = "n: 600; length: 12; gain: 1000; "
	hatWidth = "sum(phi(u))*length/n"
	// The memory's matrix has the singular values 2 and 1/2.
	pair = "M: [[1.2, 1.6], [-0.4, 0.3]]; u: [0.01, 0]; v: [0, 0]; "
	// Two centres on a line, with a run from beside each.
	twoCentres = "sigma: 1; x: [[-2, 0.5], [2, 0]]; "
)

var facts = []fact{
	{"a leaky neuron is 63.21% of the way at t = tau", "leaky", "", 1, "v/(R*I)", "0.632121", 1e-6},
	{"Hopfield's two neurons rest at 0.572873", "two-neurons", "", 100, "v", "[0.572873, 0.572873]", 1e-6},
	{"their memories vanish below a gain of 1", "two-neurons", "gain: 0.95", 600, "v", "[0, 0]", 1e-8},
	{"their memories appear above a gain of 1", "two-neurons", "gain: 1.05", 600, "v > 0.1", "[1, 1]", 0},
	{"a Hopfield memory holds at a load of 0.1", "hopfield-capacity", "", 50, "recall", "1", 0.02},
	{"a Hopfield memory fails at a load of 0.25", "hopfield-capacity", "load: 0.25", 100, "recall < 0.7", "1", 0},
	{"LMS follows its closed form", "lms", "w: [0, 0]", 3, "w", "[0.9282115385, 0.8606186376]", 1e-8},
	{"LMS ends at the least squares", "lms", "", 100, "w", "[13/12, 3/4]", 1e-8},
	{"Newton's flow shrinks the gradient as exp(-t)", "newton", "", 2, "grad(J(w), w)", "exp(-2)*(sinh(2) + [-0.8, 0.8])", 1e-7},
	{"Newton's flow may climb to a maximum", "newton", "J(w): w^4/4 - w^2/2; w: 0.3", 30, "[w, v]", "[0, 1]", 1e-7},
	{"the heavy ball loses energy at gamma*|p|^2", "momentum", "", 1.3, "grad(energy, w) @ p + grad(energy, p) @ (-gamma*p - grad(J(w), w))/m", "-gamma*p @ p", 1e-12},
	{"the heavy ball rings as a damped spring", "momentum", "omega: sqrt(2 - 1/16)", 5, "w[1]", "exp(-t/4)*(cos(omega*t) + sin(omega*t)/(4*omega))", 1e-7},
	{"an online filter predicts a sine", "adaptive-filter", "h: 0.8", 400, "w", "[2*cos(0.8), -1]", 1e-7},
	{"Hebbian weights grow as exp(K t)", "hebb", "X: [[2, 0], [0, 1]]", 1, "w", "[-0.2*exp(2), 0.5*exp(0.5)]", 1e-7},
	{"Oja's rule follows its closed form", "oja", "K: [[2, 1], [1, 2]]; w: [0.3, 0.1]; u: 0.2*exp(3*0.7) + [0.1, -0.1]*exp(0.7)", 0.7, "w", "u/sqrt(u @ u + 1 - 0.1)", 1e-7},
	{"Oja's rule ends on the unit leading eigenvector", "oja", "K: [[2, 1], [1, 2]]", 20, "w", "[1, 1]/sqrt(2)", 1e-7},
	{"a bump above the unstable width grows to the stable one", "mexican-hat", hat + "start: h + 0.2*(abs(x) < 0.32)", 80, hatWidth, "2.4924", 0.02},
	{"a wide bump shrinks to the stable width", "mexican-hat", hat + "start: h + 0.2*(abs(x) < 1.6)", 80, hatWidth, "2.4924", 0.02},
	{"a bump below the unstable width fades", "mexican-hat", hat + "start: h + 0.2*(abs(x) < 0.23)", 40, hatWidth, "0", 1e-9},
	{"a BAM mends a cue and recalls its partner", "bam", "", 10, "concat(u, v) > 0", "concat(A[0], B[0])", 0},
	{"a BAM's origin is stable below gain*s = 1", "bam", pair + "gain: 0.48", 600, "concat(u, v)", "zeros(4)", 1e-8},
	{"a BAM's origin is unstable above gain*s = 1", "bam", pair + "gain: 0.52", 600, "u[0] > 0.1", "1", 0},
	{"the mean field is 0 above the top eigenvalue", "mean-field", "T: 1.05", 500, "m", "[0, 0]", 1e-8},
	{"the mean field takes sides below it", "mean-field", "T: 0.5", 50, "m", "[0.957504, 0.957504]", 1e-6},
	{"the master equation ends at Boltzmann's law", "master-equation", "", 150, "p", "exp(-E/T)/sum(exp(-E/T))", 1e-8},
	{"a flip changes E by 2 x (W x + b)", "master-equation", "", 1, "E[1::2] - E[::2]", "2*x[::2, 0]*(x[::2] @ W + b)[:, 0]", 1e-14},
	{"Euler-Maruyama has the variance T/(k (1 - k dt/2))", "annealing", "U(x): 250*x^2; T: 500; x: zeros(100000)", 0.02, "mean(x^2)", "2", 0.02},
	{"slow cooling finds the true well", "annealing", "", 300, "escaped", "1", 0.1},
	{"gates on 0, 0", "gates", "", 1, "[AND, OR, XOR]", "[0, 0, 0]", 4.6e-5},
	{"gates on 0, 1", "gates", "", 2, "[AND, OR, NAND, XOR]", "[0, 1, 1, 1]", 4.6e-5},
	{"gates on 1, 0", "gates", "", 3, "[AND, OR, NAND, XOR]", "[0, 1, 1, 1]", 4.6e-5},
	{"gates on 1, 1", "gates", "", 4, "[AND, OR, NAND, XOR]", "[1, 1, 0, 0]", 4.6e-5},
	{"a gate's settled error is s(-a/2)", "gates", "x: [1, 0]", 4, "[AND, 1 - OR]", "[1, 1]/(1 + exp(10))", 1e-9},
	{"a latch is set", "latch", "", 14, "y > 0.99", "1", 0},
	{"a latch is reset", "latch", "", 25, "y < 0.01", "1", 0},
	{"a latch forgets below a gain of 4", "latch", "gain: 3.9; input: 0; y: [0, 1]", 900, "y", "[0.5, 0.5]", 1e-7},
	{"a latch is bistable above a gain of 4", "latch", "gain: 4.1; input: 0; y: [0.49, 0.51]", 900, "y[1] - y[0] > 0.2", "1", 0},
	{"one product is XOR", "sigma-pi", "", 10, "concat(xor([[-1, -1, 1, 1], [-1, 1, -1, 1]]), sign(v))", "[-1, 1, 1, -1, 1, -1, 1]", 0},
	{"radial centres within 2 sigma merge", "radial", twoCentres + "c: [[-0.97, 0], [0.97, 0]]", 400, "x", "zeros(2, 2)", 1e-7},
	{"radial centres beyond 2 sigma stay apart", "radial", twoCentres + "c: [[-1.03, 0], [1.03, 0]]", 400, "x[1, 0] - x[0, 0] > 0.5", "1", 0},
	{"a stochastic neuron has the mean tanh(v/2T)", "stochastic-neuron", "", 10_000, "total/t", "tanh(v/(2*T))", 0.04},
}

func (f fact) system() (*model.System, error) {
	all := examples.All()
	file, err := modelfile.Parse(f.example, []byte(all[slices.IndexFunc(all, func(e examples.Example) bool { return e.Name == f.example })].Text))
	if err != nil {
		return nil, err
	}
	spec := file.Spec
	spec.Time, spec.Plots = model.Of(f.end), nil
	for _, change := range model.Defs(f.set) {
		switch {
		case model.Find(spec.Equations, change.Name) != nil:
			spec.Equations = model.Defaults([]model.Def{change}, spec.Equations...)
		case model.Find(spec.Equations, "d"+change.Name+"/dt") != nil:
			spec.Initial = model.Defaults([]model.Def{change}, spec.Initial...)
		default:
			spec.Parameters = model.Defaults([]model.Def{change}, spec.Parameters...)
		}
	}
	return spec.Build()
}

func TestFacts(t *testing.T) {
	for _, f := range facts {
		t.Run(f.claim, func(t *testing.T) {
			system, err := f.system()
			if err != nil {
				t.Fatal(err)
			}
			result, err := ode.Solve(t.Context(), system, nil)
			if err != nil {
				t.Fatal(err)
			}
			var sides [2]*expr.Node
			for i, text := range []string{f.got, f.want} {
				if sides[i], err = system.Expression(text); err != nil {
					t.Fatal(err)
				}
			}
			values := system.Eval(result.T, result.Final, sides[:]...)
			if got, want := values[0].Data, values[1].Data; floats.HasNaN(got) || floats.Distance(got, want, math.Inf(1)) > f.tolerance*max(1, floats.Max(want)) {
				t.Errorf("%s is %v, want %v", f.got, got, want)
			}
		})
	}
}
