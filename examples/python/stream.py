"""Stream examples to both services, and print what they learn."""

import argparse
import itertools
import sys
from collections.abc import Iterator

import grpc

from conjecture.dfa.v1 import service_pb2 as dfa
from conjecture.dfa.v1.examples_pb2 import Example, Examples
from conjecture.dfa.v1.model_pb2 import Model
from conjecture.dfa.v1.service_pb2_grpc import DfaServiceStub
from conjecture.pattern.v1 import examples_pb2 as lines
from conjecture.pattern.v1 import service_pb2 as pattern
from conjecture.pattern.v1.service_pb2_grpc import PatternServiceStub
from wire import whole

BATCH = 1000


def sessions(pages: int) -> Iterator[Example]:
    """Label the sessions of a site at which each page can be seen only after a login."""
    for word, accept in (("", False), ("login", False), ("login logout", True), ("login logout logout", False)):
        yield Example(symbols=word.split(), accept=accept)
    for word in ("logout", "login login logout", "login logout login logout", "logout login logout"):
        yield Example(symbols=word.split(), accept=False)
    for number in range(pages):
        page = f"GET /catalogue/laboratory-supplies/item/{number}"
        yield Example(symbols=["login", page, "logout"], accept=True)
        yield Example(symbols=["login", page], accept=False)
        yield Example(symbols=[page, "login", "logout"], accept=False)


def learn_automaton(service: DfaServiceStub, examples: Iterator[Example]) -> Model:
    """Send the examples in batches. The end of the requests asks for the final conjecture."""
    requests = (dfa.LearnRequest(examples=Examples(list=batch)) for batch in itertools.batched(examples, BATCH))
    model = Model()
    for response in whole(service.Learn(requests), dfa.LearnResponse.FromString):
        for refusal in response.refusals:
            sys.exit(f"example {refusal.position}: {refusal.message}")
        if response.HasField("conjecture"):
            model = response.conjecture.model
    return model


def learn_patterns(service: PatternServiceStub, log: list[str]) -> dict[str, int]:
    """Return each pattern with its number of lines. The stream sends only what changes."""
    requests = (pattern.LearnRequest(examples=lines.Examples(lines=batch)) for batch in itertools.batched(log, BATCH))
    texts: dict[str, str] = {}
    counts: dict[str, int] = {}
    for response in whole(service.Learn(requests), pattern.LearnResponse.FromString):
        changes = response.conjecture.changes
        for removed in changes.removed:
            del texts[removed]
        texts.update((addition.pattern.id, addition.pattern.text) for addition in changes.added)
        counts.update(response.counts.lines)
    return {text: counts[key] for key, text in texts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dfa", default="localhost:7350", help="the DFA service's address")
    parser.add_argument("--pattern", default="localhost:7350", help="the pattern service's address")
    parser.add_argument("--pages", type=int, default=5, help="100000 makes a model of more than 4 MiB")
    args = parser.parse_args()

    with grpc.insecure_channel(args.dfa) as channel:
        service = DfaServiceStub(channel)
        model = learn_automaton(service, sessions(args.pages))
        print(f"automaton: {model.states} states, {len(model.alphabet)} symbols, {model.ByteSize()} bytes")
        words = Examples(list=[Example(symbols=["login", "logout"]), Example(symbols=["logout"])])
        verdicts = service.Classify(dfa.ClassifyRequest(model=model, words=words)).verdicts
        print("verdicts:", *("accept" if accept else "reject" for accept in verdicts.accept))

    log = [line for n in range(2500) for line in (f"job {n} started", f"job {n} finished in {n * 7 % 900} ms")]
    with grpc.insecure_channel(args.pattern) as channel:
        for text, count in sorted(learn_patterns(PatternServiceStub(channel), log).items()):
            print(f"pattern: {count} {text}")


if __name__ == "__main__":
    main()
