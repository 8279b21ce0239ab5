package host

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

// interviewVulkan goes round an implicit layer, such as an overlay's, that crashes, hangs or hides every device.
func interviewVulkan(ctx context.Context, in interview) Driver {
	job := askJob
	driver := in.ask(ctx, askJob)
	layers := slices.DeleteFunc(drivers.VulkanLayers(), func(layer drivers.Layer) bool { return !isOn(layer) })
	if len(layers) == 0 || driver.State == Absent {
		return driver
	}
	failure := driver
	if hasDevices(driver) {
		// Most overlays do nothing until a device is opened.
		if !slices.ContainsFunc(layers, isOverlay) {
			return driver
		}
		job = openJob
		failure = in.ask(ctx, openJob)
		if hasDevices(failure) {
			return driver
		}
	}
	all := append(switchesOff(layers),
		"VK_LOADER_LAYERS_DISABLE="+strings.TrimPrefix(in.variables["VK_LOADER_LAYERS_DISABLE"]+",~implicit~", ","))
	bare := in.ask(ctx, job, all...)
	if !hasDevices(bare) {
		return driver
	}
	bare.Environment = all
	if culprit, without := findCulprit(ctx, in, job, layers); culprit != nil {
		layers = culprit
		bare = without
	}
	var names []string
	for _, layer := range layers {
		names = append(names, fmt.Sprintf("%s (%s)", layer.Name, layer.Manifest))
	}
	effect := map[State]string{Crashed: "crashes", TimedOut: "hangs", Ready: "finds no device"}[failure.State]
	if effect == "" {
		effect = "fails"
	}
	bare.Notice = fmt.Sprintf(
		"Vulkan %s with the implicit layer %s, so it is used without; update or remove the program that installed the layer",
		effect,
		strings.Join(names, " or "),
	)
	return bare
}

func hasDevices(driver Driver) bool { return driver.State == Ready && len(driver.Devices) > 0 }

// findCulprit leaves each layer out in turn, side by side, and returns the first without which all is well.
func findCulprit(ctx context.Context, in interview, job driverJob, layers []drivers.Layer) ([]drivers.Layer, Driver) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make([]Driver, len(layers))
	done := make(chan int, len(layers))
	for i := range layers {
		go func() {
			environment := switchesOff(layers[i : i+1])
			answers[i] = in.ask(ctx, job, environment...)
			answers[i].Environment = environment
			done <- i
		}()
	}
	for range layers {
		if i := <-done; hasDevices(answers[i]) {
			return layers[i : i+1], answers[i]
		}
	}
	return nil, Driver{}
}

// isOn counts a layer that the user has turned off as on, which costs at most a needless question.
func isOn(layer drivers.Layer) bool {
	for name, value := range layer.Enable {
		if os.Getenv(name) != value && os.Getenv("VK_LOADER_LAYERS_ENABLE") == "" {
			return false
		}
	}
	return len(layer.Disable) > 0
}

// isOverlay is false for the layers that come with drivers and only put the devices in order.
func isOverlay(layer drivers.Layer) bool {
	return !slices.Contains(
		[]string{"VK_LAYER_MESA_device_select", "VK_LAYER_NV_optimus", "VK_LAYER_AMD_switchable_graphics"},
		strings.TrimSuffix(layer.Name, "_64"),
	)
}

// switchesOff uses each layer's own variable, which every version of the Vulkan loader honours.
func switchesOff(layers []drivers.Layer) (environment []string) {
	for _, layer := range layers {
		for name := range layer.Disable {
			environment = append(environment, name+"=1")
		}
	}
	slices.Sort(environment)
	return slices.Compact(environment)
}
