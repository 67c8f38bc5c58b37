package client_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func ExampleDFA_Learn() {
	ctx := context.Background()
	c := dial()
	defer c.Close()

	stream, err := c.DFA().Learn(ctx, nil, client.DFAOptions{
		OnRefusal: func(r *commonv1.Refusal) { fmt.Println("refused", r.Position, r.Message) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Cancel()
	for _, word := range []string{"", "a", "b", "aa", "ab", "ba", "bb", "aab", "aaa"} {
		if err := stream.AddText(word, strings.Contains(word, "b")); err != nil {
			log.Fatal(err)
		}
	}
	conjecture, err := stream.Close()
	if err != nil {
		log.Fatal(err)
	}

	words := &dfav1.Examples{List: []*dfav1.Example{{Text: "aaaba"}, {Text: "aaaa"}}}
	verdicts, err := c.DFA().Classify(ctx, conjecture.Model, words)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conjecture.Model.States, "states:", verdicts.Accept)
	// Output: 2 states: [true false]
}

// In lock step, a teacher sees the conjecture before it chooses the next example.
func ExampleDFA_Learn_lockStep() {
	c := dial()
	defer c.Close()

	config := &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI}
	stream, err := c.DFA().Learn(context.Background(), config, client.DFAOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Cancel()
	for n := range 4 {
		if err := stream.AddText(strings.Repeat("a", n), n%2 == 1); err != nil {
			log.Fatal(err)
		}
		if err := stream.Sync(); err != nil {
			log.Fatal(err)
		}
		conjecture := stream.Latest()
		fmt.Printf("revision %d has %d states\n", conjecture.Revision.Number, conjecture.Model.States)
	}
	// Output:
	// revision 1 has 1 states
	// revision 2 has 2 states
	// revision 2 has 2 states
	// revision 3 has 2 states
}
