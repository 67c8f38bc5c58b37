//go:build !windows

package socket

import (
	"sync"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

var umask sync.Mutex

// keepNewFilesPrivate lasts until restore is called. Changing a socket's mode
// afterwards would leave a moment in which anybody could connect.
func keepNewFilesPrivate() (restore func()) {
	umask.Lock()
	before := syscall.Umask(0o077)
	return func() {
		syscall.Umask(before)
		umask.Unlock()
	}
}
