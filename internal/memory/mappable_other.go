//go:build !unix

package memory

func mappable(int) bool { return true }
