//go:build !linux

package limits

import "math"

func ulimitMemory() int64 { return math.MaxInt64 }
