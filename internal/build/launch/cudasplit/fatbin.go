package cudasplit

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

const fatbinFile = "all.fatbin"

// writeFatbin joins the images. ggml's host code picks kernels by hostList, so that must be the list of their targets.
func (j *job) writeFatbin(images []*image, hostList string) error {
	var parts [][]byte
	var wanted []string
	var numbers []int
	for _, im := range images {
		parts = append(parts, im.fatbin)
		wanted = append(wanted, im.name)
		numbers = append(numbers, split.Number(im.target.preprocess.Definition(arch)))
	}
	fatbin, targets, err := gpucode.JoinFatbins(parts)
	if err != nil {
		return err
	}
	slices.Sort(numbers)
	deviceList := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(slices.Compact(numbers)), "[]")), ",")
	if !slices.Equal(targets, wanted) || deviceList != hostList {
		return fmt.Errorf("its host code would choose among the GPU targets %s, but its device code is for %s",
			hostList, strings.Join(targets, ", "))
	}
	return os.WriteFile(j.Temp(fatbinFile), fatbin, 0o644)
}
