package dfa

import (
	"context"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/dot"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/svg"
)

func (s *service) Draw(request *dfav1.DrawRequest, wire dfav1.DfaService_DrawServer) error {
	text, err := s.draw(wire.Context(), request)
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.DrawResponse{Text: text},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.DrawResponse{Piece: piece} })
}

// draw keeps the client's numbering of the states.
func (s *service) draw(ctx context.Context, request *dfav1.DrawRequest) (string, error) {
	m := request.Model
	machine, err := holdModel(ctx, m, bytesToApply)
	if err != nil {
		return "", err
	}
	minCount, err := minCountOf(request)
	if err != nil {
		return "", err
	}
	// Of a state's transitions on one symbol, AALpy would keep only the last.
	if request.Format == dfav1.DrawingFormat_DRAWING_FORMAT_DOT && !machine.Deterministic() {
		machine, err = machine.Minimal(ctx, automaton.DefaultStateLimit)
		if err != nil {
			return "", fault.Limitf("the model is non-deterministic, and too large as the DFA that AALpy needs: write .gv or .json")
		}
		m = modelToProto(machine)
	}
	if err := budget.Hold(ctx, drawingBytes(m)); err != nil {
		return "", err
	}
	switch request.Format {
	case dfav1.DrawingFormat_DRAWING_FORMAT_UNSPECIFIED, dfav1.DrawingFormat_DRAWING_FORMAT_SVG:
		return svg.Write(draw.Picture(m, minCount))
	case dfav1.DrawingFormat_DRAWING_FORMAT_GV:
		return dot.WriteJoined(m), nil
	case dfav1.DrawingFormat_DRAWING_FORMAT_DOT:
		return dot.WriteExchange(m)
	}
	return "", fault.Invalidf("unknown format %d", request.Format)
}

// drawingBytes is what any drawing of a valid model takes. It spells a name wherever that is used.
func drawingBytes(m *dfav1.Model) int64 {
	const bytesPerPart, bytesPerCharacter = 350, 12 // a character may be escaped, and text is copied
	characters := 0
	for _, symbol := range m.Symbols {
		characters += len(m.Alphabet[symbol])
	}
	for _, output := range m.Outputs {
		if output != automaton.None {
			characters += len(m.OutputAlphabet[output])
		}
	}
	return int64(bytesPerPart*(int(m.States)+len(m.Sources)) + bytesPerCharacter*characters)
}

// minCountOf turns the request's two bounds into one.
func minCountOf(request *dfav1.DrawRequest) (uint64, error) {
	switch share := request.MinShare; {
	case request.MinCount == 0 && share == 0:
		return 0, nil
	case share < 0 || share > 1 || math.IsNaN(share):
		return 0, fault.Invalidf("--min-share must be from 0 to 1, not %g", share)
	case len(request.Model.StopCounts) == 0:
		return 0, fault.Invalidf("the model has no counts for --min-count or --min-share: only one learned from positives alone has them")
	case request.Format > dfav1.DrawingFormat_DRAWING_FORMAT_SVG:
		return 0, fault.Invalidf("--min-count and --min-share are for SVG pictures, since DOT holds the whole model")
	}
	words := 0.0
	for _, stops := range request.Model.StopCounts {
		words += float64(stops)
	}
	const roundingError = 1e-9
	return max(request.MinCount, uint64(math.Ceil(request.MinShare*words*(1-roundingError)))), nil
}

func (*service) ReadDot(request *dfav1.ReadDotRequest, wire dfav1.DfaService_ReadDotServer) error {
	if _, err := kindFromProto(request.Machine); err != nil {
		return err
	}
	model, err := dot.Parse(wire.Context(), request.Dot, dot.Options{Initial: request.Initial, Machine: request.Machine})
	if _, isLimit := errors.AsType[*fault.Error](err); err != nil && !isLimit {
		err = fault.New(fault.Invalid, "INVALID_MODEL", "%w", err)
	}
	if err != nil {
		return err
	}
	if _, err := holdModel(wire.Context(), model, bytesToApply); err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.ReadDotResponse{Model: model},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.ReadDotResponse{Piece: piece} })
}
