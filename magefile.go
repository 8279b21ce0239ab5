//go:build mage

// The magefile offers ggmlpack's targets, and those for working on ggmlpack itself.
package main

import (
	//mage:import
	_ "github.com/ggmlpack/ggmlpack/targets"

	//mage:import
	_ "github.com/ggmlpack/ggmlpack/internal/devtargets"
)
