// Conjecture learns automata and patterns from examples. It is a client of the
// two services, which it runs in process unless it is given a server.
package main

import "github.com/conjecture-lab/conjecture/internal/cli"

func main() {
	cli.Main()
}
