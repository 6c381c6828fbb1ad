//go:build unix

package memory

import "golang.org/x/sys/unix"

// mappable asks the system for so many bytes without touching them, which tries the limits of ulimit and of overcommitment.
func mappable(bytes int) bool {
	pages, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	return err == nil && unix.Munmap(pages) == nil
}
