//go:build mage

package main

import (
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"

	//mage:import
	_ "github.com/ggmlpack/ggmlpack/targets"
)

type acme struct{}

func (acme) Backend() matrix.Backend { return "acme" }

func (acme) Needs(matrix.Platform) (recipes.Needs, error) { return recipes.Needs{}, nil }

func (acme) Module(recipes.Target) (recipes.Module, error) { return recipes.Module{}, nil }

func init() { recipes.Register(acme{}) }
