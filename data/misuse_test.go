package data

import (
	"path/filepath"
	"testing"

	"github.com/dynsim/dynsim/expr"
)

func TestMalformedGoValuesGiveErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := Save(path, expr.Array{Shape: expr.Shape{3}, Data: []float64{1}}); err == nil {
		t.Error("an array shorter than its shape was saved")
	}
	if err := SaveRows(path, []string{"a", "b"}, 2, func(i int) ([]float64, []string) { return []float64{0.5, float64(i)}, nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadColumns(path, func([]string) ([]int, error) { return []int{2}, nil }); err == nil {
		t.Error("a column past the last was read")
	}
}
