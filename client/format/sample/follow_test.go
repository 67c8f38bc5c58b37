package sample

import (
	"strings"
	"testing"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func TestAFollowedStreamKeepsTheWordsBeforeAFault(t *testing.T) {
	for machine, text := range map[dfav1.Machine]string{
		dfav1.Machine_MACHINE_ACCEPTOR: "+ a\n- a b\n+ a b \xff\n+ b\n",
		dfav1.Machine_MACHINE_MEALY:    "+ a/x\n+ a/x b/y\n+ a/x b/y \xff/z\n+ b/x\n",
	} {
		var words []string
		err := Read("pipe", strings.NewReader(text), Options{Format: Signs, Machine: machine, Follow: true}, func(batch *dfav1.Examples) error {
			if err := batch.Check(); err != nil {
				t.Fatal(err)
			}
			for _, example := range batch.All() {
				words = append(words, strings.Join(example.Word(), ""))
			}
			return nil
		})
		if got := strings.Join(words, " "); got != "a ab" || err == nil || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%v: got %q and %v", machine, got, err)
		}
	}
}
