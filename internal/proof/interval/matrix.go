package interval

import "math"

// The small matrices of this file are square, and stored row by row.

// Dot returns the inner product of x and y.
func Dot(x, y []Interval) Interval {
	var sum Interval
	for i := range x {
		sum = Add(sum, Mul(x[i], y[i]))
	}
	return sum
}

// Product sets dst to the n-by-n matrix c times the bounded matrix a, which has n rows and any number of columns.
//
// It works on centres and radii in plain floating point, which is several times faster than rounding each term.
func Product(dst []Interval, c []float64, a []Interval, n int) {
	columns := len(a) / n
	rounding := sumError(n)
	clear(dst) // Lo gathers the centre, and Hi the radius
	for k := range n {
		for j, x := range a[k*columns : (k+1)*columns] {
			if x.Lo == 0 && x.Hi == 0 {
				continue
			}
			centre, radius := x.Ball()
			radius = addUp(radius, mulUp(rounding, math.Abs(centre)))
			for i := range n {
				d := &dst[i*columns+j]
				d.Lo += c[i*n+k] * centre
				d.Hi += math.Abs(c[i*n+k]) * radius
			}
		}
	}
	for i, d := range dst {
		dst[i] = Around(d.Lo, d.Hi*(1+rounding)+Underflow)
	}
}

// PositiveDefinite reports whether x'Ax > 0 is proven for every x other than 0 and every n-by-n matrix A in a.
//
// It holds if Cholesky's method, run in intervals on A + A', meets only positive pivots.
func PositiveDefinite(a []Interval, n int) bool {
	if !Box(a).Bounded() {
		return false
	}
	l := make([]Interval, n*n)
	for j := range n {
		pivot := Scale(2, a[j*n+j])
		for _, x := range l[j*n : j*n+j] {
			pivot = Sub(pivot, Square(x))
		}
		if !(pivot.Lo > 0) {
			return false
		}
		pivot = Sqrt(pivot)
		for i := j + 1; i < n; i++ {
			l[i*n+j] = Div(Sub(Add(a[i*n+j], a[j*n+i]), Dot(l[i*n:i*n+j], l[j*n:j*n+j])), pivot)
		}
	}
	return true
}

// NegativeDefinite is [PositiveDefinite] for -a.
func NegativeDefinite(a []Interval, n int) bool {
	negated := make([]Interval, len(a))
	for i, x := range a {
		negated[i] = Neg(x)
	}
	return PositiveDefinite(negated, n)
}
