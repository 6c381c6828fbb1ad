package chunks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dynsim/dynsim/sweep/chunks"
)

// Any table whose rows follow from their numbers can be made durable and divided.
func Example() {
	folder, err := os.MkdirTemp("", "squares")
	if err != nil {
		log.Fatal(err)
	}
	work := chunks.Work{Rows: 1000, Width: 1, Compute: func(_ context.Context, first int, rows []float64) error {
		for i := range rows {
			rows[i] = float64((first + i) * (first + i))
		}
		return nil
	}}
	store, err := chunks.Open(filepath.Join(folder, "squares"), work, "the squares", &chunks.Options{Shared: true})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	defer store.Close()

	err = store.Compute(context.Background(), chunks.Shard{Index: 1, Count: 4}) // other processes may do the others
	missing, shards, _ := store.Missing(4)
	fmt.Println(missing, shards, err)
	// Output: 750 [0 2 3] <nil>
}
