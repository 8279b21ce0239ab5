//go:build !linux

package audit

func forbidsCode(string) bool { return false }
