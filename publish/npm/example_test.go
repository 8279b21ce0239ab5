package npm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/npm"
)

// Users then run: npm install @team/my-app.
func ExamplePush() {
	rel, err := publish.Open("dist", publish.Options{})
	if err != nil {
		log.Fatal(err)
	}
	metadata := npm.Metadata{Name: "@team/my-app"}
	artifacts, err := npm.Push(context.Background(), rel, "https://registry.example.com/", metadata)
	if err != nil {
		log.Fatal(err)
	}
	for _, artifact := range artifacts {
		fmt.Println(artifact.Status, artifact.Name)
	}
}
