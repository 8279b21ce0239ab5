//go:build mage

package main

import (
	//mage:import
	_ "github.com/ggmlpack/ggmlpack/targets"

	//mage:import
	_ "github.com/ggmlpack/ggmlpack/internal/devtargets"
)
