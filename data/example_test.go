package data_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dynsim/dynsim/data"
)

func Example() {
	dir, _ := os.MkdirTemp("", "data")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "run.csv")

	table, err := data.Create(path, []string{"t", "v"})
	if err != nil {
		log.Print(err)
		return
	}
	defer table.Discard()
	_ = table.WriteRow([]float64{0, 1})
	_ = table.WriteRow([]float64{0.5, 0.61})
	fmt.Println(table.Commit())

	a, err := data.Load(path)
	fmt.Println(a.Data, err)
	// Output:
	// <nil>
	// [0 1 0.5 0.61] <nil>
}
