package figure_test

import (
	"bytes"
	"fmt"
	"image/png"
	"log"

	"github.com/dynsim/dynsim/figure"
)

func ExampleTimeSeries() {
	decay := figure.Series{Name: "v", T: []float64{0, 1, 2, 3}, Values: []float64{1, 0.37, 0.14, 0.05}}
	var file bytes.Buffer
	if err := figure.New("A leaky neuron", figure.TimeSeries("", decay)).Write(&file, "png"); err != nil {
		log.Fatal(err)
	}
	size, _ := png.DecodeConfig(&file)
	fmt.Println(size.Width, "x", size.Height)
	// Output: 1280 x 720
}
