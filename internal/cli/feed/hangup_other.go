//go:build !unix

package feed

import "context"

// onClosedPipe leaves it to the next write to find that nobody reads.
func onClosedPipe(context.Context, func()) {}
