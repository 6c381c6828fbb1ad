package explore_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/dynsim/dynsim/explore"
	"github.com/dynsim/dynsim/model"
)

// A model that is written in Go gets the same page as a file does through [explore.File].
func Example() {
	handler, err := explore.New(func() (explore.Model, error) {
		system, err := model.Spec{
			Name:       "Van der Pol",
			Parameters: model.Defs("mu: 1"),
			Equations:  model.Defs("dx/dt: y; dy/dt: mu*(1 - x^2)*y - x"),
			Region:     model.Defs("x: [-4, 4]; y: [-4, 4]"),
		}.Build()
		return explore.Model{System: system}, err
	})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() { // stands in for a browser
		defer stop()
		if page, err := http.Get("http://" + listener.Addr().String()); err == nil {
			fmt.Println(page.Status, page.Header.Get("Content-Type"))
			page.Body.Close()
		}
	}()
	fmt.Println(handler.Serve(ctx, listener))
	// Output:
	// 200 OK text/html; charset=utf-8
	// <nil>
}
