"""Teach in lock step: answer each conjecture with a counterexample until it is right.

The target is the binary numerals of the multiples of a number.
"""

import argparse
import queue
from collections import deque

import grpc

from conjecture.common.v1.stream_pb2 import PACE_EVERY_MESSAGE, StreamOptions
from conjecture.dfa.v1.config_pb2 import ALGORITHM_RPNI, Config
from conjecture.dfa.v1.examples_pb2 import Example, Examples
from conjecture.dfa.v1.model_pb2 import Model
from conjecture.dfa.v1.service_pb2 import LearnRequest, LearnResponse
from conjecture.dfa.v1.service_pb2_grpc import DfaServiceStub
from wire import whole

SINK = -1


def counterexample(model: Model, modulus: int) -> Example | None:
    """Return a shortest word that the model gets wrong, with its right label."""
    transitions = zip(model.sources, model.symbols, model.targets, strict=True)
    step = {(source, model.alphabet[symbol]): target for source, symbol, target in transitions}
    accepting = set(model.accepting)
    seen, frontier = {(0, 0)}, deque([("", 0, 0)])
    while frontier:
        word, state, remainder = frontier.popleft()
        if (state in accepting) != (remainder == 0):
            return Example(text=word, accept=remainder == 0)
        for digit in "01":
            pair = step.get((state, digit), SINK), (2 * remainder + int(digit)) % modulus
            if pair not in seen:
                seen.add(pair)
                frontier.append((word + digit, *pair))
    return None


def teach(service: DfaServiceStub, modulus: int) -> Model:
    """At this pace each request gets one response, so sending and reading can take turns."""
    requests: queue.SimpleQueue[LearnRequest | None] = queue.SimpleQueue()
    responses = whole(service.Learn(iter(requests.get, None)), LearnResponse.FromString)
    options = StreamOptions(pace=PACE_EVERY_MESSAGE)
    requests.put(LearnRequest(config=Config(algorithm=ALGORITHM_RPNI), options=options, flush=True))
    model: Model = next(responses).conjecture.model
    while (example := counterexample(model, modulus)) is not None:
        print(f"{model.states} states: wrong on {example.text!r}")
        requests.put(LearnRequest(examples=Examples(list=[example])))
        model = next(responses).conjecture.model
    requests.put(None)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dfa", default="localhost:7350", help="the DFA service's address")
    parser.add_argument("--modulus", type=int, default=7)
    args = parser.parse_args()
    with grpc.insecure_channel(args.dfa) as channel:
        print(f"{teach(DfaServiceStub(channel), args.modulus).states} states: right")


if __name__ == "__main__":
    main()
