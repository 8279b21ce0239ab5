// Command two-stages runs the two layers of a toy network on different devices.
//
//	go run . ../../dist main=gpu,head=cpu
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ggmlpack/ggmlpack/loader"
)

func main() {
	loader.Init()
	if len(os.Args) != 3 {
		log.Fatal("usage: two-stages RELEASE main=DEVICE,head=DEVICE")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(release, placement string) error {
	rt, err := loader.Open(context.Background(), release, loader.AllUsable(), loader.AllowSoftware())
	if err != nil {
		return err
	}
	where, err := rt.Place(placement, "head")
	if err != nil {
		return err
	}
	g, err := bind(rt)
	if err != nil {
		return err
	}
	values := []float32{1, 2, 3, 4}
	for _, stage := range []struct {
		part    string
		weights []float32
	}{
		{"main", []float32{1, 1, 1, 1, 1, -1, 1, -1}},
		{"head", []float32{4, -1}},
	} {
		device := where.Of(stage.part)
		if values, err = g.multiply(device, stage.weights, values); err != nil {
			return err
		}
		fmt.Printf("%s on %s (%s): %v\n", stage.part, device.Name, device.Description, values)
	}
	return nil
}
