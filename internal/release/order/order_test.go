package order_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/order"
)

func TestOlder(t *testing.T) {
	for _, rising := range [][]string{
		{"0.27.0", "1.1.1-alpha.3", "1.1.1-rc.2", "1.1.1-RC.10", "1.1.1", "1.1.1-2", "1.1.1-10", "v1.2", "1.10.0+3"},
		{"b999", "b6000", "b6000.1"},
	} {
		for i, a := range rising {
			for j, b := range rising {
				if order.Older(a, b) != (i < j) || order.Older(order.Canonical(a), b) != (i < j) {
					t.Errorf("%s is older than %s: want %v", a, b, i < j)
				}
			}
		}
	}
	if order.Older("1b0e77d", "9f3a2c1") || order.Older("9f3a2c1", "1b0e77d") {
		t.Error("commit IDs have an order")
	}
}

func TestSame(t *testing.T) {
	groups := [][]string{
		{"1", "1.0", "1.0.0", "1.0.0.0", "v1.0", "V1.00", "1.0.0+build7"},
		{"1.0.0-rc.1", "1.0-RC.1", "v1-rc.1+x"},
		{"1.0.0-rc.2"}, {"1.0.1"}, {"10"}, {"0", "0.0.0"}, {"b1", "B1.0"}, {"9f3a2c1", "9F3A2C1"},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, a := range group {
				for _, b := range others {
					if order.Same(a, b) != (i == j) {
						t.Errorf("%s is the same as %s: want %v", a, b, i == j)
					}
				}
			}
		}
	}
}
