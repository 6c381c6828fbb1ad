package xpp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/model"
)

// optionKeys are the options that matter here, longest first: XPP takes any word that starts with one.
var optionKeys = []string{
	"tor_per", "poimap", "delay", "dtmin", "dtmax", "total", "trans", "stoch", "range", "meth", "seed", "fold", "axes", "atol",
	"xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "tol", "xlo", "xhi", "ylo", "yhi", "dt", "t0", "xp", "yp", "zp",
}

// leftOut says what dynsim does in place of an option that changes XPP's results.
var leftOut = map[string]string{
	"poimap": "no Poincaré section is taken; the whole run is written",
	"trans":  "the transient is kept; the whole run is written",
	"range":  "one run is made; dynsim sweep makes a range of them",
	"stoch":  "one run is made; dynsim sweep makes many",
}

func (f *file) optionLine(l line) {
	glued := len(l.text) > 1 && !strings.ContainsAny(l.text[1:2], " \t,")
	for i, it := range f.items(l.from(1)) {
		name := strings.ToLower(it.name)
		at := slices.IndexFunc(optionKeys, func(key string) bool { return strings.HasPrefix(name, key) })
		switch {
		case at < 0 || optionKeys[at] == "range" && name != "range" || strings.ContainsAny(name[len(name)-1:], "2345678"):
			// It sets up XPP's windows, AUTO, or a further curve.
		case it.spaced:
			f.warn(it.pos, "%s is left at its default, as XPP ignores an option with a space beside =; write %[1]s=%s", it.name, it.value.text)
		case l.indented:
			f.warn(l.pos, "these options are left at their defaults, as XPP ignores an indented @; start the line with it")
		case strings.HasSuffix(it.gap, "\t") || i == 0 && strings.HasSuffix(l.text[:len(l.text)-len(l.from(1).text)], "\t"):
			f.warn(it.pos, "%s is left at its default, as XPP ignores an option after a tab; put a space before it", it.name)
		case glued && i == 0:
			f.warn(it.pos, "%s is left at its default, as XPP ignores an option that touches the @; write @ %[1]s=%s", it.name, it.value.text)
		case optionKeys[at] == "fold":
			f.folded = append(f.folded, it)
		default:
			if it.commented {
				f.warn(it.pos, "%s is %s: XPP reads on past a # in a list", it.name, it.value.text)
			}
			if note := leftOut[optionKeys[at]]; note != "" && it.value.text != "0" {
				f.warnOnce(it.pos, note)
			}
			f.options[optionKeys[at]] = it
		}
	}
}

func (f *file) number(key string, otherwise float64) float64 {
	it, given := f.options[key]
	if !given {
		return otherwise
	}
	sign, n := 1.0, f.leadingNumber(it.name, it.value)
	if n.kind == operatorNode {
		sign, n = -1, n.args[0]
	}
	return sign * finiteNumber(n.text, it.pos)
}

// fixedMethods are XPP's methods, by their first letter, that dynsim has too.
var fixedMethods = map[byte]string{'e': "euler", 'm': "heun", 'r': "rk4"}

func (f *file) settleSolver() {
	start, total := f.number("t0", 0), f.number("total", 20)
	f.dt = f.number("dt", 0.05)
	steps := math.Floor(total/f.dt + 0.1) // XPP takes whole steps only
	method := f.options["meth"]
	letter := strings.ToLower(cmp.Or(method.value.text, "r"))[0]
	switch {
	case letter == 'd':
		refuse(method.pos, "maps (meth=discrete)")
	case letter == 'v':
		refuse(method.pos, "Volterra equations")
	case f.dt <= 0:
		fail(f.options["dt"].pos, "dt must be positive; to run backwards, negate the right-hand sides")
	case steps < 1 || steps > 1e18:
		fail(cmp.Or(f.options["total"].pos, f.options["dt"].pos), "total must be at least one step dt, and at most 1e18 of them")
	case fixedMethods[letter] != "":
		f.spec.Solver = model.Solver{Method: fixedMethods[letter], Dt: f.dt}
	case strings.IndexByte("abgqsc582y", letter) < 0:
		fail(method.pos, "unknown method %.40q; XPP has euler, modeuler, rungekutta, adams, gear, backeul, qualrk, stiff, cvode, 5dp, 83dp, 2rb and ymp", method.value.text)
	default:
		f.settleAdaptive(letter)
	}
	if end, _ := strconv.ParseFloat(fmt.Sprintf("%.14g", steps*f.dt), 64); math.Abs(end-total) > 1e-12*total {
		f.warn(cmp.Or(f.options["total"].pos, f.options["dt"].pos), "the run lasts %v, not %v: as in XPP, it is a whole number of steps dt", end, total)
		total = end
	}
	f.spec.Time, f.step = model.Of(total), fmt.Sprintf("floor(t/%v)", f.dt)
	if start != 0 {
		f.spec.Time, f.step = model.Of([]float64{start, start + total}), fmt.Sprintf("floor((t - %v)/%v)", start, f.dt)
	}
	f.spec.Seed = uint64(min(math.Abs(f.number("seed", 0)), 1<<53))
}

// settleAdaptive leaves the method to dynsim, with the file's tolerances where they are the tighter.
func (f *file) settleAdaptive(letter byte) {
	if strings.IndexByte("aby", letter) >= 0 {
		f.warn(f.options["meth"].pos, "dynsim's adaptive method is used in place of %s", f.options["meth"].value.text)
	}
	if tol := f.number("tol", 1); tol < usualRtol {
		f.spec.Solver.Rtol = max(tol, 1e-13)
	}
	if atol := f.number("atol", 1); atol > 0 && atol < usualAtol {
		f.spec.Solver.Atol = atol
	}
	// XPP stops at every dt, so its files count on a brief, smooth input being seen.
	f.walkFormulas(func(n *node, arguments []string) {
		isArgument := slices.ContainsFunc(arguments, func(a string) bool { return strings.EqualFold(a, "t") })
		if n.kind == nameNode && n.key() == "t" && !isArgument {
			f.spec.Solver.MaxDt = f.dt
		}
	})
}

// dynsim's own tolerances are at least this tight.
const usualRtol, usualAtol = 1e-9, 1e-12

// settleAngles declares the variables that the option fold puts on a circle.
func (f *file) settleAngles() {
	for _, it := range f.folded {
		if s := f.named[strings.ToLower(it.value.text)]; s != nil && s.role == state {
			f.spec.Angles = overwritten(f.spec.Angles, model.Def{Name: s.name, Pos: it.pos, Value: model.Of(f.number("tor_per", 2*math.Pi))})
		} else {
			f.warn(it.pos, "%.40q has no differential equation, so it is not folded", it.value.text)
		}
	}
}

// settleDraws makes random numbers new at each stage of a step, as XPP's are. Two stages of RK4 have
// the same time, so the numbers are keyed by a further state, whose value differs in all of them.
func (f *file) settleDraws() {
	f.stage = f.step
	draws := func(s *symbol) bool { return drawsNumbers(f.uses(s)) }
	if method := f.spec.Solver.Method; method == "" || method == "euler" || !slices.ContainsFunc(slices.Concat(f.byRole[state], f.byRole[fixed]), draws) {
		return
	}
	f.stage = f.fresh("draw_key")
	rate := parse(line{text: fmt.Sprintf("cos(t/%v)", f.dt), pos: f.spec.Pos})
	f.symbols = append(f.symbols, &symbol{role: state, name: f.stage, pos: f.spec.Pos, formula: rate})
}

func drawsNumbers(uses map[string]bool) bool { return uses["ran"] || uses["normal"] || uses["poisson"] }

// settleRegion takes the ranges of the plot's axes for the states on them.
func (f *file) settleRegion() {
	low, high := "lo", "hi"
	if strings.HasPrefix(f.options["axes"].value.text, "3") {
		low, high = "min", "max"
	}
	for _, axis := range []string{"x", "y", "z"} {
		s := f.named[strings.ToLower(f.options[axis+"p"].value.text)]
		if _, given := f.options["yp"]; axis == "y" && !given {
			s = f.byRole[state][0]
		}
		bounds := []float64{f.number(axis+low, math.NaN()), f.number(axis+high, math.NaN())}
		if s != nil && s.role == state && bounds[0] < bounds[1] {
			f.spec.Region = overwritten(f.spec.Region, model.Def{Name: s.name, Pos: f.options[axis+low].pos, Value: model.Of(bounds)})
		}
	}
}
