// Package ggmlpack is for ggmlpack's own use. It carries the loader's source inside the builder, which compiles the
// chooser's companion from it for each platform. Only a package at the module's root can embed those folders.
package ggmlpack

import "embed"

//go:embed LICENSE go.mod go.sum bundles/*.go host/*.go loader/*.go loader/https matrix/*.go
//go:embed internal/base internal/chooser internal/load internal/native internal/release internal/remote internal/store
var source embed.FS

// Source holds the companion and all of this module that it imports. It is no part of the documented API.
func Source() embed.FS { return source }
