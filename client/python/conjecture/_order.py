"""Merge orders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ._connection import DFA, Connection
from ._results import OrderVerdict, enum_number
from ._words import Word
from .dfa.v1 import analysis_pb2, config_pb2, examples_pb2, order_pb2


@dataclass(frozen=True)
class Order:
    """The order in which RPNI takes states up. Where only `kind` is needed, its name will do."""

    kind: str | None = None
    alphabet: Sequence[str] = ()
    weights: Mapping[str, int] = field(default_factory=dict)
    front: Sequence[Word] = ()


def message(order: Order | str | None, seed: int = 0) -> order_pb2.Order | None:
    if order is None:
        return None
    order = Order(order) if isinstance(order, str) else order
    made = order_pb2.Order(alphabet=order.alphabet, weights=order.weights)
    made.kind = enum_number(order_pb2.OrderKind, order.kind)
    made.front.extend(examples_pb2.Example(symbols=map(str, word)) for word in order.front)
    if made.kind == order_pb2.ORDER_KIND_HASH:
        made.seed = seed
    return made


def flags(order: Order | str | None) -> dict[str, object]:
    if not isinstance(order, Order):
        return {"order": order}
    return {
        "order": order.kind,
        "order_alphabet": list(order.alphabet),
        "order_weights": [f"{symbol}={weight}" for symbol, weight in order.weights.items()],
        "order_front": [" ".join(map(str, word)) for word in order.front],
    }


def judge_order(connection: Connection, order: Order | str, *, algorithm: str = "rpni") -> OrderVerdict:
    """Say what a merge order guarantees for "rpni" or "rpni-quotient"."""
    request = analysis_pb2.JudgeOrderRequest(order=message(order))
    request.algorithm = enum_number(config_pb2.Algorithm, algorithm)
    return OrderVerdict.of(connection.ask(DFA + "JudgeOrder", request, analysis_pb2.JudgeOrderResponse))
