package sweep

import "math/bits"

// golden is the increment of SplitMix64 (Steele, Lea and Flood 2014).
const golden = 0x9e3779b97f4a7c15

// mix is the output function of the SplitMix64 generator.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// permuted returns where a random permutation of 0..n-1 takes i, without storing it. A Feistel
// network permutes the next power of four, and is applied until the result is below n.
func permuted(i, n int, key uint64) int {
	half := max((bits.Len(uint(n-1))+1)/2, 2)
	mask := uint64(1)<<half - 1
	const rounds = 6
	for x := uint64(i); ; {
		left, right := x>>half, x&mask
		for round := range uint64(rounds) {
			left, right = right, left^mix(^key+(round<<32|right)*golden)&mask
		}
		x = left<<half | right
		if x < uint64(n) {
			return int(x)
		}
	}
}

// uniform returns the i-th random number of a key, strictly between 0 and 1.
func uniform(key uint64, i int) float64 {
	const fractionBits = 52
	return (float64(mix(key+uint64(i)*golden)>>(64-fractionBits)) + 0.5) / (1 << fractionBits)
}
