// Package round finds round numbers: 1, 2 and 5 times a power of ten.
package round

import "math"

// slack keeps a round number that has been through arithmetic as it is.
const slack = 1e-9

// Down returns the largest round number that is not above a positive x.
func Down(x float64) float64 {
	x *= 1 + slack
	power := math.Floor(math.Log10(x))
	for _, digit := range []float64{5, 2} {
		if number := scaled(digit, power); number <= x {
			return number
		}
	}
	return scaled(1, power)
}

// Up returns the least round number that is not below a positive x.
func Up(x float64) float64 {
	const widestGap = 2.5 // from 2 to 5, which is less than any two gaps together
	return Down(widestGap * Down(x*(1-2*slack)))
}

// scaled divides by a whole power where it can, so that the result prints without a tail of digits.
func scaled(digit, power float64) float64 {
	if power < 0 {
		return digit / math.Pow(10, -power)
	}
	return digit * math.Pow(10, power)
}
