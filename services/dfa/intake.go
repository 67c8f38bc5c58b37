package dfa

import (
	"fmt"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// intake puts batches into a sample, and refuses the examples that do not fit.
type intake struct {
	config  learn.Config
	limits  limits.Limits
	store   *sample.Store
	speller speller
	outputs []automaton.Label // scratch
}

func newIntake(config learn.Config, limits limits.Limits) *intake {
	store := sample.New(config.Kind, config.Noise > 0)
	return &intake{config: config, limits: limits, store: store, speller: speller{symbol: store.Symbol}}
}

// add takes a well-formed batch whose first example has a position.
func (in *intake) add(first uint64, batch *dfav1.Examples) (refusals []*commonv1.Refusal, err error) {
	refuse := func(i int, refusal *commonv1.Refusal) {
		if refusal != nil {
			refusal.Position = first + uint64(i)
			refusals = append(refusals, refusal)
		}
	}
	packed := batch.GetPacked()
	if in.config.Kind == automaton.Acceptor && len(packed.GetSymbolBytes()) > 0 && len(packed.Accept) > 0 {
		table, symbols := in.speller.table(packed), packed.SymbolBytes
		for i, length := range packed.Lengths {
			refusal := in.checkLabelled(int(length), packed.Accept[i])
			if refusal == nil {
				refusal = in.explain(in.store.AddPacked(symbols[:length], table, labelOf(packed.Accept[i]), first+uint64(i)))
			}
			refuse(i, refusal)
			symbols = symbols[length:]
		}
		return refusals, in.checkAlphabet()
	}

	labels := labelReader{batch: batch, label: in.store.Output}
	for i, word := range in.speller.words(batch) {
		if err := in.checkAlphabet(); err != nil {
			return nil, err
		}
		if in.config.Kind == automaton.Acceptor {
			refuse(i, in.addLabelled(word, labels.accept(i), first+uint64(i)))
		} else {
			in.outputs = labels.outputs(in.outputs[:0], i)
			refuse(i, in.addRun(word, in.outputs, first+uint64(i)))
		}
	}
	return refusals, in.checkAlphabet()
}

func (in *intake) addLabelled(word []automaton.Symbol, accept *bool, position uint64) *commonv1.Refusal {
	if accept == nil {
		return invalid("the example has no label: set accept, or configure a machine with outputs")
	}
	if refusal := in.checkLabelled(len(word), *accept); refusal != nil {
		return refusal
	}
	return in.explain(in.store.Add(word, labelOf(*accept), position))
}

func (in *intake) addRun(word []automaton.Symbol, outputs []automaton.Label, position uint64) *commonv1.Refusal {
	most := len(word)
	if in.config.Kind == automaton.Moore {
		most++
	}
	switch {
	case len(word) > in.limits.WordLength:
		return in.tooLong(len(word))
	case len(outputs) > most:
		return invalid("the word has %d symbols, too few for its %d outputs", len(word), len(outputs))
	case len(outputs) == 0 && most > 0:
		return invalid("the example has no output, which %s needs", in.config.Kind.Phrase())
	}
	return in.explain(in.store.AddTrace(word, outputs, position))
}

func (in *intake) checkLabelled(length int, accept bool) *commonv1.Refusal {
	if length > in.limits.WordLength {
		return in.tooLong(length)
	}
	if !accept && in.config.PositivesOnly() {
		return invalid("%s learns from positive examples only", in.config.Algorithm)
	}
	return nil
}

func (in *intake) checkAlphabet() error {
	if max(in.store.Symbols(), in.store.Outputs()) > in.limits.Alphabet {
		return fault.Limitf("the stream has more than %d distinct symbols or outputs (--max-alphabet)", in.limits.Alphabet)
	}
	return nil
}

func (in *intake) tooLong(length int) *commonv1.Refusal {
	return &commonv1.Refusal{
		Reason:  fault.LimitExceeded,
		Message: fmt.Sprintf("the word has %d symbols, more than the limit of %d (--max-word-length)", length, in.limits.WordLength),
	}
}

func (in *intake) explain(c *sample.Contradiction) *commonv1.Refusal {
	if c == nil {
		return nil
	}
	message := "the same word is both accepted and rejected"
	if in.config.Kind != automaton.Acceptor {
		message = fmt.Sprintf("after the same %d symbols, the earlier example has another output, %q", c.Length, c.Label)
	}
	return &commonv1.Refusal{Reason: "CONTRADICTION", Message: message, OtherPosition: c.Position}
}

func invalid(format string, args ...any) *commonv1.Refusal {
	return &commonv1.Refusal{Reason: fault.InvalidArgument, Message: fmt.Sprintf(format, args...)}
}

func labelOf(accept bool) automaton.Label {
	if accept {
		return automaton.Accept
	}
	return automaton.Reject
}

// labelReader reads the labels of a batch in either form, each example's in turn.
type labelReader struct {
	batch *dfav1.Examples
	label func(output string) automaton.Label
	table []automaton.Label // by a packed batch's output number
	next  int               // in a packed batch's outputs
}

// accept returns an example's label, or nil.
func (r *labelReader) accept(i int) *bool {
	if list := r.batch.GetList(); len(list) > 0 {
		return list[i].Accept
	}
	if accept := r.batch.Packed.Accept; len(accept) > 0 {
		return &accept[i]
	}
	return nil
}

// outputs appends an example's outputs, as labels.
func (r *labelReader) outputs(outputs []automaton.Label, i int) []automaton.Label {
	if list := r.batch.GetList(); len(list) > 0 {
		for _, name := range list[i].GetOutputs() {
			outputs = append(outputs, r.label(name))
		}
		return outputs
	}
	packed := r.batch.Packed
	for _, name := range packed.OutputAlphabet[len(r.table):] {
		r.table = append(r.table, r.label(name))
	}
	if len(packed.OutputLengths) > 0 {
		for end := r.next + int(packed.OutputLengths[i]); r.next < end; r.next++ {
			outputs = append(outputs, r.table[packed.Outputs[r.next]])
		}
	}
	return outputs
}
