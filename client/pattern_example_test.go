package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func ExamplePatterns_Learn() {
	c := dial()
	defer c.Close()
	patterns := c.Patterns()

	stream, err := patterns.Learn(context.Background(), nil, client.PatternOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Cancel()
	for _, line := range []string{"job 17 took 250 ms", "queue is empty", "job 4 took 31 ms", "job 852 took 9 ms"} {
		if err := stream.Add(line); err != nil {
			log.Fatal(err)
		}
	}
	conjecture, err := stream.Close()
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range conjecture.Model.Patterns {
		fmt.Println(conjecture.Counts.Lines[p.Id], p.Text)
	}
	// Output:
	// 3 job <+> took <+> ms
	// 1 queue is empty
}

// At the pace EVERY_MESSAGE, each line is answered in turn.
func ExamplePatterns_Learn_changes() {
	c := dial()
	defer c.Close()
	patterns := c.Patterns()

	stream, err := patterns.Learn(context.Background(), &patternv1.Config{MaxPatterns: 1}, client.PatternOptions{
		Pace: commonv1.Pace_PACE_EVERY_MESSAGE,
		OnConjecture: func(c client.PatternConjecture) {
			for _, added := range c.Changes.Added {
				fmt.Printf("%s replaces %d\n", added.Pattern.Text, len(added.Replaces))
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Cancel()
	for _, line := range []string{"img_01.jpg", "img_02.jpg", "img_03.jpg", "img_7.jpg"} {
		if err := stream.Add(line); err != nil {
			log.Fatal(err)
		}
	}
	if _, err := stream.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// img_01.jpg replaces 0
	// img_0<+>.jpg replaces 1
	// img_<+>.jpg replaces 1
}

func ExamplePatterns_Match() {
	c := dial()
	defer c.Close()
	patterns := c.Patterns()

	model := client.NewPatternModel("user <+> logged <+>", "user root logged <+>")
	matches, err := patterns.Match(context.Background(), model, "user ada logged in", "user root logged out", "reboot")
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range matches {
		fmt.Printf("%q %q\n", m.Pattern.GetText(), m.Values)
	}
	// Output:
	// "user <+> logged <+>" ["ada" "in"]
	// "user root logged <+>" ["out"]
	// "" []
}

func ExamplePatterns_Compare() {
	c := dial()
	defer c.Close()
	patterns := c.Patterns()

	answer, err := patterns.Compare(context.Background(), client.NewPatternModel("a<+>b"), client.NewPatternModel("a<*>b"), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %q\n", answer.LeftInRight.Included, answer.RightInLeft.Included, answer.RightInLeft.Witness)
	// Output: true false "ab"
}
