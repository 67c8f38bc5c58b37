package work

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestABudgetOfWorkEndsAtTheSameStep(t *testing.T) {
	m, cancel := Start(t.Context(), Budget{Work: 2}, nil)
	defer cancel()
	for m.Spend(1) {
	}
	if m.Spent() != 2*StepsPerUnit || !errors.Is(m.Err(), ErrSpent) || m.Fraction() != 1 {
		t.Errorf("stopped after %d steps with %v at %v", m.Spent(), m.Err(), m.Fraction())
	}
}

func TestAPartGetsNoMoreThanIsLeft(t *testing.T) {
	m := NewMeter(t.Context()).Part(100)
	m.Spend(70)
	part := m.Part(50)
	if part.Left() != 30 {
		t.Errorf("the part has %d steps, want 30", part.Left())
	}
	part.Spend(20)
	m.Join(part)
	if m.Left() != 10 {
		t.Errorf("%d steps are left, want 10", m.Left())
	}
}

func TestSpendingYieldsAndNoticesCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := NewMeter(WithYield(ctx, cancel)).Part(10 * checkEvery)
	for m.Spend(1) {
	}
	if m.Spent() != checkEvery || !errors.Is(m.Err(), context.Canceled) {
		t.Errorf("stopped after %d steps with %v", m.Spent(), m.Err())
	}
}

func TestPartsReportProgressUntilTimeRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports []Progress
		m, cancel := Start(t.Context(), Budget{Time: time.Second}, func(p Progress) { reports = append(reports, p) })
		defer cancel()
		part := m.Part(Unlimited)
		part.Stage("counting")
		for part.Spend(checkEvery) {
			time.Sleep(400 * time.Millisecond)
		}
		if len(reports) != 3 || reports[0] != (Progress{0.4, "counting"}) || !m.Done() {
			t.Errorf("got the reports %v, and the error %v", reports, m.Err())
		}
	})
}
