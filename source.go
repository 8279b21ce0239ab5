// Package ggmlpack exports nothing. It carries the loader's source inside the builder, which compiles the chooser's
// companion from it for each platform. Only a package at the module's root can embed those folders.
package ggmlpack

import (
	"embed"

	"github.com/ggmlpack/ggmlpack/internal/chooser"
)

//go:embed LICENSE go.mod go.sum bundles/*.go host/*.go loader/*.go loader/https matrix/*.go
//go:embed internal/base internal/chooser internal/load internal/native internal/release internal/remote internal/store
var source embed.FS

func init() { chooser.Source = source }
