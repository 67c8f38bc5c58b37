"""Telling unusual traces from normal ones."""

from __future__ import annotations

import datetime
import json
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import _batches, _files, _words
from ._connection import DFA, Connection
from ._errors import InputError
from ._results import enum_word, optional
from .dfa.v1 import model_pb2, monitor_pb2

# A trace's name, a symbol and, if traces end by being idle, a time.
Event = tuple[Hashable, Hashable] | tuple[Hashable, Hashable, float | datetime.datetime]


@dataclass(frozen=True)
class TraceVerdict:
    """It is true for an unusual trace. About one normal trace in 2**score is as unusual.

    `anomaly` is "new-step", "rare-step" or "counts". `step` counts from 1, and the end of a trace is
    a step whose symbol is None. `counts` has each odd symbol's count, and that of the nearest normal
    trace. A trace is `dropped`, without a verdict on its end, if too many are open. `line` is where it
    starts in a file.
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
    line: int | None = None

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

    @staticmethod
    def parse(line: bytes) -> TraceVerdict:
        """Read a line of the program, which spells the anomaly for people and knows the place in the file."""
        printed = json.loads(line)
        verdict = TraceVerdict.of(_files.parse(line, monitor_pb2.TraceVerdict()))
        return replace(verdict, anomaly=printed.get("anomaly"), line=printed.get("line"))

    def named(self, trace: object) -> TraceVerdict:
        return replace(self, trace=_words.name(trace))


def words(traces: Any) -> Iterator[monitor_pb2.MonitorRequest]:
    for batch in _batches.in_bulk(traces):
        yield monitor_pb2.MonitorRequest(words=_words.pack(batch))


def events(source: Iterable[Event], need_times: bool) -> Iterator[monitor_pb2.MonitorRequest]:
    for batch in _batches.as_they_come(source):
        for event in batch:
            _check(event, need_times)
        packed = _words.pack([[event[1] for event in batch]]).packed
        times = (event[2] for event in batch if len(event) == 3)
        yield monitor_pb2.MonitorRequest(
            events=monitor_pb2.Events(
                alphabet=packed.alphabet,
                symbols=packed.symbols or list(packed.symbol_bytes),
                traces=[_words.name(event[0]) for event in batch],
                times=map(_seconds, times),
            )
        )
    yield monitor_pb2.MonitorRequest(finish=True)


def _check(event: Event, need_times: bool) -> None:
    if isinstance(event, str | dict) or len(event) not in (2, 3):
        raise InputError(f"an event is (trace, symbol) or (trace, symbol, time), not {event!r:.100}")
    if need_times and len(event) == 2:
        raise InputError(f"idle needs events of the form (trace, symbol, time), not {event!r:.100}")
    if any(_words.is_missing(part) for part in event if not isinstance(part, str)):
        raise InputError(f"a value is missing in the event {event!r:.100}")


def _seconds(time: Any) -> float:
    if isinstance(time, datetime.datetime):
        return time.timestamp()
    if type(time).__name__ == "datetime64":
        return _seconds(time.astype("datetime64[us]").item())
    if isinstance(time, str) or not hasattr(time, "__float__"):
        raise InputError(f"an event's time is a datetime or a number of seconds, not {time!r:.100}")
    return float(time)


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
