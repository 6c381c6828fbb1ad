package modelfile_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/ode"
)

func Example() {
	// modelfile.Read does the same for a file on disk.
	file, err := modelfile.Parse("leak.yaml", []byte(`
parameters: {tau: 2}
equations: {dv/dt: -v/tau}
initial: {v: 1}
time: 2
`))
	if err != nil {
		log.Fatal(err)
	}
	system, err := file.Spec.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := ode.Solve(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.5f\n", result.Final)
	// Output: [0.36788]
}

func ExampleParse_fault() {
	_, err := modelfile.Parse("leak.yaml", []byte("time: 2\ninitail: {v: 1}"))
	fmt.Println(err)
	// Output: leak.yaml:2:1: unknown key "initail" in a model file; did you mean "initial"?
}

// An XPP file is converted with XPP's meaning and defaults.
func ExampleWrite() {
	file, err := modelfile.Parse("cell.ode", []byte("par I=1/2\nV'=i-v+heav(t-5)\ndone"))
	if err != nil {
		log.Fatal(err)
	}
	system, err := file.Spec.Build()
	if err != nil {
		log.Fatal(err)
	}
	if err := modelfile.Write(os.Stdout, system); err != nil {
		log.Fatal(err)
	}
	fmt.Println("#", file.Warnings[0])
	// Output:
	// name: cell
	// parameters:
	//   I: 1
	// equations:
	//   dV/dt: I - V + step(t - 5)
	// time: 20
	// solver: {method: rk4, dt: 0.05}
	// # cell.ode:1:7: I is 1: XPP reads only a plain number from "1/2"; write the number out, or convert the model to YAML
}
