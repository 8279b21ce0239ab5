package ggml

import (
	"errors"
	"fmt"
	"math"
)

// Tolerance is the largest [Deviation] between two devices that both work. GPUs compute floats at half precision, and
// each backend rounds the input of a quantised product in its own way. ggml's own tests allow the same.
const Tolerance = 5e-4

// Reference computes the product in Go, from the weights as they were before they were quantised.
func (p Product) Reference() []float32 {
	weights, input := p.operands()
	result := make([]float32, p.Rows*p.Batch)
	for i := range result {
		row := weights[i%p.Rows*p.Depth:][:p.Depth]
		column := input[i/p.Rows*p.Depth:][:p.Depth]
		sum := 0.0
		for k, weight := range row {
			sum += float64(weight) * float64(column[k])
		}
		result[i] = float32(sum)
	}
	return result
}

// ReferenceTolerance is the largest [Deviation] from [Product.Reference], which includes the loss of quantising.
func (p Product) ReferenceTolerance() float64 {
	if p.Type == Q40 || p.Type == Q4K {
		return 2e-2
	}
	return Tolerance
}

// Deviation returns the mean squared error, relative to the mean square of want. Results that are not numbers give 1.
func Deviation(got, want []float32) float64 {
	var wrong, whole float64
	for i := range want {
		difference := float64(got[i]) - float64(want[i])
		wrong += difference * difference
		whole += float64(want[i]) * float64(want[i])
	}
	if deviation := wrong / whole; !math.IsNaN(deviation) && !math.IsInf(deviation, 0) {
		return deviation
	}
	return 1
}

// ErrWrong is wrapped when a device computes, but not what it should.
var ErrWrong = errors.New("computed a wrong result")

// Prove has the device compute two small products, and checks them. ggml's own kernels take the vector. It hands a
// batch of more than 16 columns to the vendor's BLAS, which reads its kernels from files only then.
func (d Device) Prove() error {
	if err := d.prove(Product{F32, 32, 64, 1}); err != nil && !errors.Is(err, ErrUnsupported) {
		return err
	}
	return d.prove(Product{F32, 32, 64, 32})
}

func (d Device) prove(p Product) error {
	got, err := d.Multiply(p)
	if err != nil {
		return fmt.Errorf("%s: %w", d.Name(), err)
	}
	if deviation := Deviation(got, p.Reference()); deviation > Tolerance {
		return fmt.Errorf("%s (%s) %w, with a relative squared error of %.2g",
			d.Name(), d.Outline().Description, ErrWrong, deviation)
	}
	return nil
}
