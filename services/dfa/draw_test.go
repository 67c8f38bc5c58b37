package dfa

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// The first release wrote each of these models as JSON and in its two forms of DOT.
func TestOpensModelsOfVersion1(t *testing.T) {
	service := serve(t, limits.Default())
	for _, name := range []string{"acceptor", "counts", "moore", "mealy"} {
		path := filepath.Join("testdata", "model-version-1", name)
		want := parseModel(t, string(must(os.ReadFile(path+".json"))))
		if got := modelToProto(must(modelFromProto(want))); !proto.Equal(got, want) {
			t.Errorf("%s.json opens as %v", name, got)
		}
		for _, ext := range []string{".dot", ".plain.dot"} {
			got, err := service.ReadDot(t.Context(), &dfav1.ReadDotRequest{Dot: must(os.ReadFile(path + ext))})
			if err != nil || !proto.Equal(got, want) {
				t.Errorf("%s%s opens as %v, %v", name, ext, got, err)
			}
		}
	}
}
