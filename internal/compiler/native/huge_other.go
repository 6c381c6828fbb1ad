//go:build !linux

package native

func preferHugePages([]byte) {}
