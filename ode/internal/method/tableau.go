package method

// A tableau is an explicit Runge-Kutta method. Stage i is the rate k[i] at
// x + h Σ a[i][j] k[j], at the time t + h Σ a[i][j].
type tableau struct {
	order int
	a     [][]float64
	// last is the row of a that gives the new state. The stage there is the first of the next step.
	last int

	e      []float64 // weights of the error estimate; none for a method with a fixed step
	coarse []float64 // a second estimate of lower order, which sharpens the first

	// The interpolant joins the ends of a step and matches this many slopes: the first
	// stage's, then that of the latest stage computed. Each row of dense adds a degree.
	slopes int
	dense  [][]float64

	stable float64 // the method is stable for real hλ down to -stable
}

var euler = &tableau{order: 1, a: [][]float64{{}, {1}}, last: 1, stable: 2}

var midpoint = &tableau{order: 2, a: [][]float64{{}, {0.5}, {0, 1}}, last: 2, slopes: 1, stable: 2}

var heun = &tableau{order: 2, a: [][]float64{{}, {1}, {0.5, 0.5}}, last: 2, slopes: 1, stable: 2}

var rk4 = &tableau{
	order:  4,
	a:      [][]float64{{}, {0.5}, {0, 0.5}, {0, 0, 1}, {1. / 6, 1. / 3, 1. / 3, 1. / 6}},
	last:   4,
	slopes: 2,
	stable: 2.78,
}

// dopri5 is Dormand and Prince's pair of orders 5 and 4, with an interpolant of order 4
// (Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I, II.5 and II.6).
var dopri5 = &tableau{
	order: 5,
	a: [][]float64{
		{},
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	},
	last:   6,
	e:      []float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40},
	slopes: 2,
	dense: [][]float64{{
		-12715105075. / 11282082432, 0, 87487479700. / 32700410799, -10690763975. / 1880347072,
		701980252875. / 199316789632, -1453857185. / 822651844, 69997945. / 29380423,
	}},
	stable: 3.3,
}

// node returns the fraction of the step at which stage i is evaluated.
func (m *tableau) node(i int) float64 {
	if i == m.last {
		return 1
	}
	sum := 0.0
	for _, a := range m.a[i] {
		sum += a
	}
	return sum
}

// interpolant returns the weights of the stages in each coefficient of [Interpolate].
func (m *tableau) interpolant() [][]float64 {
	b := m.a[m.last]
	first, second := make([]float64, m.last+1), make([]float64, m.last+1)
	for i := range b {
		first[i], second[i] = -b[i], 2*b[i]
	}
	first[0]++
	second[0]--
	if m.e != nil {
		second[m.last]--
	} else {
		second[m.last-1]--
	}
	return append([][]float64{b, first, second}[:1+m.slopes], m.dense...)
}
