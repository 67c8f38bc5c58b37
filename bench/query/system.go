package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/conjecture-lab/conjecture/bench/machine"
)

// system plays a machine.
type system struct {
	machine machine.Table
	rng     *rand.Rand
	state   uint32
}

func (s *system) Reset(context.Context) (string, error) {
	time.Sleep(*delay)
	s.state = 0
	return "", nil
}

func (s *system) Step(_ context.Context, input string) (string, error) {
	time.Sleep(*delay)
	next, output, known := s.machine.Step(s.state, input)
	if !known {
		return "", fmt.Errorf("the machine has no transition from state %d", s.state)
	}
	s.state = next
	if s.rng.Float64() < *noise {
		return "TIMEOUT", nil
	}
	return output, nil
}
