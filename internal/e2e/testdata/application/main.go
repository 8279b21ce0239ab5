// The application opens every release that it is given, and only then calls each one's product.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ebitengine/purego"

	"github.com/ggmlpack/ggmlpack/loader"
)

func main() {
	loader.Init()
	reports := make([]func() string, len(os.Args)-1)
	for i, from := range os.Args[1:] {
		rt, err := loader.Open(context.Background(), from)
		if err != nil {
			log.Fatal(err)
		}
		address, err := rt.Symbol("product_report")
		if err != nil {
			log.Fatal(err)
		}
		purego.RegisterFunc(&reports[i], address)
	}
	for _, report := range reports {
		fmt.Println(report())
	}
}
