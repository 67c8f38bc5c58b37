//go:build !unix

package harness

import "os"

// peakBytes is unknown here.
func peakBytes(*os.ProcessState) int64 { return 0 }
