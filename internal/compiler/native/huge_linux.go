package native

import "golang.org/x/sys/unix"

// preferHugePages is advice: the memory works whether the system takes it or not.
func preferHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
