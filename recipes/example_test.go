package recipes_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// acme builds a fork's src/ggml-acme against a vendor's wheel, whose library opens a plug-in at run time.
type acme struct{}

func (acme) Backend() matrix.Backend { return "acme" }

func (acme) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform != matrix.LinuxX64 {
		return recipes.Needs{}, errors.New("acme exists for linux-x64 only")
	}
	sdk := recipes.SDK{Name: "the Acme SDK", Locked: []string{"acme-sdk"}, Remedy: "install pip"}
	return recipes.Needs{SDK: sdk, Cost: time.Minute, MemoryPerJob: 1 << 30}, nil
}

func (acme) Module(target recipes.Target) (recipes.Module, error) {
	return recipes.Module{
		Options: map[string]string{
			"GGML_ACME":    "ON",
			"ACME_LIBRARY": filepath.Join(target.SDK[0], "acme", "libacme.so.1"),
			"ACME_CHIPS":   strings.Join(target.GPUTargets, ";"),
		},
		Runtime: []string{"libacme.so.1"},
	}, nil
}

func (acme) Profile() recipes.Profile {
	return recipes.Profile{
		Traits:  bundles.Traits{Priority: 250},
		Aliases: []string{"acme-npu"},
		Switch:  "GGML_ACME",
		GPUTarget: func(text string) (string, error) {
			if !strings.HasPrefix(text, "a") {
				return "", fmt.Errorf("%q is no chip of Acme's; write one like a1", text)
			}
			return text, nil
		},
		Catalog: toolchains.Catalog{Sets: map[string]toolchains.Set{
			"acme-sdk": {Platform: matrix.LinuxX64, Wheels: []string{"acme-sdk==1.*"}},
		}},
		Vendor: recipes.Vendor{
			Packages: []recipes.Package{
				{Name: "Acme's runtime", Files: "libacme*.so*", From: "the acme-sdk wheel", Licensor: []string{"acme"}},
			},
			Drivers: []recipes.Driver{{Files: "libnpu.so.1", From: "Acme's driver"}},
			Opens: []recipes.Opening{
				{By: `libacme\.so\.(\d+)`, Files: "libacme_chip.so.${1}", Effect: "no chip is found"},
			},
		},
	}
}

func ExampleRegister() {
	// A program does this in an init function.
	recipes.Register(acme{})

	fmt.Println(matrix.ParseBackend("Acme-NPU"))
	// Output: acme <nil>
}
