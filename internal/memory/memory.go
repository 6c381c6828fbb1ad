// Package memory refuses an allocation that would end the program: Go cannot recover from running out.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// small is a size, in bytes, that any machine has to spare, and for which asking would take too long.
const small = 32 << 20

// Check returns an error if so many more float64 values do not fit beside what the program holds.
// Goroutines may call it at once.
func Check(values int) error {
	bytes := 8 * float64(values)
	if bytes < small || fits(bytes) {
		return nil
	}
	if debug.FreeOSMemory(); fits(bytes) {
		return nil
	}
	return fmt.Errorf("the model is too large for the memory that dynsim may use here: it needs %.2g GB more, beside the %.2g GB in use; "+
		"use a smaller size, or a machine or job with more memory", bytes/1e9, held()/1e9)
}

func fits(bytes float64) bool { return held()+bytes <= limit() && mappable(int(bytes)) }

// held returns the bytes that Go has from the system, and has not given back.
func held() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// limit returns the memory of the machine, or that of the container or job if it is less.
var limit = sync.OnceValue(func() float64 {
	least := math.Inf(1)
	for _, source := range []func() (uint64, error){memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := source(); err == nil && bytes > 0 {
			least = min(least, float64(bytes))
		}
	}
	return least
})
