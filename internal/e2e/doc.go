// Package e2e tests the whole path on real ggml, as a user would: build, pack, unpack, link, load and compute.
package e2e
