// Abbadingo writes a random problem by the recipe of the Abbadingo One
// competition (Lang, Pearlmutter and Price), and prints its target's size.
//
//	go run ./bench/abbadingo STATES STRINGS SEED PREFIX [NOISE]
//
// PREFIX.train gets STRINGS labelled binary words, of which the share NOISE has
// the wrong label, and PREFIX.test gets 1,800 others.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"log"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"strings"
)

const testWords = 1800

// dfa is a complete automaton over two symbols, which starts in state 0.
type dfa struct {
	next   [][2]int
	accept []int // 1 or 0
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 5 || len(os.Args) > 6 {
		log.Fatal("usage: abbadingo STATES STRINGS SEED PREFIX [NOISE]")
	}
	var states, words int
	var seed uint64
	var noise float64
	numbers := strings.Join(os.Args[1:4], " ") + " " + append(os.Args, "0")[5]
	if _, err := fmt.Sscan(numbers, &states, &words, &seed, &noise); err != nil || states < 4 {
		log.Fatal("STATES, at least 4, STRINGS and SEED are whole numbers, and NOISE is a share")
	}
	depth := int(math.Round(2*math.Log2(float64(states)))) - 2
	longest := depth + 5
	if available := 2<<longest - 1 - testWords; words > available {
		log.Fatalf("a problem of %d states has at most %d strings", states, available)
	}

	random := rand.New(rand.NewPCG(seed, uint64(states)))
	target := drawTarget(random, states*5/4, depth)
	codes := drawWords(random, words+testWords, longest)
	prefix := os.Args[4]
	err := cmp.Or(
		target.write(prefix+".test", codes[:testWords], random, 0),
		target.write(prefix+".train", codes[testWords:], random, noise),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(target.next), "states")
}

// drawTarget draws automata until one has the given depth when it is minimal.
func drawTarget(random *rand.Rand, states, depth int) dfa {
	for {
		var a dfa
		for range states {
			a.next = append(a.next, [2]int{random.IntN(states), random.IntN(states)})
			a.accept = append(a.accept, random.IntN(2))
		}
		if minimal, d := a.minimal(); d == depth {
			return minimal
		}
	}
}

// classes numbers the states so that those with one language share a number (Moore's algorithm).
func (a dfa) classes() []int {
	class := a.accept
	for count := 0; ; {
		numbers := map[[3]int]int{}
		finer := make([]int, len(class))
		for q, next := range a.next {
			key := [3]int{class[q], class[next[0]], class[next[1]]}
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			finer[q] = numbers[key]
		}
		if len(numbers) == count {
			return class
		}
		class = finer
		count = len(numbers)
	}
}

// minimal visits one state of each class, breadth first.
func (a dfa) minimal() (minimal dfa, depth int) {
	class := a.classes()
	numbers := map[int]int{class[0]: 0}
	queue := []int{0}
	depths := []int{0}
	for i := 0; i < len(queue); i++ {
		var row [2]int
		for symbol, to := range a.next[queue[i]] {
			if _, known := numbers[class[to]]; !known {
				numbers[class[to]] = len(queue)
				queue = append(queue, to)
				depths = append(depths, depths[i]+1)
			}
			row[symbol] = numbers[class[to]]
		}
		minimal.next = append(minimal.next, row)
		minimal.accept = append(minimal.accept, a.accept[queue[i]])
	}
	return minimal, depths[len(depths)-1]
}

// drawWords returns distinct words, each as a number whose bits after the first are its symbols.
func drawWords(random *rand.Rand, n, longest int) (codes []uint) {
	seen := make(map[uint]bool, n)
	for len(codes) < n {
		code := 1 + random.UintN(2<<longest-1)
		if !seen[code] {
			seen[code] = true
			codes = append(codes, code)
		}
	}
	return codes
}

func (a dfa) write(path string, codes []uint, random *rand.Rand, noise float64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, len(codes), 2)
	for _, code := range codes {
		length := bits.Len(code) - 1
		state := 0
		var symbols []byte
		for i := length - 1; i >= 0; i-- {
			symbol := code >> i & 1
			state = a.next[state][symbol]
			symbols = append(symbols, ' ', '0'+byte(symbol))
		}
		label := a.accept[state]
		if random.Float64() < noise {
			label = 1 - label
		}
		fmt.Fprintf(w, "%d %d%s\n", label, length, symbols)
	}
	return cmp.Or(w.Flush(), file.Close())
}
