// Package format and those below it turn the files in which people keep examples
// into the batches that the services take, and back.
//
//   - files opens a file or standard input, gzipped or not, and saves models.
//   - sample reads and writes the examples of automata.
//   - text reads the strings of patterns: lines, FASTA, or a column of a table.
//   - safe shows users' text on a terminal.
package format

import "errors"

// ErrLimit is wrapped by each error about a file, line or row that is too large.
var ErrLimit = errors.New("the limit")
