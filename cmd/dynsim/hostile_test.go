package main

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestHostileNamesStayText(t *testing.T) {
	const name = `=1+1,"</text><script>alert(1)</script>`
	text := "name: '" + name + "'\nequations: {v': 1}\ntime: 2\nevents: [{name: '" + name + "', when: v > 1}]"
	o := onModel(t, text, "simulate --format svg --columns -v,v<1").exits(0)

	for file, want := range map[string]string{"trajectory.csv": "'-v", "events.csv": "'" + name} {
		rows, err := csv.NewReader(strings.NewReader(o.file(file))).ReadAll()
		if err != nil || !slices.Contains(slices.Concat(rows...), want) {
			t.Errorf("%s has no cell %q (%v)", file, want, err)
		}
	}
	for _, file := range []string{"timeseries.svg", "phase.svg", "raster.svg"} {
		decoder, found := xml.NewDecoder(strings.NewReader(o.file(file))), false
		token, err := decoder.Token()
		for ; err == nil; token, err = decoder.Token() {
			data, _ := token.(xml.CharData)
			found = found || strings.Contains(string(data), name)
		}
		if !found || !errors.Is(err, io.EOF) {
			t.Errorf("%s does not hold the name as text (%v)", file, err)
		}
	}
}

func TestOutputIsLimited(t *testing.T) {
	onModel(t, decay, "simulate --every 1e-9").exits(2, "past the limit")
	onModel(t, decay, "simulate --every 0 --dt 1e-10").exits(2, "past the limit")
}
