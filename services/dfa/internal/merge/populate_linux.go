package merge

import (
	"syscall"
	"unsafe"
)

// populate maps fresh memory in one call, at half the cost of a fault for each page.
func populate(cells []int32) {
	const populateWrite = 23 // MADV_POPULATE_WRITE, since Linux 5.14
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&cells[0])), 4*len(cells))
	_ = syscall.Madvise(memory, populateWrite) // if it fails, the pages fault as usual
}
