// Package faults tests studies against real failures: it runs servers and
// PostgreSQL as processes, and kills, freezes and cuts them while examples
// stream. The tests need Linux and PostgreSQL's programs, and never skip:
//
//	go test -tags faults ./test/faults -rounds 200 -timeout 0
package faults
