package dfa

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/dot"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/svg"
)

func (*service) Draw(request *dfav1.DrawRequest, wire dfav1.DfaService_DrawServer) error {
	// The drawing keeps the client's numbering, so the canonical form is only a check.
	_, err := modelFromProto(request.Model)
	if err != nil {
		return err
	}
	var text strings.Builder
	switch request.Format {
	case dfav1.DrawingFormat_DRAWING_FORMAT_UNSPECIFIED, dfav1.DrawingFormat_DRAWING_FORMAT_SVG:
		err = svg.Write(&text, request.Model)
	case dfav1.DrawingFormat_DRAWING_FORMAT_DOT:
		err = dot.WritePlain(&text, request.Model)
	case dfav1.DrawingFormat_DRAWING_FORMAT_GV:
		err = dot.Write(&text, request.Model)
	default:
		err = fault.Invalidf("unknown format %d", request.Format)
	}
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.DrawResponse{Text: text.String()},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.DrawResponse{Piece: piece} })
}

func (*service) ReadDot(request *dfav1.ReadDotRequest, wire dfav1.DfaService_ReadDotServer) error {
	model, err := dot.Parse(request.Dot)
	if err != nil {
		return fault.New(fault.Invalid, "INVALID_MODEL", "%w", err)
	}
	return stream.SendInPieces(wire, &dfav1.ReadDotResponse{Model: model},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.ReadDotResponse{Piece: piece} })
}
