package stream

// These tests run in synctest bubbles: time passes only while every goroutine
// waits, and a goroutine that outlives its test fails it.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

var (
	latest   = &commonv1.StreamOptions{}
	lockStep = &commonv1.StreamOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE}
	onFlush  = &commonv1.StreamOptions{Pace: commonv1.Pace_PACE_ON_FLUSH}
)

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// show writes a response as "ack 3; refused 2; #1 FLUSHED 3 abc".
func show(r *patternv1.LearnResponse) string {
	var parts []string
	if r.GetAck() != nil {
		parts = append(parts, fmt.Sprint("ack ", r.Ack.Examples))
	}
	for _, refusal := range r.GetRefusals() {
		parts = append(parts, fmt.Sprint("refused ", refusal.Position))
	}
	if r.GetConjecture() != nil {
		parts = append(parts, showConjecture(r.Conjecture))
	}
	return strings.Join(parts, "; ")
}

func showConjecture(c *patternv1.Conjecture) string {
	r := c.Revision
	return fmt.Sprintf("#%d %s %d %s", r.Number, strings.TrimPrefix(r.Cause.String(), "CAUSE_"), r.Examples, c.Counterexample)
}

// exchange sends a request, if any, and checks the next response.
func (c *call) exchange(request *patternv1.LearnRequest, want string) {
	c.t.Helper()
	if request != nil {
		c.send(request)
	}
	if got := show(c.next()); got != want {
		c.t.Fatalf("got %q, want %q (error: %v)", got, want, c.ctx.Err())
	}
}

// expect reads all that comes, and checks the last acknowledgement and the conjectures.
func (c *call) expect(ack uint64, want ...string) {
	c.t.Helper()
	var got []string
	var acked uint64
	for r := c.next(); r != nil; r = c.next() {
		acked = max(acked, r.Ack.GetExamples())
		if r.Conjecture != nil {
			got = append(got, showConjecture(r.Conjecture))
		}
	}
	if acked != ack || !slices.Equal(got, want) {
		c.t.Fatalf("got ack %d and %q, want %d and %q", acked, got, ack, want)
	}
}

func (c *call) endsWith(reason string) {
	c.t.Helper()
	for c.next() != nil {
	}
	<-c.done
	if known, ok := errors.AsType[*fault.Error](c.err); reason == "" && c.err != nil || reason != "" && (!ok || known.Reason != reason) {
		c.t.Fatalf("the stream ended with %v, want %q", c.err, reason)
	}
}

func untilCancelled(ctx context.Context, _ bool, _ Reporter[*line]) { <-ctx.Done() }

func taking(duration time.Duration) func(context.Context, bool, Reporter[*line]) {
	return func(ctx context.Context, _ bool, _ Reporter[*line]) {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
}

func TestPaces(t *testing.T) {
	inBubble(t, "in lock step each request gets one response", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{}, lockStep)
		c.exchange(nil, "ack 0")
		c.exchange(lines("a"), "ack 1; #1 IMPROVED 1 a")
		c.exchange(lines("b"), "ack 2")
		c.exchange(lines("bad cc"), "ack 4; refused 3; #2 REFUTED 4 cc")
		c.exchange(flushRequest(), "ack 4; #3 FLUSHED 4 cc")
		c.exchange(lines("d"), "ack 5")
		close(c.requests)
		c.exchange(nil, "ack 5; #4 FLUSHED 5 cc")
		c.endsWith("")
	})
	inBubble(t, "on flush nothing is learned unasked", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{}, onFlush)
		c.send(lines("a bb"))
		c.expect(2)
		c.send(flushRequest())
		c.send(lines("ccc"))
		c.send(flushRequest())
		c.expect(3, "#1 FLUSHED 2 bb", "#2 FLUSHED 3 ccc")
		close(c.requests)
		c.expect(0, "#2 FLUSHED 3 ccc")
		c.endsWith("")
	})
	inBubble(t, "the latest pace takes in all that came during a revision", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{work: taking(time.Second)}, latest)
		c.send(lines("a"))
		synctest.Wait()
		c.send(lines("bb"))
		c.send(lines("ccc"))
		c.expect(3, "#1 IMPROVED 1 a", "#2 REFUTED 3 ccc")
		c.send(lines("d"))
		c.expect(4)
	})
}

func TestFlush(t *testing.T) {
	inBubble(t, "cancels a stale revision", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{work: func(ctx context.Context, flush bool, _ Reporter[*line]) {
			if !flush {
				<-ctx.Done()
			}
		}}, latest)
		c.send(lines("a"))
		c.expect(1)
		c.send(lines("bb"))
		c.send(flushRequest())
		c.expect(2, "#1 FLUSHED 2 bb")
	})
	inBubble(t, "holds up no intake, and those behind it share an answer", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{work: taking(10 * time.Second)}, onFlush)
		start := time.Now()
		for _, line := range []string{"a", "bb", "ccc"} {
			c.send(lines(line))
			c.send(flushRequest())
		}
		if waited := time.Since(start); waited > flushPatience {
			t.Errorf("intake waited %v", waited)
		}
		c.expect(3, "#1 FLUSHED 1 a", "#2 FLUSHED 3 ccc")
	})
	inBubble(t, "streams improvements and progress", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{work: func(_ context.Context, _ bool, reporter Reporter[*line]) {
			time.Sleep(time.Second)
			reporter.Progress(&commonv1.Progress{Spent: 0.5})
			time.Sleep(time.Second)
			reporter.Improved(resultOf("guess"))
			time.Sleep(time.Second)
		}}, onFlush)
		c.exchange(nil, "ack 0")
		c.exchange(lines("a"), "ack 1")
		close(c.requests)
		if r := c.next(); r.GetProgress().GetSpent() != 0.5 {
			t.Errorf("got %v", r)
		}
		c.expect(0, "#1 IMPROVED 1 guess", "#2 FLUSHED 1 a")
	})
}

func TestSlowReader(t *testing.T) {
	inBubble(t, "gets the newest conjecture", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{}, latest)
		for n := range 100 {
			synctest.Wait()
			c.send(lines(strings.Repeat("a", n+1)))
		}
		synctest.Wait()
		c.expect(100, "#100 REFUTED 100 "+strings.Repeat("a", 100))
	})
	inBubble(t, "pauses intake, and misses no refusal", func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{}, latest)
		sent := uint64(0)
		for c.offer(lines(strings.Repeat("bad ", 1000))) {
			sent += 1000
			if sent > 2*unsentRefusals {
				t.Fatal("refusals pile up without bound")
			}
		}
		refused := uint64(0)
		for r := c.next(); r != nil; r = c.next() {
			for _, refusal := range r.Refusals {
				refused++
				if refusal.Position != refused {
					t.Fatalf("refusal %d has position %d", refused, refusal.Position)
				}
			}
			if r.Ack.GetExamples() > refused {
				t.Fatalf("ack %d overtook refusal %d", r.Ack.Examples, refused+1)
			}
		}
		if refused != sent {
			t.Errorf("%d refusals of %d", refused, sent)
		}
	})
}

func TestLargeResponseComesInPieces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dial(t, newTestManager(nil), longest{}, lockStep)
		c.next()
		c.send(lines(strings.Repeat("a", responseBytes)))
		var data []byte
		for last := false; !last; {
			r := c.next()
			if r.GetPiece() == nil || proto.Size(r) > responseBytes {
				t.Fatalf("got a response of %d bytes", proto.Size(r))
			}
			data, last = append(data, r.Piece.Data...), r.Piece.Last
		}
		var whole patternv1.LearnResponse
		if err := proto.Unmarshal(data, &whole); err != nil || whole.Ack.GetExamples() != 1 || len(whole.Conjecture.GetCounterexample()) != responseBytes {
			t.Errorf("the pieces do not make the response: %v", err)
		}
	})
}

func TestBadRequestsEndTheStreamAfterItsAcknowledgements(t *testing.T) {
	for name, test := range map[string]struct {
		request *patternv1.LearnRequest
		reason  string
	}{
		"a gap":             {linesAt(3, "c"), "OFFSET_GAP"},
		"late options":      {&patternv1.LearnRequest{Options: onFlush}, "INVALID_ARGUMENT"},
		"a late config":     {&patternv1.LearnRequest{Config: &patternv1.Config{}}, "INVALID_ARGUMENT"},
		"too many examples": {lines("c d"), "LIMIT_EXCEEDED"},
		"too much memory":   {lines("123456789"), "LIMIT_EXCEEDED"},
	} {
		inBubble(t, name, func(t *testing.T) {
			c := dial(t, newTestManager(func(l *limits.Limits) { l.Examples, l.StreamBytes = 3, 10 }), longest{}, onFlush)
			c.send(linesAt(0, "a"))
			c.send(linesAt(0, "a b"))
			c.send(linesAt(1, "b"))
			c.send(test.request)
			c.expect(2)
			c.endsWith(test.reason)
		})
	}
}

func TestEnding(t *testing.T) {
	for _, options := range []*commonv1.StreamOptions{latest, lockStep, onFlush} {
		pace := options.Pace.String()
		inBubble(t, "cancelling stops the job at once/"+pace, func(t *testing.T) {
			manager := newTestManager(nil)
			c := dial(t, manager, longest{work: untilCancelled, heavy: true}, options)
			c.next()
			c.send(flushRequest())
			synctest.Wait()
			c.cancel()
			synctest.Wait()
			if len(manager.searches) != 0 || !errors.Is(c.err, context.Canceled) {
				t.Errorf("%d searches run, and the stream ended with %v", len(manager.searches), c.err)
			}
		})
		inBubble(t, "draining answers the flush that is owed/"+pace, func(t *testing.T) {
			manager := newTestManager(nil)
			answer := make(chan struct{})
			c := dial(t, manager, longest{work: func(context.Context, bool, Reporter[*line]) { <-answer }}, options)
			c.next()
			c.send(flushRequest())
			synctest.Wait()
			manager.Drain()
			close(answer)
			c.expect(0, "#1 FLUSHED 0 ")
			c.endsWith("SHUTTING_DOWN")
		})
		for name, kind := range map[string]longest{"panic": {}, "a": {work: func(context.Context, bool, Reporter[*line]) { panic("the secret") }}} {
			inBubble(t, "a panic ends one stream/"+pace, func(t *testing.T) {
				c := dial(t, newTestManager(nil), kind, options)
				c.next()
				c.send(&patternv1.LearnRequest{Examples: lines(name).Examples, Flush: true})
				for c.next() != nil {
				}
				if !errors.Is(c.err, errPanic) {
					t.Errorf("got %v", c.err)
				}
			})
		}
	}
}

func TestSearchesAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		manager := newTestManager(func(l *limits.Limits) { l.Searches = 1 })
		search := longest{work: untilCancelled, heavy: true}
		dial(t, manager, search, onFlush).send(flushRequest())
		synctest.Wait()
		second := dial(t, manager, search, onFlush)
		second.send(flushRequest())
		second.endsWith("LIMIT_EXCEEDED")
		light := dial(t, manager, longest{}, onFlush)
		light.send(flushRequest())
		light.expect(0, "#1 FLUSHED 0 ")
	})
}

func TestStudyOffsets(t *testing.T) {
	studies := store.Lazy(filepath.Join(t.TempDir(), "studies.db"))
	defer studies.Close()
	manager := NewManager(limits.Default(), studies, slog.New(slog.DiscardHandler))
	open := func(writer *commonv1.Writer) *call {
		return dial(t, manager, longest{}, &commonv1.StreamOptions{Pace: lockStep.Pace, Study: "s", Writer: writer})
	}
	first := open(&commonv1.Writer{Id: 7})
	first.exchange(nil, "ack 0")
	first.exchange(linesAt(0, "bad a bad"), "ack 3; refused 1; refused 3; #1 IMPROVED 3 a")

	again := open(&commonv1.Writer{Id: 7, Attempt: 1, Heard: 1})
	again.exchange(nil, "ack 3; refused 3; #2 IMPROVED 3 a")
	again.exchange(linesAt(1, "a bad bb"), "ack 4; refused 3; #3 REFUTED 4 bb")

	open(&commonv1.Writer{Id: 7, Attempt: 2, Heard: 5}).endsWith("STORE_DAMAGED")

	other := open(nil)
	other.exchange(nil, "ack 4; #4 IMPROVED 4 bb")
	again.send(linesAt(4, "c"))
	again.endsWith("TAKEN_OVER")
	open(&commonv1.Writer{Id: 7, Attempt: 3}).endsWith("TAKEN_OVER")
	other.send(linesAt(3, "different"))
	other.endsWith("OFFSET_CONFLICT")
}
