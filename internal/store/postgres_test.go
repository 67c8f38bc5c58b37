//go:build faults && linux

package store

import (
	"database/sql"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
)

func TestPostgres(t *testing.T) {
	server := postgrestest.Start(t)
	t.Run("by URL", func(t *testing.T) {
		runSuite(t, func(t *testing.T) string { return server.NewDatabase(t) })
	})
	t.Run("by keywords, under repeatable read", func(t *testing.T) {
		runSuite(t, func(t *testing.T) string {
			location := server.NewDatabase(t)
			parts, err := url.Parse(location)
			check(t, err)
			name := parts.Path[1:]
			check(t, postgrestest.Exec(location, `ALTER DATABASE `+name+` SET default_transaction_isolation = 'repeatable read'`))
			return fmt.Sprintf("host=%s port=%s user=test dbname=%s sslmode=disable", parts.Hostname(), parts.Port(), name)
		})
	})
	t.Run("commits are synchronous through a pooler", func(t *testing.T) {
		s := open(t, postgrestest.Pooled(t, server.NewDatabase(t)))
		if usual, got := selectText(t, s, `SHOW synchronous_commit`), settingAtCommit(t, s); usual != "off" || got != "on" {
			t.Errorf("under synchronous_commit = %s, a commit has %s", usual, got)
		}
	})
	t.Run("commits stay synchronous after a reload", func(t *testing.T) {
		location := server.NewDatabase(t)
		reload := func(s *Store, setting string) {
			check(t, postgrestest.Exec(location, `ALTER SYSTEM SET synchronous_commit = `+setting))
			check(t, postgrestest.Exec(location, `SELECT pg_reload_conf()`))
			for deadline := time.Now().Add(time.Minute); selectText(t, s, `SHOW synchronous_commit`) != setting; {
				if time.Now().After(deadline) {
					t.Fatal("the reload has no effect")
				}
				time.Sleep(10 * time.Millisecond)
			}
		}
		s := open(t, location)
		for _, test := range [][2]string{{"on", "on"}, {"off", "on"}, {"remote_apply", "remote_apply"}} {
			reload(s, test[0])
			if got := settingAtCommit(t, s); got != test[1] {
				t.Errorf("under synchronous_commit = %s, a commit has %s", test[0], got)
			}
		}
	})
}

func selectText(t *testing.T, s *Store, query string) (text string) {
	check(t, s.query(t.Context(), query, nil, func(rows *sql.Rows) error { return rows.Scan(&text) }))
	return text
}

// settingAtCommit returns the synchronous_commit that a write of the store has.
func settingAtCommit(t *testing.T, s *Store) string {
	name := fmt.Sprint(time.Now().UnixNano())
	check(t, s.Create(t.Context(), name, "dfa", nil))
	_, err := s.exec(t.Context(), `UPDATE conjecture_studies SET service = current_setting('synchronous_commit') WHERE name = $1`, name)
	check(t, err)
	return get(t, s, name).Service
}
