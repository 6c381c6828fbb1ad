package cases

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestTypesHoldEveryField(t *testing.T) {
	for name, into := range map[string]any{"reference.json": new([]Case), "art.json": new([]ART)} {
		decoder := json.NewDecoder(bytes.NewReader(must(files.ReadFile(name))))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(into); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEquationsKeepTheirOrder(t *testing.T) {
	c := Named("arenstorf")
	if got := c.Vector(State{"x": 1, "y": 2, "vx": 3, "vy": 4}); !slices.Equal(got, []float64{1, 2, 3, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestFaultHeaders(t *testing.T) {
	for _, f := range Faults() {
		if f.Group == "" || f.Run == "" {
			t.Errorf("%s lacks a group or a command", f.Name)
		}
	}
	if f := FaultNamed("blow-up"); f.Exit != 1 || !slices.Equal(f.Says, []string{"volt", "1.57"}) {
		t.Errorf("got %+v", f)
	}
}
