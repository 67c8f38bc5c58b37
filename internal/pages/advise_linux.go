package pages

import "syscall"

// adviseHuge is only advice, so an error changes nothing. Go starts a large
// allocation on a page boundary, as the call requires.
func adviseHuge(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
