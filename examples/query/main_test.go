package main

import (
	"strings"
	"testing"
)

func TestTheServerFollowsAStreamsLifeCycle(t *testing.T) {
	var out strings.Builder
	if err := adapt(strings.NewReader("RESET\nHEADERS\nDATA+END\nDATA\nRESET\nDATA\nHEADERS\n"), &out); err != nil {
		t.Fatal(err)
	}
	if want := "-\n-\n-\nRST_STREAM STREAM_CLOSED\n-\nGOAWAY PROTOCOL_ERROR\nclosed\n"; out.String() != want {
		t.Errorf("the adapter wrote %q, not %q", out.String(), want)
	}
}
