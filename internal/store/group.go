package store

// SQLite has one writer, and each commit syncs the disk. So statements that
// arrive during a commit wait in a group, which then runs
// as one transaction: a thousand streams cost little more than one.
// PostgreSQL does the same by itself.

import (
	"context"
	"database/sql"
	"sync"
)

type groupCommitter struct {
	db         *sql.DB
	committing sync.Mutex
	mu         sync.Mutex
	waiting    []*write
}

// write is a statement and, once done is closed, its outcome.
type write struct {
	ctx       context.Context
	statement string
	args      []any
	done      chan struct{}
	result    sql.Result
	err       error
}

// ExecContext returns when the statement is committed. If ctx ends first, it may yet be.
func (g *groupCommitter) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	w := &write{ctx: ctx, statement: statement, args: args, done: make(chan struct{})}
	g.mu.Lock()
	g.waiting = append(g.waiting, w)
	if len(g.waiting) == 1 {
		go g.commitWaiting()
	}
	g.mu.Unlock()
	select {
	case <-w.done:
		return w.result, w.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *groupCommitter) commitWaiting() {
	g.committing.Lock()
	defer g.committing.Unlock()
	g.mu.Lock()
	group := g.waiting
	g.waiting = nil
	g.mu.Unlock()
	// If the group fails, each runs alone, so that only those fail that must.
	alone := len(group) == 1 || g.commitTogether(group) != nil
	for _, w := range group {
		if alone {
			w.result, w.err = g.db.ExecContext(w.ctx, w.statement, w.args...)
		}
		close(w.done)
	}
}

// commitTogether heeds no context, since interrupting one statement would undo all.
func (g *groupCommitter) commitTogether(group []*write) error {
	tx, err := g.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	prepared := map[string]*sql.Stmt{}   // the transaction closes them
	for _, w := range group {
		if prepared[w.statement] == nil {
			prepared[w.statement], err = tx.Prepare(w.statement)
			if err != nil {
				return err
			}
		}
		w.result, err = prepared[w.statement].Exec(w.args...)
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}
