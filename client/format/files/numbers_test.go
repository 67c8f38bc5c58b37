package files

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func FuzzParseMessageAgreesWithProtojson(f *testing.F) {
	for _, list := range []string{"", "0", "1, 20,\n300", "4294967295", "4294967296", "01", "1,", "1 2", "-1", "1e2", `"7"`, `"]"`, "[1]", "null"} {
		f.Add(`{"alphabet": ["\"sources\":[1]", "{"], "sources": [` + list + `], "targets": [5]}`)
		f.Add(`{"sources": [` + list + `], "sources": [2]}`)
		f.Add(`{"profile": {"sources": [` + list + `]}}`)
		f.Add(`{"alphabet": ["sources", [` + list + `]]}`)
		f.Add(`{"sources": [` + list)
		f.Add(`{"sources": [` + list + `], "states": x}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, want := new(dfav1.Model), new(dfav1.Model)
		err := ParseMessage("f", []byte(text), got)
		wantErr := protojson.Unmarshal([]byte(text), want)
		if (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}

func TestAnErrorAfterAListKeepsItsPlace(t *testing.T) {
	err := ParseMessage("f", []byte("{\"sources\": [1,\n2], \"sates\": 3}"), new(dfav1.Model))
	if err == nil || !strings.Contains(err.Error(), "line 2:5") {
		t.Errorf("got %v", err)
	}
}
