package dfa

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func TestEvaluate(t *testing.T) {
	service := serve(t, limits.Default())
	yes, no := new(true), new(false)
	for _, c := range []struct {
		machine  string
		examples []*dfav1.Example
		want     string
	}{
		{
			"[0a1 1a0; F=0]",
			[]*dfav1.Example{{Accept: yes}, {Text: "a", Accept: yes}, {Text: "x", Accept: no}, {Text: "aaa", Accept: no}},
			`{"examples": 4, "correct": 3, "accuracy": 0.75, "precision": 1, "recall": 0.5, "specificity": 1, "confusion": [
				{"label": "accept", "predicted": "accept", "count": 1}, {"label": "accept", "predicted": "reject", "count": 1},
				{"label": "reject", "predicted": "accept"}, {"label": "reject", "predicted": "reject", "count": 2}]}`,
		},
		{
			"[0a1/x 1a0/y]",
			[]*dfav1.Example{{Text: "aa", Outputs: []string{"y"}}, {Text: "ab", Outputs: []string{"x", "z"}}},
			`{"examples": 2, "correct": 1, "accuracy": 0.5, "confusion": [
				{"label": "x", "predicted": "x", "count": 1}, {"label": "y", "predicted": "y", "count": 1}, {"label": "z", "count": 1}]}`,
		},
	} {
		want := new(dfav1.Evaluation)
		if err := protojson.Unmarshal([]byte(c.want), want); err != nil {
			t.Fatal(err)
		}
		var packer dfav1.Packer
		for _, example := range c.examples {
			packer.Add(example)
		}
		model := modelToProto(automatontest.Parse(c.machine))
		for _, batch := range []*dfav1.Examples{{List: c.examples}, packer.Take()} {
			got, err := service.Evaluate(t.Context(), model, oneBatch(batch))
			if err != nil || !proto.Equal(got, want) {
				t.Errorf("%s: got %v, %v", c.machine, got, err)
			}
		}
		_, err := service.Evaluate(t.Context(), model, oneBatch(&dfav1.Examples{List: []*dfav1.Example{{Text: "a"}}}))
		if err == nil || !strings.Contains(err.Error(), "example 1 has no label") {
			t.Errorf("%s: a word without a label gives %v", c.machine, err)
		}
	}
}
