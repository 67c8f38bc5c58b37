"""Telling unusual traces from normal ones."""

from __future__ import annotations

import datetime
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from . import _batches, _words
from ._connection import DFA, Connection
from ._results import enum_word, optional
from .dfa.v1 import model_pb2, monitor_pb2

# A trace's name, a symbol and, if traces end by being idle, a time.
Event = tuple[Hashable, Hashable] | tuple[Hashable, Hashable, float | datetime.datetime]


@dataclass(frozen=True)
class TraceVerdict:
    """It is true for an unusual trace. About one normal trace in 2**score is as unusual.

    `anomaly` is "new-step", "rare-step" or "counts". `step` counts from 1, and the end of a trace is
    a step whose symbol is None. `counts` has each odd symbol's count, and that of the nearest normal
    trace. A trace is `dropped`, without a verdict on its end, if too many are open.
    """

    trace: str | None
    anomalous: bool
    score: float
    anomaly: str | None
    step: int | None
    symbol: str | None
    expected: list[str | None]
    counts: dict[str | None, tuple[int, int]]
    dropped: bool

    def __bool__(self) -> bool:
        return self.anomalous

    @staticmethod
    def of(v: monitor_pb2.TraceVerdict) -> TraceVerdict:
        return TraceVerdict(
            v.trace or None,
            v.anomalous,
            v.score,
            enum_word(v, "anomaly") if v.anomaly else None,
            v.step or None,
            optional(v, "symbol"),
            [*v.expected, None] if v.end_expected else list(v.expected),
            {optional(each, "symbol"): (each.count, each.expected) for each in v.counts},
            v.dropped,
        )


def words(traces: Any) -> Iterator[monitor_pb2.MonitorRequest]:
    for batch in _batches.in_bulk(traces):
        yield monitor_pb2.MonitorRequest(words=_words.pack(batch))


def events(source: Iterable[Event]) -> Iterator[monitor_pb2.MonitorRequest]:
    for batch in _batches.as_they_come(source):
        packed = _words.pack([[event[1] for event in batch]]).packed
        times = (event[2] for event in batch if len(event) == 3)
        yield monitor_pb2.MonitorRequest(
            events=monitor_pb2.Events(
                alphabet=packed.alphabet,
                symbols=packed.symbols or list(packed.symbol_bytes),
                traces=[str(event[0]) for event in batch],
                times=[time.timestamp() if isinstance(time, datetime.datetime) else time for time in times],
            )
        )
    yield monitor_pb2.MonitorRequest(finish=True)


def verdicts(
    connection: Connection,
    model: model_pb2.Model,
    config: monitor_pb2.MonitorConfig,
    requests: Iterable[monitor_pb2.MonitorRequest],
) -> Iterator[TraceVerdict]:
    with connection.call(DFA + "Monitor", monitor_pb2.MonitorResponse) as call:
        call.send(monitor_pb2.MonitorRequest(model=model, config=config))
        call.receive()
        for request in requests:
            call.send(request)
            yield from map(TraceVerdict.of, call.receive().verdicts)
