package dfa

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

func TestASystemAnswersOverTCPUntilItHangsUp(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != "quit"; {
			fmt.Fprintf(conn, "got %s\r\n", lines.Text())
		}
	}()
	system, err := lineProtocol{reset: "AGAIN", timeout: time.Minute}.connect(t.Context(), listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	if output, err := system.Reset(t.Context()); output != "got AGAIN" || err != nil {
		t.Errorf("a reset gave %q, %v", output, err)
	}
	if _, err := system.Step(t.Context(), "quit"); err == nil || !strings.Contains(err.Error(), "closed the connection") {
		t.Errorf("hanging up gave %v", err)
	}
}
