package server

import (
	"runtime"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools give up their buffers at the second collection
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTheDecodedSizeIsEstimatedWithinAFactorOfThree(t *testing.T) {
	if testing.Short() {
		t.Skip("it allocates much")
	}
	const n = 100_000
	list := func(example *dfav1.Example) proto.Message {
		return &dfav1.Examples{List: slices.Repeat([]*dfav1.Example{example}, n)}
	}
	for name, message := range map[string]proto.Message{
		"empty examples": list(&dfav1.Example{}),
		"texts":          list(&dfav1.Example{Text: "0101010101", Accept: new(true)}),
		"symbols":        list(&dfav1.Example{Symbols: []string{"open", "read", "read", "close"}}),
		"packed":         &dfav1.Examples{Packed: &dfav1.PackedExamples{Symbols: make([]uint32, 20*n), Accept: make([]bool, n)}},
		"lines":          &patternv1.Examples{Lines: slices.Repeat([]string{"job 17 finished after 230 ms"}, n)},
	} {
		data, err := proto.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		decoded := message.ProtoReflect().New().Interface()
		before := liveHeap()
		if err := proto.Unmarshal(data, decoded); err != nil {
			t.Fatal(err)
		}
		taken := liveHeap() - before
		estimate := decodedBytes(decoded.ProtoReflect().Descriptor(), data, 0)
		if estimate < taken*9/10 || estimate > 3*taken || estimate > worstExpansion*int64(len(data)) {
			t.Errorf("%s: %d bytes on the wire take %d, and the estimate is %d", name, len(data), taken, estimate)
		}
		runtime.KeepAlive(decoded)
		runtime.KeepAlive(message)
	}
}
