module example.com/two-stages

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/ggmlpack/ggmlpack v0.0.0
)

require (
	aead.dev/minisign v0.3.0 // indirect
	github.com/Masterminds/semver/v3 v3.5.0 // indirect
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	golang.org/x/crypto v0.60.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/ggmlpack/ggmlpack => ../..
