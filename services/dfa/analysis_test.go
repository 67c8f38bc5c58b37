package dfa

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func joinBatches(batches iter.Seq2[*dfav1.Examples, error]) (*dfav1.Examples, error) {
	all := new(dfav1.Examples)
	for batch, err := range batches {
		if err != nil {
			return nil, err
		}
		for _, example := range batch.All() {
			all.List = append(all.List, example)
		}
	}
	return all, nil
}

func oneBatch(batch *dfav1.Examples) iter.Seq2[*dfav1.Examples, error] {
	return func(yield func(*dfav1.Examples, error) bool) { yield(batch, nil) }
}

func TestOrderKindsRunInStep(t *testing.T) {
	for number, name := range dfav1.OrderKind_name {
		o := must(orderFromProto(&dfav1.Order{Kind: dfav1.OrderKind(number)}))
		if got := "ORDER_KIND_" + strings.ToUpper(strings.ReplaceAll(o.Kind.String(), "-", "_")); number > 0 && got != name {
			t.Errorf("%s is read as %s", name, got)
		}
	}
}

// The default sample must serve the default learner too, which is not rpni alone.
func TestASampleTeachesItsTarget(t *testing.T) {
	service := serve(t, limits.Default())
	for seed := range 400 {
		rng := automatontest.Rand(seed)
		shape := automatontest.Shape{Kind: automaton.Kind(seed % 4 % 3), States: 1 + rng.IntN(9), Symbols: 1 + rng.IntN(3), Outputs: 3}
		if shape.Kind == automaton.Acceptor {
			shape.Missing = 0.2 * float64(rng.IntN(3))
		}
		target := &dfav1.Target{Model: modelToProto(automatontest.Random(rng, shape))}
		if seed%4 == 3 {
			target.Algorithm, target.Order = dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT, &dfav1.Order{Kind: dfav1.OrderKind(rng.IntN(5))}
		}
		examples := must(joinBatches(service.Sample(t.Context(), target)))
		config := &dfav1.Config{Machine: target.Model.Machine, Algorithm: target.Algorithm, Order: target.Order}
		learned := must(service.Infer(t.Context(), config, examples))
		if c := must(service.Compare(t.Context(), &dfav1.CompareRequest{Left: learned.Model, Right: target.Model})); !c.GetEquivalent() {
			t.Errorf("seed %d: %s is wrong on %v", seed, learned.Algorithm, c.Left)
		}
		if report := must(service.CheckSample(t.Context(), target, oneBatch(examples), client.CheckOptions{})); !report.GetCharacteristic() {
			t.Errorf("seed %d: %v", seed, report)
		}
	}
}

func TestAConjecturesGuaranteeIsItsOrdersVerdict(t *testing.T) {
	service := serve(t, limits.Default())
	examples := &dfav1.Examples{List: []*dfav1.Example{{Text: "ab", Accept: new(true)}, {Text: "b", Accept: new(false)}}}
	for kind := range dfav1.OrderKind_name {
		for _, algorithm := range []dfav1.Algorithm{dfav1.Algorithm_ALGORITHM_RPNI, dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT} {
			o := &dfav1.Order{Kind: dfav1.OrderKind(kind)}
			verdict := must(service.JudgeOrder(t.Context(), &dfav1.JudgeOrderRequest{Order: o, Algorithm: algorithm}))
			g := must(service.Infer(t.Context(), &dfav1.Config{Order: o, Algorithm: algorithm}, examples)).Guarantee
			if g.IdentifiesInTheLimit != (verdict.Identification == dfav1.Identification_IDENTIFICATION_GUARANTEED) ||
				g.PolynomialSample != verdict.GetPolynomialSample() || !strings.Contains(g.Summary, verdict.Summary) {
				t.Errorf("%v differs from %v", g, verdict)
			}
		}
	}
}

func TestLargeAnswersComeInPieces(t *testing.T) {
	service := serve(t, limits.Default())
	name := strings.Repeat("x", 5<<20)
	model := &dfav1.Model{Alphabet: []string{name}, States: 2, Accepting: []uint32{1}, Sources: []uint32{0}, Symbols: []uint32{0}, Targets: []uint32{1}}
	if got := must(service.Minimize(t.Context(), &dfav1.MinimizeRequest{Model: model})); !proto.Equal(got, modelToProto(must(modelFromProto(model)))) {
		t.Error("the model has changed")
	}
	if got := must(service.ExportRegex(t.Context(), &dfav1.ExportRegexRequest{Model: model, MaxBytes: 6 << 20})); got.Regex != "^"+name+"$" {
		t.Errorf("got %.20s", got.Regex)
	}
}

func TestPresentStopsAtItsLimitOrWhenLeft(t *testing.T) {
	service := serve(t, limits.Default())
	request := &dfav1.PresentRequest{Model: modelToProto(automatontest.Parse("[0a1 1b0; F=0]")), Limit: 20_000}
	if examples := must(joinBatches(service.Present(t.Context(), request))); examples.Len() != 20_000 || strings.Join(examples.List[1<<14-1].Word(), "") != strings.Repeat("a", 14) {
		t.Errorf("got %d examples", examples.Len())
	}
	request.Limit = 0
	for _, err := range service.Present(t.Context(), request) {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
}

func TestAnalysisRefusals(t *testing.T) {
	service, ctx := serve(t, limits.Default()), t.Context()
	model, mealy := modelToProto(automatontest.Parse("[0a0; F=0]")), modelToProto(automatontest.Parse("[0a0/x]"))
	failure := func(_ any, err error) error { return err }
	for _, c := range []struct {
		err  error
		code codes.Code
		want string
	}{
		{failure(service.Compare(ctx, &dfav1.CompareRequest{Left: model})), codes.InvalidArgument, "second model: it has no states"},
		{failure(service.Compare(ctx, &dfav1.CompareRequest{Left: model, Right: mealy})), codes.InvalidArgument, "an acceptor with a Mealy machine"},
		{failure(service.JudgeOrder(ctx, &dfav1.JudgeOrderRequest{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM})), codes.InvalidArgument, "must be rpni"},
		{failure(service.JudgeOrder(ctx, &dfav1.JudgeOrderRequest{Order: &dfav1.Order{Kind: 99}})), codes.InvalidArgument, "unknown kind"},
		{failure(joinBatches(service.Sample(ctx, nil))), codes.InvalidArgument, "no states"},
		{failure(joinBatches(service.Present(ctx, &dfav1.PresentRequest{Model: model, Seed: 1}))), codes.InvalidArgument, "random presentation"},
		{failure(service.CheckSample(ctx, nil, oneBatch(nil), client.CheckOptions{})), codes.InvalidArgument, "no states"},
	} {
		if status.Code(c.err) != c.code || !strings.Contains(fmt.Sprint(c.err), c.want) {
			t.Errorf("got %v, want %s with %q", c.err, c.code, c.want)
		}
	}
}
