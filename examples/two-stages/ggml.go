package main

import (
	"errors"

	"github.com/ebitengine/purego"

	"github.com/ggmlpack/ggmlpack/loader"
)

type initParams struct {
	Size, Buffer uintptr
	NoAlloc      bool
}

// ggml is as much of a binding as the example needs. A real one starts from the same handles.
type ggml struct {
	init                          func(initParams) uintptr
	tensor                        func(context uintptr, kind int32, columns, rows int) uintptr
	mulMat                        func(context, a, b uintptr) uintptr
	graph                         func(context uintptr) uintptr
	expand                        func(graph, result uintptr)
	allocate                      func(context, backend uintptr) uintptr
	set, get                      func(tensor uintptr, data []float32, offset, size int)
	compute                       func(backend, graph uintptr) int32
	free, freeBuffer, freeBackend func(uintptr)
}

func bind(rt *loader.Runtime) (*ggml, error) {
	g := &ggml{}
	for name, function := range map[string]any{
		"ggml_init": &g.init, "ggml_new_tensor_2d": &g.tensor, "ggml_mul_mat": &g.mulMat, "ggml_new_graph": &g.graph,
		"ggml_build_forward_expand": &g.expand, "ggml_backend_alloc_ctx_tensors": &g.allocate,
		"ggml_backend_tensor_set": &g.set, "ggml_backend_tensor_get": &g.get, "ggml_backend_graph_compute": &g.compute,
		"ggml_free": &g.free, "ggml_backend_buffer_free": &g.freeBuffer, "ggml_backend_free": &g.freeBackend,
	} {
		address, err := rt.Symbol(name)
		if err != nil {
			return nil, err
		}
		purego.RegisterFunc(function, address)
	}
	return g, nil
}

// multiply applies rows of weights to the input, on the device.
func (g *ggml) multiply(device loader.Device, weights, input []float32) ([]float32, error) {
	backend, err := device.NewBackend()
	if err != nil {
		return nil, err
	}
	defer g.freeBackend(backend)
	context := g.init(initParams{Size: 1 << 20, NoAlloc: true})
	defer g.free(context)

	const f32 = 0
	output := make([]float32, len(weights)/len(input))
	w := g.tensor(context, f32, len(input), len(output))
	x := g.tensor(context, f32, len(input), 1)
	y := g.mulMat(context, w, x)
	graph := g.graph(context)
	g.expand(graph, y)
	buffer := g.allocate(context, backend)
	if buffer == 0 {
		return nil, errors.New(device.Name + " is out of memory")
	}
	defer g.freeBuffer(buffer)
	g.set(w, weights, 0, 4*len(weights))
	g.set(x, input, 0, 4*len(input))
	if g.compute(backend, graph) != 0 {
		return nil, errors.New(device.Name + " could not compute")
	}
	g.get(y, output, 0, 4*len(output))
	return output, nil
}
