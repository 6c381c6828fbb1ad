package data

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/dynsim/dynsim/expr"
)

func writeTable(t testing.TB, name string, columns []string, values []float64, text ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	w, err := Create(path, columns)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Discard()
	for row := range slices.Chunk(values, len(columns)-len(text)) {
		if err := w.WriteRow(row, text...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNamesStayText(t *testing.T) {
	got, _ := os.ReadFile(writeTable(t, "a.csv", []string{"W[0,1]", " =1+1", `a"b`}, []float64{0.1, -2e-9}, "@x;=y"))
	want := `"W[0,1]",' =1+1,"a""b"` + "\n" + `0.1,-2e-09,"'@x;=y"` + "\n"
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnotherReaderOpensOurNPY(t *testing.T) {
	want := make([]float64, 3*30001)
	for i := range want {
		want[i] = 1 / float64(i+1)
	}
	content, _ := os.ReadFile(writeTable(t, "a.NPY", []string{"a", "b", "c"}, want))
	r, err := npy.NewReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	var got []float64
	if err := r.Read(&got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got, want) || !slices.Equal(r.Header.Descr.Shape, []int{30001, 3}) {
		t.Errorf("read other values, of shape %v", r.Header.Descr.Shape)
	}
}

func TestSaveKeepsTheShape(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	for _, shape := range []expr.Shape{{}, {1}, {3}, {1, 3}, {2, 1, 2}} {
		want := expr.Array{Shape: shape, Data: []float64{0.1, -2, 3, 1e-300}[:shape.Size()]}
		if err := Save(path, want); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil || !got.Shape.Equal(shape) || !slices.Equal(got.Data, want.Data) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}
