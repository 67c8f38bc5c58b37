package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// cycle accepts the words of a's whose length is a multiple of n.
func cycle(n uint32) *dfav1.Model {
	m := &dfav1.Model{Alphabet: []string{"a"}, States: n, Accepting: []uint32{0}}
	for q := range n {
		m.Sources, m.Symbols, m.Targets = append(m.Sources, q), append(m.Symbols, 0), append(m.Targets, (q+1)%n)
	}
	return m
}

func ExampleDFA_JudgeOrder() {
	c := dial()
	defer c.Close()

	verdict, err := c.DFA().JudgeOrder(context.Background(), &dfav1.JudgeOrderRequest{
		Algorithm: dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT,
		Order:     &dfav1.Order{Kind: dfav1.OrderKind_ORDER_KIND_LEX},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.GetInClass(), verdict.Identification)
	// Output: true IDENTIFICATION_REFUTED
}

func ExampleDFA_Sample() {
	c := dial()
	defer c.Close()

	for batch, err := range c.DFA().Sample(context.Background(), &dfav1.Target{Model: cycle(2)}) {
		if err != nil {
			log.Fatal(err)
		}
		for _, example := range batch.All() {
			fmt.Println(example.Word(), example.GetAccept())
		}
	}
	// Output:
	// [] true
	// [a] false
	// [a a] true
}

// The first four words of a presentation tell a cycle of two states, but not one of four.
func ExampleDFA_CheckSample() {
	ctx := context.Background()
	c := dial()
	defer c.Close()

	for _, model := range []*dfav1.Model{cycle(2), cycle(4)} {
		sample := c.DFA().Present(ctx, &dfav1.PresentRequest{Model: model, Limit: 4})
		report, err := c.DFA().CheckSample(ctx, &dfav1.Target{Model: model}, sample, client.CheckOptions{MaxGaps: 1})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(report.GetCharacteristic())
		for _, gap := range report.Gaps {
			fmt.Println(gap.Lack, gap.Word.Word())
		}
	}
	// Output:
	// true
	// false
	// LACK_UNLABELLED [a a a a]
}

func ExampleDFA_Compare() {
	c := dial()
	defer c.Close()

	comparison, err := c.DFA().Compare(context.Background(), &dfav1.CompareRequest{Left: cycle(3), Right: cycle(6)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(comparison.GetEquivalent(), comparison.Left.Word(), comparison.Left.GetAccept(), comparison.Right.GetAccept())
	// Output: false [a a a] true false
}

func ExampleDFA_Minimize() {
	c := dial()
	defer c.Close()

	model := cycle(6)
	model.Accepting = []uint32{0, 3}
	minimal, err := c.DFA().Minimize(context.Background(), &dfav1.MinimizeRequest{Model: model})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(minimal.States, "states")
	// Output: 3 states
}

func ExampleDFA_ExportRegex() {
	c := dial()
	defer c.Close()

	response, err := c.DFA().ExportRegex(context.Background(), &dfav1.ExportRegexRequest{Model: cycle(3)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Regex)
	// Output: ^(aaa)*$
}
