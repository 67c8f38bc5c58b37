//go:build !unix

package main

import "context"

// onClosedPipe leaves it to the next write to find that nobody reads.
func onClosedPipe(context.Context, func()) {}
