package socket

import "golang.org/x/sys/windows"

const errRefused = windows.WSAECONNREFUSED

// keepNewFilesPrivate does nothing: a socket inherits its folder's access list.
func keepNewFilesPrivate() (restore func()) { return func() {} }
