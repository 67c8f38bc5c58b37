package dfa

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A slow system's greeting never arrives together with an answer.
func TestAGreetingOfASlowSystemIsRefused(t *testing.T) { synctest.Test(t, greetSlowly) }

func greetSlowly(t *testing.T) {
	for _, greeting := range []string{"", "220 hello\n"} {
		near, far := net.Pipe()
		lines := make(chan string, 8)
		go func() {
			defer close(lines)
			for in := bufio.NewScanner(far); in.Scan(); {
				lines <- in.Text()
			}
		}()
		go func() {
			if greeting != "" {
				_, _ = fmt.Fprint(far, greeting)
			}
			for line := range lines {
				time.Sleep(time.Second)
				_, _ = fmt.Fprintln(far, "got", line)
			}
		}()
		s := lineProtocol{reset: "RESET", timeout: time.Minute}.system(t.Context(), near, near, func() {}, near.Close)
		_, err := s.Reset(t.Context())
		output, next := s.Step(t.Context(), "a")
		if greeting == "" {
			if err != nil || next != nil || output != "got a" {
				t.Errorf("without a greeting: %v, then %q, %v", err, output, next)
			}
		} else if next == nil || !strings.Contains(next.Error(), "greeting") {
			t.Errorf("with a greeting: %v", next)
		}
		_ = near.Close()
	}
}
