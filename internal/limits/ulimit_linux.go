package limits

// `ulimit -d` and `ulimit -v` cap address space, of which a Go program maps much
// at its start. Its heap never unmaps any, and grows whenever no gap is wide
// enough for a large array. Under overload it spans up to 1.7 times its limit.

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
)

// heapShare of the address space that is left may be in use at one time.
const heapShare = 0.5

// ulimitMemory is the greatest limit on memory that is safe under the caps on address space.
var ulimitMemory = sync.OnceValue(func() int64 {
	var all, data syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &all) != nil || syscall.Getrlimit(syscall.RLIMIT_DATA, &data) != nil ||
		min(all.Cur, data.Cur) > math.MaxInt64 {
		return math.MaxInt64
	}
	var allPages, dataPages, other float64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as mapped
	_, _ = fmt.Sscan(string(statm), &allPages, &other, &other, &other, &other, &dataPages)
	page := float64(os.Getpagesize())
	left := min(float64(all.Cur)-allPages*page, float64(data.Cur)-dataPages*page)
	return max(ForeignBytes+int64(heapShare*(left-ForeignBytes)), leastMemory)
})
