package explore

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
)

// slide moves the gain of Hopfield's two neurons to a new value, with a run on show, and drops the request at the
// first update that starts with last. It returns how long the portrait took.
func (s *site) slide(move int, last string) (portrait time.Duration) {
	body := fmt.Sprintf(`{"changes": {"gain": %g}, "starts": [{"at": {"v[0]": 0.9, "v[1]": -0.7}}], "layers": {"basins": true}}`, 1.2+0.01*float64(move*37%181))
	began := time.Now()
	response := must(http.Post(s.url+"/view", "application/json", strings.NewReader(body)))
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line := must(lines.ReadBytes('\n'))
		if bytes.HasPrefix(line, []byte(`{"portrait"`)) {
			portrait = time.Since(began)
		}
		if bytes.HasPrefix(line, []byte(last)) {
			return portrait
		}
	}
}

// BenchmarkSlider times a request over the loopback until its whole portrait, and its finest basins, have arrived.
func BenchmarkSlider(b *testing.B) {
	s, moves, portrait := serve(b, example("two-neurons")), 0, time.Duration(0)
	for b.Loop() {
		portrait += s.slide(moves, `{"basins":{"cells":256`)
		moves++
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*portrait.Seconds()/float64(moves), "ms/portrait")
	b.ReportMetric(1000*b.Elapsed().Seconds()/float64(moves), "ms/basins")
}

// BenchmarkThousandMoves drags a slider, and compares the memory in use after a hundred moves and a thousand more. The
// resident size, which counts the compiled code too, is known only on Linux.
func BenchmarkThousandMoves(b *testing.B) {
	s := serve(b, example("two-neurons"))
	drag := func(moves int, when string) {
		for move := range moves {
			s.slide(move, `{"basins"`)
		}
		s.slide(0, `{"basins":{"cells":256`) // by then the dropped requests have ended
		runtime.GC()
		debug.FreeOSMemory()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.HeapAlloc)/1e6, "MB-heap-"+when)
		var size, resident int
		pages, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(pages), &size, &resident); err == nil {
			b.ReportMetric(float64(resident*os.Getpagesize())/1e6, "MB-resident-"+when)
		}
	}
	for b.Loop() {
		drag(100, "before")
		drag(1000, "after")
	}
}
