package modelfile

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
)

const network = `table w % 8 0 7 t+1
table c % 8 0 7 mod(3*t,4)
u[0..3]'=0
init u0=1,u1=10,u2=100,u3=1000
v[0..3]'=0
v[0..3](0)=[j]+1
f(a,b)=a-b/10
aux q=z(0)+z(3)/1e4
special z=`

// meanings holds the value of q at the start. Those without fconv, fmmult or fsparse are what
// XPPAUT 6.11 gives, where it reads the file; those three follow its manual.
var meanings = map[string]float64{
	"aux q=2^3^2":                       64,
	"aux q=-2**2":                       -4,
	"aux q=2*3<4":                       2,
	"aux q=2^3<4":                       0,
	"aux q=-3>2":                        -1,
	"aux q=3>2>1":                       0,
	"aux q=1&2*3":                       3,
	"aux q=2+0|0":                       1,
	"aux q=not(0)^0+not(0)":             1,
	"aux q=1-(2-3)/(4/8)":               3,
	"aux q=2^-1*4":                      2,
	"aux q=heav(0)+sign(0)+flr(-1.5)":   -1,
	"aux q=mod(-1,3)+LOG(EXP(1))":       3,
	"aux q=2*if(0)then(2)else(3)^2":     18,
	"aux q=sum(1,3.7)of(i')*2":          12,
	"aux q=sum(3,1)of(1)+sum(1,3)of(2)": 6,

	"p Gamma=2 i=3,e=-.5e1\r\naux q=gamma*I+\\\r\n E":            1,
	"% f\xfcr\n\" note\nnumber a=2\n!b=a^3\nq=b # cube\nd\nq=":   8,
	"f(t,X)=t-x\nstep(x)=heav(x)+1\nq=f(3,1)*step(0)":            4,
	"par a.b=3,or=1\naux q=a.b+or":                               4,
	"par a=1,b=2,c=3\nq=shift(a,2)":                              3,
	"y'=0\nz'=0\ninit z=2\nq=shift(y,1.9)":                       2,
	"%[1..2]\ny[j]'=0\nz[j]'=0\nz[j](0)=[j*3]\n%\nq=shift(y1,3)": 6,
	"a[1..4]=[j]^2\nq=sum(0,3)of(shift(a1,i')*shift(a4,-i'))":    104,
	"table w % 3 0 2 t*t+1\nq=w(-5)+10*w(.5)+100*w(2.5)":         661,
	"g(x)=x+t\ntable w % 3 -1 1 g(5)\nq=w(1)":                    6,
	"q'=0\nq(0)=2\ninit q=1":                                     1,
	"q'=0\ny'=0\ninit q=1\nglobal 0 t {y=q+1;q=3*y}":             6,

	network + "conv(even,4,2,w,u0)":      663.3660,
	network + "conv(0,4,1,w,u0)":         32.2100,
	network + "conv(periodic,4,1,w,u0)":  1032.2103,
	network + "fftcon(0,4,w,u0)":         2345.5678,
	network + "fftcon(periodic,4,w,u0)":  4513.3451,
	network + "mmult(2,4,w,u0)":          21.0087,
	network + "sparse(4,2,w,c,u0)":       2001.0780,
	network + "fconv(0,4,1,w,u0,v0,f)":   31.5 + 2098.8/1e4,
	network + "fmmult(2,4,w,u0,v0,f)":    20.7 + 81/1e4,
	network + "fsparse(4,2,w,c,u0,v0,f)": 2000.7 + 774/1e4,
}

func valueAtStart(s *model.System, name string) float64 {
	return s.Eval(s.Start, s.Initial(), s.Lookup(name))[0].Data[0]
}

// rewritten returns the system after a trip through YAML.
func rewritten(t *testing.T, s *model.System) *model.System {
	t.Helper()
	var text bytes.Buffer
	if err := Write(&text, s); err != nil {
		t.Fatal(err)
	}
	again, err := build("again.yaml", text.String())
	if err != nil || describe(again) != describe(s) {
		t.Fatalf("written as another model (%v):\n%s", err, &text)
	}
	return again
}

func TestXPPMeaning(t *testing.T) {
	for text, want := range meanings {
		s, err := build("m.ode", "x'=0\n"+text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		for _, s := range []*model.System{s, rewritten(t, s)} {
			if got := valueAtStart(s, "q"); !(math.Abs(got-want) < 1e-10) {
				t.Errorf("%q: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestXPPSaysWhatItDid(t *testing.T) {
	for text, want := range map[string]string{
		"par a=1/2":          "m.ode:2:7: a is 1:",
		"x(0)=2*pi":          "x(0) is 2:",
		"@ total = 1":        "m.ode:2:3: total is left at its default",
		"@total=1":           "touches the @",
		"@ dt=.01 # dt=.02":  "dt is .02",
		"par a=1 # b=2\ny=b": "b is a parameter",
		"@ total=1,dt=.3":    "the run lasts 0.9,",
		"a=b\nb=1":           "above its definition",
		"# comment \\\ny'=1": "goes on to line 3",
		"table w % 2 0 1 t\nspecial k=mmult(1,1,w,x)\ny=k(0)": "its last evaluation",
		"@ fold=y":                            "not folded",
		"  @ total=1":                         "indented",
		"@ dt=.1,\ttotal=1":                   "total is left at its default",
		"y'=0\ninit x=1\ty=2":                 "y is left out",
		"par a=1 # see C:\\work\ny'=1":        "goes on to line 3",
		"par x(0)=1":                          "sets no initial value",
		"option my.opt":                       "option file is left out",
		"y'=delay(x,1)":                       "every delay is 0",
		"u[0..2]'=0\nu[0..2](0)=0\ninit u1=1": "that of an array wins",
		"global 1 x>1 {x=0}":                  "change sign",
		"global 0 x-1 {x=0}":                  "crosses 0",
		"these are some words":                "no statement",
	} {
		f, err := Parse("m.ode", []byte("x'=1\n"+text))
		if err != nil || len(f.Warnings) != 1 || !strings.Contains(f.Warnings[0], want) {
			t.Errorf("%q: got %+v (%v), want %q", text, f, err, want)
		}
	}
}

func doubling(call string) string {
	text := "f0(a)=a+ran(1)\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("f%d(a)=f%d(a)+f%[2]d(a+1)\n", i, i-1)
	}
	return text + call
}

var xppFaults = map[string]string{
	"y'=int{exp(-t)#x}":            "m.ode:2:1: Volterra",
	"y(t)=1+int[.5]{1#y}":          "Volterra",
	"markov z 2\n{0} {1}":          "m.ode:2:1: Markov",
	"y(t+1)=y":                     "maps",
	"@ meth=discrete":              "m.ode:2:3: maps",
	"0=x+y":                        "DAEs",
	"export {x} {y}":               "compiled libraries",
	"par tau_m=1\ny'=-y/taum":      `m.ode:3:7: unknown name "taum"; define it with par, or correct it: did you mean "tau_m"?`,
	"par X=1":                      "ignores letter case",
	"init y=1":                     "no differential equation",
	"y'=max(x)":                    "takes 2 arguments",
	"y'=(x":                        "ends where )",
	"y[1..2]'=[j/2]":               "subscript",
	"f(a)=f(a)":                    "itself",
	"!a=x":                         "changes in time",
	"q=shift(x,1)":                 "passes the first or last",
	"q=sum(0,1)of(sum(0,1)of(i'))": "sum within",
	"dx/dy=1":                      "cannot read",
	"y[1..9000]'=" + strings.Repeat("t+", 999) + "1": "limit of 8 MiB",
	"y[1..999999999]'=0":                             "limit",
	"y'=" + strings.Repeat("(", 300):                 "limit",
	doubling("!p=f59(1)"):                            "limit",
}

func TestXPPRefusals(t *testing.T) {
	for text, want := range xppFaults {
		if _, err := build("m.ode", "x'=0\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

const spiking = `# A noisy cell that adapts
v'=I-v-a+sig*n
a'=-a/tau
par I=1.5,tau=10,sig=.1,jump=.2
wiener n
global 1 v-1 {v=0;jump=2*jump;a=a+jump}
init a=.1
@ meth=euler,dt=.01,total=50,xp=v,yp=a,xlo=0,xhi=1,ylo=0,yhi=2
done`

func TestXPPAsYAML(t *testing.T) {
	const want = `name: cell
parameters:
  I: 1.5
  tau: 10
  sig: 0.1
equations:
  dv/dt: I - v - a
  da/dt: -a/tau
  djump/dt: 0
initial:
  a: 0.1
  jump: 0.2
noise:
  v: sig
events:
  - name: global1
    when: v >= 1
    set: {v: 0, jump: 2*jump, a: a + jump}
region:
  v: [0, 1]
  a: [0, 2]
time: 50
solver: {method: euler, dt: 0.01}
`
	s, err := build("cell.ode", spiking)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := Write(&got, s); err != nil || got.String() != want {
		t.Errorf("got (%v):\n%s", err, &got)
	}
}

func TestXPPFilesAreInputs(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"m.ode": "#include p.inc\ntable w w.tab\nx'=0\nq=a*w(1.5)", "p.inc": "par a=2\n#done", "w.tab": "3\r\n0\r\n2\r\n1\r\n2\r\n4\r\n",
		"loop.ode": "#include loop.ode",
	})
	f, err := Read(filepath.Join(dir, "m.ode"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := f.Spec.Build()
	if err != nil || valueAtStart(rewritten(t, s), "q") != 6 || !slices.Contains(f.Inputs(), filepath.Join(dir, "w.tab")) {
		t.Errorf("inputs %v, error %v", f.Inputs(), err)
	}
	if _, err := Read(filepath.Join(dir, "loop.ode")); err == nil || !strings.Contains(err.Error(), "include itself") {
		t.Errorf("got %v", err)
	}
}

var namesPath = regexp.MustCompile(`(?i)(#include|\bta\pL*\s+\S+\s+[^%\s])(?s:.*)/|(#include|\bta\pL*\s+\S+\s+)/`)

// FuzzXPP checks that whatever is translated is a model, or a fault with a place, and survives YAML.
func FuzzXPP(f *testing.F) {
	f.Add(spiking)
	for text := range meanings {
		f.Add("x'=0\n" + text)
	}
	for text := range xppFaults {
		f.Add("x'=0\n" + text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if namesPath.MatchString(text) {
			t.Skip("it may name a file outside the test's folder")
		}
		path := filepath.Join(os.TempDir(), "no such folder", "m.ode")
		s, err := build(path, text)
		if err == nil {
			rewritten(t, s)
		} else if !strings.HasPrefix(err.Error(), path) {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

func TestOnlyTheTimeItselfBoundsAnAdaptiveStep(t *testing.T) {
	for argument, want := range map[string]float64{"x": 0, "t": 0.05} {
		file, err := Parse("m.ode", []byte("f(t)=cos(t)\nx'=f("+argument+")\n@ meth=cvode\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Spec.Solver.MaxDt; got != want {
			t.Errorf("with f(%s), max_dt is %g", argument, got)
		}
	}
}
