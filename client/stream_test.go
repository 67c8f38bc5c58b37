package client_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

// openLines opens a stream to a server of its own, whose store it returns too.
func openLines(ctx context.Context, t *testing.T, options client.PatternOptions) (*client.PatternStream, *store.Store) {
	t.Helper()
	studies := store.Lazy(filepath.Join(t.TempDir(), "studies.db"))
	own, err := server.StartInProcess(studies, limits.Default(), pattern.Register)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		own.Close()
		studies.Close()
	})
	stream, err := own.Client.Patterns().Learn(ctx, nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return stream, studies
}

func TestConcurrentAddsAndFlushesLoseNothing(t *testing.T) {
	const writers, lines = 4, 500
	for _, study := range []string{"", "s"} {
		stream, _ := openLines(t.Context(), t, client.PatternOptions{Study: study})
		var group sync.WaitGroup
		for writer := range writers {
			group.Go(func() {
				for i := range uint64(lines) {
					if err := stream.Add(fmt.Sprint("job ", i, " of writer ", writer)); err != nil {
						t.Error(err)
					}
					if i%100 == 0 {
						if result, err := stream.Flush(); err != nil || result.Counts.GetTotal() <= i {
							t.Errorf("a flush after %d lines accounts for %d: %v", i+1, result.Counts.GetTotal(), err)
						}
					}
				}
			})
		}
		group.Wait()
		if result, err := stream.Close(); err != nil || result.Counts.Total != writers*lines {
			t.Errorf("got %v, %v", result.Counts, err)
		}
		if err := stream.Add("late"); !errors.Is(err, client.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	}
}

func TestASingleExampleIsSentWithoutAFlush(t *testing.T) {
	conjectured := make(chan uint64, 1)
	stream, _ := openLines(t.Context(), t, client.PatternOptions{OnConjecture: func(c client.PatternConjecture) { conjectured <- c.Revision.Examples }})
	if err := stream.Add("hello"); err != nil || <-conjectured != 1 {
		t.Error("the line was not learned:", err)
	}
}

func TestALargeBatchKeepsItsPositions(t *testing.T) {
	var refused []uint64
	stream, _ := openLines(t.Context(), t, client.PatternOptions{OnRefusal: func(r *commonv1.Refusal) { refused = append(refused, r.Position) }})
	batch := new(patternv1.Examples)
	for range 5000 {
		batch.Lines = append(batch.Lines, strings.Repeat("x", 1000))
	}
	batch.Lines[3999] = strings.Repeat("x", limits.Default().WordLength+1)
	if err := errors.Join(stream.Send(batch), stream.Sync()); err != nil || stream.Acknowledged() != 5000 || len(refused) != 1 || refused[0] != 4000 {
		t.Errorf("%d acknowledged, %v refused: %v", stream.Acknowledged(), refused, err)
	}
}

func TestAMalformedBatchReportsTheServersReason(t *testing.T) {
	stream, _ := openLines(t.Context(), t, client.PatternOptions{})
	_ = stream.Send(&patternv1.Examples{Packed: &patternv1.PackedLines{Data: make([]byte, 3<<20), Lengths: []uint32{1 << 30, 1}}})
	if _, err := stream.Flush(); status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsTheStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stream, _ := openLines(ctx, t, client.PatternOptions{Study: "s"})
	cancel()
	<-stream.Done()
	if _, err := stream.Close(); status.Code(err) != codes.Canceled {
		t.Errorf("got %v", err)
	}
}

func TestAStudyGivesUpWhenItsPatienceEnds(t *testing.T) {
	outages := 0
	stream, studies := openLines(t.Context(), t, client.PatternOptions{Study: "s", Patience: 100 * time.Millisecond, OnReconnect: func(error) { outages++ }})
	studies.Close()
	_ = stream.Add("never stored")
	if _, err := stream.Close(); status.Code(err) != codes.Unavailable || outages != 1 || stream.Acknowledged() != 0 {
		t.Errorf("%d outages, %d acknowledged: %v", outages, stream.Acknowledged(), err)
	}
}
