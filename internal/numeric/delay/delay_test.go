package delay

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/model"
)

func linearise(t *testing.T, parameters, equations, initial string) (*model.System, Equation) {
	t.Helper()
	sys, err := model.Spec{Parameters: model.Defs(parameters), Equations: model.Defs(equations), Initial: model.Defs(initial)}.Build()
	if err != nil {
		t.Fatal(err)
	}
	l, err := Compile(sys)
	if err != nil {
		t.Fatal(err)
	}
	return sys, l.Clone().At(make([]float64, sys.Size()))
}

// lambertRoots returns roots of z + 1 = w exp(-z lag) from several branches of Lambert's W, for which W + log(W) is known.
func lambertRoots(w complex128, lag float64) (roots []complex128) {
	tau := complex(lag, 0)
	for k := -8; k <= 8; k++ {
		target := cmplx.Log(w*tau) + tau + complex(0, 2*math.Pi*float64(k))
		z := target - cmplx.Log(target)
		if k == 0 && cmplx.Abs(w*tau*cmplx.Exp(tau)) < 2 {
			z = cmplx.Log(1 + w*tau*cmplx.Exp(tau) + 1e-9i*complex(imag(target), 0))
		}
		for range 200 {
			z -= (z - w*tau*cmplx.Exp(tau-z)) / (1 + z)
		}
		if cmplx.Abs(z*cmplx.Exp(z-tau)/(w*tau)-1) < 1e-9 {
			roots = append(roots, z/tau-1)
		}
	}
	return roots
}

func expectRightmost(t *testing.T, name string, eq Equation, all []complex128) {
	t.Helper()
	roots, ok := eq.Roots(t.Context(), 6)
	if !ok || len(roots) < 6 {
		t.Fatalf("%s: %d roots, decided: %t", name, len(roots), ok)
	}
	for k, from := range krylov.Order(all)[:6] {
		got, want := roots[k].Value, all[from]
		if math.Abs(real(got-want))+math.Abs(math.Abs(imag(got))-math.Abs(imag(want))) > 1e-8*cmplx.Abs(want) {
			t.Errorf("%s: root %d is %v, want %v", name, k, got, want)
		}
	}
}

func TestOneNeuronHasLambertsRoots(t *testing.T) {
	for _, c := range [][2]float64{{-5, 0.5}, {-5, 30}, {0.5, 2}, {3, 1e-3}, {-1.1, 4}} {
		_, eq := linearise(t, fmt.Sprintf("w: %g; tau: %g", c[0], c[1]), "v': -v + tanh(w*delay(v, tau))", "")
		expectRightmost(t, fmt.Sprint(c), eq, lambertRoots(complex(c[0], 0), c[1]))
	}
}

// With one lag, each eigenvalue of W is the weight of a single neuron. Lags of the form 1 + a[i] - a[j] only
// shift each neuron's clock, and so have the same roots.
func TestNetworksHaveTheRootsOfTheirModes(t *testing.T) {
	for n, drive := range map[int]string{
		5: "sum(W*delay(tanh(v)[None, :], 1 + a[:, None] - a), axis=1)", 30: "sum(W*delay(v[None, :], 1 + a[:, None] - a), axis=1)",
		12: "delay(W @ tanh(v), 1)", 210: "W @ tanh(delay(v, 1))",
	} {
		sys, eq := linearise(t, fmt.Sprintf("n: %d; W: 2*normal(n, n)/sqrt(n); a: uniform(n)/2", n), "v': -v + "+drive, "v: zeros(n)")
		weights, _ := sys.Lookup("W").Value()
		var eigen mat.Eigen
		eigen.Factorize(mat.NewDense(n, n, slices.Clone(weights.Data)), mat.EigenNone)
		var all []complex128
		for _, w := range eigen.Values(nil) {
			all = append(all, lambertRoots(w, 1)...)
		}
		expectRightmost(t, drive, eq, all)
	}
}

func TestDelaysThatCloseNoLoopAddNoRoots(t *testing.T) {
	for _, lag := range []string{"0", "2"} {
		_, eq := linearise(t, "tau: "+lag, "x': -x; y': -3*y + delay(x, tau)", "")
		roots, ok := eq.Roots(t.Context(), 6)
		if !ok || len(roots) != 2 || cmplx.Abs(roots[0].Value+1)+cmplx.Abs(roots[1].Value+3) > 1e-12 {
			t.Errorf("lag %s: %v, decided: %t", lag, roots, ok)
		}
	}
}
