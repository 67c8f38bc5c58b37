//go:build unix

package feed

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"
)

// onClosedPipe calls closed if the reader of standard output leaves before the
// context ends. A learner that has converged prints nothing more, so no failed
// write would tell it.
func onClosedPipe(ctx context.Context, closed func()) {
	const patience = 500 // milliseconds between looks at the context
	var stat unix.Stat_t
	if unix.Fstat(unix.Stdout, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return
	}
	for watched := []unix.PollFd{{Fd: int32(unix.Stdout)}}; ctx.Err() == nil; {
		n, err := unix.Poll(watched, patience)
		if n > 0 && watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			closed()
		}
		if n > 0 || err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
