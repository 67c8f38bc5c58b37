//go:build faults && linux

package store

import (
	"testing"

	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
)

func TestPostgres(t *testing.T) {
	server := postgrestest.Start(t)
	runSuite(t, func(t *testing.T) string { return server.NewDatabase(t) })
}
