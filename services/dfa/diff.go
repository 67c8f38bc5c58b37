package dfa

import (
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/diff"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/svg"
)

func (*service) Diff(request *dfav1.DiffRequest, wire dfav1.DfaService_DiffServer) error {
	ctx := wire.Context()
	left, right, err := holdModels(ctx, request.Left, request.Right, bytesToApply)
	if err != nil {
		return err
	}
	result, err := diff.Compare(ctx, left, right, stateLimit(request.MaxStates))
	if err != nil {
		return err
	}
	if err := budget.Hold(ctx, diffBytes(result)); err != nil {
		return err
	}
	response := &dfav1.DiffResponse{Diff: diffToProto(result)}
	if request.SendSvg {
		response.Svg, err = svg.Write(draw.Comparison(result, request.Left.Machine))
		if err != nil {
			return err
		}
	}
	return stream.SendInPieces(wire, response, func(piece *commonv1.Piece) proto.Message { return &dfav1.DiffResponse{Piece: piece} })
}

// diffBytes is what the message of a result takes.
func diffBytes(r *diff.Result) int64 {
	const bytesPerChange, bytesPerSymbol = 900, 56 // a symbol has a name, and an output on each side
	bytes := bytesToApply * len(r.States)
	for _, c := range r.Changes {
		bytes += bytesPerChange + bytesPerSymbol*len(c.Word)
	}
	return int64(bytes)
}

var changeKinds = [...]dfav1.ChangeKind{
	diff.Added:   dfav1.ChangeKind_CHANGE_KIND_ADDED,
	diff.Removed: dfav1.ChangeKind_CHANGE_KIND_REMOVED,
	diff.Changed: dfav1.ChangeKind_CHANGE_KIND_CHANGED,
	diff.Label:   dfav1.ChangeKind_CHANGE_KIND_STATE,
	diff.Initial: dfav1.ChangeKind_CHANGE_KIND_INITIAL,
}

func diffToProto(r *diff.Result) *dfav1.Diff {
	d := &dfav1.Diff{Equivalent: new(len(r.Changes) == 0)}
	for _, pair := range r.States {
		d.States = append(d.States, &dfav1.StateMatch{Left: stateToProto(pair.Left), Right: stateToProto(pair.Right)})
	}
	lone := map[automaton.Symbol]*dfav1.SymbolChange{}
	for i, name := range r.Left.Alphabet {
		symbol := &dfav1.SymbolChange{Symbol: name}
		switch {
		case !r.InRight[i]:
			d.RemovedSymbols = append(d.RemovedSymbols, symbol)
		case !r.InLeft[i]:
			d.AddedSymbols = append(d.AddedSymbols, symbol)
		default:
			continue
		}
		lone[automaton.Symbol(i)] = symbol
	}
	for _, c := range r.Changes {
		word := automaton.Names(r.Left.Alphabet, c.Word)
		change := &dfav1.Change{
			Kind:        changeKinds[c.Kind],
			Left:        changeSide(r.Left, c.States.Left, c.Symbol, word),
			Right:       changeSide(r.Right, c.States.Right, c.Symbol, word),
			FewExamples: c.FewExamples,
		}
		if c.Symbol != automaton.None {
			change.Symbol = &r.Left.Alphabet[c.Symbol]
		}
		if r.HasCounts() {
			change.PValue = &c.PValue
		}
		if symbol := lone[c.Symbol]; symbol != nil {
			symbol.Transitions = append(symbol.Transitions, change)
		} else {
			d.Changes = append(d.Changes, change)
		}
	}
	return d
}

// changeSide describes a state, or its transition on a symbol. Both may be None.
func changeSide(a *automaton.Automaton, q automaton.State, symbol automaton.Symbol, word []string) *dfav1.ChangeSide {
	side := &dfav1.ChangeSide{State: stateToProto(q), Word: labelWord(a, word)}
	if q == automaton.None {
		return side
	}
	output, edge := a.Labels[q], int32(automaton.None)
	if symbol != automaton.None {
		output = automaton.None
		edge = a.Find(q, symbol)
	}
	if edge != automaton.None {
		side.Target = stateToProto(a.Edges[edge].To)
		if a.Kind == automaton.Mealy {
			output = a.Edges[edge].Output
		}
	}
	if a.Kind != automaton.Acceptor && output != automaton.None {
		side.Output = &a.Outputs[output]
	}
	if a.StopCounts == nil {
		return side
	}
	side.Visits = new(diff.Visits(a, q))
	switch {
	case symbol == automaton.None:
		side.Count = &a.StopCounts[q]
	case edge == automaton.None:
		side.Count = new(uint64(0))
	default:
		side.Count = &a.EdgeCounts[edge]
	}
	return side
}

func stateToProto(q automaton.State) *uint32 {
	if q == automaton.None {
		return nil
	}
	return new(uint32(q))
}
