// Package promises tests that what a release's manual showed is still offered: Go names, commands, flags,
// Mage targets and JSON keys. Additions pass.
//
// Each folder in testdata is the record of one release. To add the record of this checkout:
//
//	go test ./internal/e2e/promises -record NAME
package promises
