package dfa

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func parseModel(t testing.TB, text string) *dfav1.Model {
	m := new(dfav1.Model)
	if err := protojson.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestModelsSurviveTheWire(t *testing.T) {
	for seed := range 60 {
		shape := automatontest.Shape{Kind: automaton.Kind(seed % 3), States: 8, Symbols: 3, Outputs: 3, Missing: 0.2}
		if shape.Kind == automaton.Acceptor {
			shape.Extra = 3
		}
		a := automatontest.Random(automatontest.Rand(seed), shape)
		if b := must(modelFromProto(modelToProto(a))); !a.Equal(b) {
			t.Errorf("%s came back as %s", automatontest.Format(a), automatontest.Format(b))
		}
	}
}

var badModels = map[string]string{
	`{}`:                                     "no states",
	`{"version": 2, "states": 1}`:            "version 2",
	`{"states": 4000000000}`:                 "cannot connect",
	`{"states": 1, "accepting": [1]}`:        "accepting[0] is 1",
	`{"states": 1, "alphabet": ["a", "a"]}`:  `"a" twice`,
	`{"states": 1, "sources": [0]}`:          "symbols has 0 entries",
	`{"states": 1, "stopCounts": [1, 1]}`:    "stop_counts has 2",
	`{"states": 1, "machine": 2}`:            "outputs has 0",
	`{"states":1,"machine":2,"outputs":[0]}`: "outputs[0] is 0",
	`{"states":1,"machine":3,"alphabet":["a"],"sources":[0,0],"symbols":[0,0],"targets":[0,0],"outputs":[-1,-1]}`: "two transitions",
}

func TestBadModelsAreRefused(t *testing.T) {
	for text, want := range badModels {
		if _, err := modelFromProto(parseModel(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// The models are files of format version 1, which must always mean the same.
func TestClassify(t *testing.T) {
	service := serve(t, limits.Default())
	words := &dfav1.Examples{List: []*dfav1.Example{{}, {Text: "ba"}, {Text: "b"}, {Text: "ax"}}}
	const shared = `"version": 1, "states": 2, "alphabet": ["b", "a"], "sources": [0, 0, 1], "symbols": [1, 0, 1], "targets": [0, 1, 0]`
	for model, want := range map[string]*dfav1.Verdicts{
		`"accepting": [0]`: {Accept: []bool{true, true, false, false}},
		`"machine": "MACHINE_MOORE", "outputAlphabet": ["z", "y"], "outputs": [0, 1]`:    {Outputs: []int32{0, 0, 1, -1}},
		`"machine": "MACHINE_MEALY", "outputAlphabet": ["z", "y"], "outputs": [1, 0, 1]`: {Outputs: []int32{0, 1, 0, 1, -1}},
	} {
		if got := must(service.Classify(t.Context(), parseModel(t, "{"+shared+","+model+"}"), words)); !proto.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", model, got, want)
		}
	}
}

func FuzzModel(f *testing.F) {
	for _, text := range slices.Sorted(maps.Keys(badModels)) {
		f.Add(must(proto.Marshal(parseModel(f, text))))
	}
	f.Add(must(proto.Marshal(modelToProto(automatontest.Parse("[0a1 0a0 1b0; F=0]")))))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := new(dfav1.Model)
		if proto.Unmarshal(data, m) != nil {
			return
		}
		a, err := modelFromProto(m)
		if err != nil {
			return
		}
		if b, err := modelFromProto(modelToProto(a)); err != nil || a.States() != b.States() || len(a.Edges) != len(b.Edges) {
			t.Errorf("%v came back as %v, %v", a, b, err)
		}
	})
}
