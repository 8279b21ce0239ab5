package ggml

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// Type is a value of enum ggml_type.
type Type int

// The types that are checked and timed.
const (
	F32 Type = 0
	F16 Type = 1
	Q40 Type = 2
	Q80 Type = 8
	Q4K Type = 12
)

func (t Type) String() string {
	return map[Type]string{F32: "f32", F16: "f16", Q40: "q4_0", Q80: "q8_0", Q4K: "q4_K"}[t]
}

// ErrUnsupported means that a device declines a product, which ggml's scheduler would leave to the CPU.
var ErrUnsupported = errors.New("the device does not support this product")

// Product multiplies Rows×Depth weights of the given type by Batch columns of floats.
type Product struct {
	Type               Type
	Rows, Depth, Batch int
}

func (p Product) String() string {
	return fmt.Sprintf("%s %dx%d by %d", p.Type, p.Rows, p.Depth, p.Batch)
}

// operands returns the same numbers on every machine.
func (p Product) operands() (weights, input []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, (p.Rows+p.Batch)*p.Depth)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return values[:p.Rows*p.Depth], values[p.Rows*p.Depth:]
}

type graphFuncs struct {
	init, free, tensor, mulMat, graph, expand, bytes, quantize dl.Func
	allocate, freeBuffer, set, get, compute, freeBackend       dl.Func
}

// Graph is a product that lies ready on a device.
type Graph struct {
	f                                       graphFuncs
	context, backend, buffer, graph, result uintptr
	size                                    int
}

// Prepare puts a product's operands on the device. threads applies to backends that compute on the CPU; 0 keeps ggml's default.
func (d Device) Prepare(p Product, threads int) (*Graph, error) {
	g := &Graph{size: p.Rows * p.Batch}
	f := &g.f
	if err := d.api.bind(map[string]*dl.Func{
		"ggml_init":                      &f.init,
		"ggml_free":                      &f.free,
		"ggml_new_tensor_2d":             &f.tensor,
		"ggml_mul_mat":                   &f.mulMat,
		"ggml_new_graph":                 &f.graph,
		"ggml_build_forward_expand":      &f.expand,
		"ggml_nbytes":                    &f.bytes,
		"ggml_quantize_chunk":            &f.quantize,
		"ggml_backend_alloc_ctx_tensors": &f.allocate,
		"ggml_backend_buffer_free":       &f.freeBuffer,
		"ggml_backend_tensor_set":        &f.set,
		"ggml_backend_tensor_get":        &f.get,
		"ggml_backend_graph_compute":     &f.compute,
		"ggml_backend_free":              &f.freeBackend,
	}); err != nil {
		return nil, err
	}
	if err := g.build(d, p, threads); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (f *graphFuncs) newContext() uintptr {
	type initParams struct {
		Size, Buffer uintptr
		NoAlloc      bool
	}
	params := initParams{Size: 1 << 20, NoAlloc: true}
	if runtime.GOARCH == "riscv64" {
		// purego passes no structs here, but the ABI passes one of this size by its address.
		return f.init.Call(uintptr(unsafe.Pointer(&params)))
	}
	var byValue func(initParams) uintptr
	purego.RegisterFunc(&byValue, uintptr(f.init))
	return byValue(params)
}

func (g *Graph) build(d Device, p Product, threads int) error {
	f := &g.f
	g.context = f.newContext()
	a := f.tensor.Call(g.context, uintptr(p.Type), uintptr(p.Depth), uintptr(p.Rows))
	b := f.tensor.Call(g.context, uintptr(F32), uintptr(p.Depth), uintptr(p.Batch))
	g.result = f.mulMat.Call(g.context, a, b)
	g.graph = f.graph.Call(g.context)
	f.expand.Call(g.graph, g.result)
	g.backend = d.Init()
	if g.backend == 0 {
		return fmt.Errorf("%s did not start", d.Name())
	}
	if byte(d.api.devSupportsOp.Call(d.Handle, g.result)) == 0 {
		return ErrUnsupported
	}
	if setThreads := d.Registry().Proc("ggml_backend_set_n_threads"); setThreads != 0 && threads > 0 {
		setThreads.Call(g.backend, uintptr(threads))
	}
	g.buffer = f.allocate.Call(g.context, g.backend)
	if g.buffer == 0 {
		return fmt.Errorf("%s has no memory left for %s", d.Name(), p)
	}
	weights, input := p.operands()
	packed := make([]byte, f.bytes.Call(a))
	f.quantize.Call(uintptr(p.Type), uintptr(unsafe.Pointer(&weights[0])), uintptr(unsafe.Pointer(&packed[0])),
		0, uintptr(p.Rows), uintptr(p.Depth), 0)
	f.set.Call(a, uintptr(unsafe.Pointer(&packed[0])), 0, uintptr(len(packed)))
	f.set.Call(b, uintptr(unsafe.Pointer(&input[0])), 0, uintptr(4*len(input)))
	return nil
}

// Compute runs the product and waits for it.
func (g *Graph) Compute() error {
	if status := g.f.compute.Int(g.backend, g.graph); status != 0 {
		return fmt.Errorf("computing gave ggml status %d", status)
	}
	return nil
}

// Close frees all that the graph holds.
func (g *Graph) Close() {
	g.f.freeBuffer.Call(g.buffer)
	g.f.freeBackend.Call(g.backend)
	g.f.free.Call(g.context)
}

// Multiply computes a product on the device.
func (d Device) Multiply(p Product) ([]float32, error) {
	// OpenMP keeps a team of threads for each thread that calls it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g, err := d.Prepare(p, min(2, runtime.GOMAXPROCS(0)))
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if err := g.Compute(); err != nil {
		return nil, err
	}
	result := make([]float32, g.size)
	g.f.get.Call(g.result, uintptr(unsafe.Pointer(&result[0])), 0, uintptr(4*len(result)))
	return result, nil
}
