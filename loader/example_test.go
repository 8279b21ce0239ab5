package loader_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/loader"
)

func ExampleOpen() {
	loader.Init() // the first line of main
	rt, err := loader.Open(context.Background(), "./dist", loader.RequireVersion("^1.1"))
	if errors.Is(err, loader.ErrNoRelease) || errors.Is(err, loader.ErrDamaged) {
		log.Fatal("please install the application again: ", err)
	} else if err != nil {
		log.Fatal(err)
	}
	for _, device := range rt.Devices() {
		fmt.Println(device.Name, device.Description, device.Default)
	}
}

func ExampleChoose() {
	index := &bundles.Index{
		Parts: []bundles.Part{{ID: "core", Kind: bundles.KindCore}, {ID: "x64", Kind: bundles.KindLevel, Level: "x64"}},
		Bundles: []bundles.Bundle{
			{Platform: "win-x64", Backend: "cpu", Parts: []string{"core", "x64"}},
			{Platform: "win-x64", Backend: "cuda13", Parts: []string{"core", "x64"}},
			{Platform: "win-x64", Backend: "vulkan", Parts: []string{"core", "x64"}},
		},
	}
	machine := &host.Description{Platform: "win-x64", Drivers: []host.Driver{
		{API: host.Vulkan, State: host.Ready, Devices: []host.Device{{Name: "Radeon", Type: host.Discrete}}},
	}}
	choice, err := loader.Choose(index, machine)
	fmt.Println(choice.Chosen, err)

	_, err = loader.Choose(index, machine, loader.Only("cuda"))
	if unusable := new(loader.UnusableError); errors.As(err, &unusable) {
		fmt.Println(unusable.Rejected[0].Backend, unusable.Rejected[0].Reason)
	}
	// Output:
	// [vulkan cpu] <nil>
	// cuda13 no-driver
}

func ExampleRuntime_Command() {
	ctx := context.Background()
	rt, err := loader.Open(ctx, "./dist")
	if err != nil {
		log.Fatal(err)
	}
	server, cleanUp, err := rt.Command(ctx, "gpu:0", "llama-server", "--model", "model.gguf")
	if err != nil {
		log.Fatal(err)
	}
	server.Stdout = os.Stdout
	server.Stderr = os.Stderr
	if err := errors.Join(server.Run(), cleanUp()); err != nil {
		log.Fatal(err)
	}
}
