//go:build !unix

package resume

import "os"

// inode leaves a file's identity to its time of creation.
func inode(os.FileInfo) uint64 { return 0 }
