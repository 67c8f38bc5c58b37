"""Learning the templates of lines: all at once, or line by line."""

from __future__ import annotations

import itertools
import json
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from google.protobuf import json_format

from . import _batches, _files, _lines
from ._connection import PATTERN, Connection, current
from ._errors import InputError
from ._lines import Line, Lines
from ._program import Path
from ._progress import Progress, ProgressOption
from ._results import enum_number
from ._stream import Batch, Dialect, Stream
from ._templates import Templates, read_file
from .common.v1 import stream_pb2
from .pattern.v1 import config_pb2, conjecture_pb2, model_pb2, service_pb2

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class _State:
    """What the changes on a stream have added up to, by id."""

    patterns: dict[str, model_pb2.Pattern]
    counts: dict[str, int]
    conjecture: conjecture_pb2.Conjecture

    def after(self, conjecture: conjecture_pb2.Conjecture, counts: conjecture_pb2.Counts) -> _State:
        state = _State(dict(self.patterns), dict(self.counts), conjecture)
        for removed in conjecture.changes.removed:
            del state.patterns[removed]
            state.counts.pop(removed, None)
        state.patterns.update((addition.pattern.id, addition.pattern) for addition in conjecture.changes.added)
        state.counts.update(counts.lines)
        return state

    def templates(self, connection: Connection) -> Templates:
        changes = self.conjecture.changes
        patterns = sorted(self.patterns.values(), key=lambda pattern: pattern.text)
        model = model_pb2.Model(version=changes.version or 1, unit=changes.unit, patterns=patterns)
        return Templates(connection, model, self.counts, self.conjecture)


_NOTHING = _State({}, {}, conjecture_pb2.Conjecture())


def _reader() -> Callable[[service_pb2.LearnResponse], _State | None]:
    state = _NOTHING

    def read(response: service_pb2.LearnResponse) -> _State | None:
        nonlocal state
        if not response.HasField("conjecture"):
            return None
        state = state.after(response.conjecture, response.counts)
        return state

    return read


_DIALECT = Dialect(PATTERN + "Learn", service_pb2.LearnRequest, service_pb2.LearnResponse, _reader)


@dataclass(frozen=True)
class _Config:
    max_patterns: int | None = None
    support: float | None = None
    cap: int | None = None
    pinned: Templates | None = None
    variables: str | None = None
    unit: str | None = None
    seed: int | None = None
    repair_rounds: int | None = None

    def open(
        self, connection: Connection, pace: stream_pb2.Pace, study: str | None, report_lines: bool = False
    ) -> Stream[service_pb2.LearnResponse, _State]:
        config = config_pb2.Config(
            max_patterns=self.max_patterns,
            support=self.support,
            cap=self.cap,
            pinned=None if self.pinned is None else self.pinned.message,
            seed=self.seed,
            repair_rounds=self.repair_rounds,
        )
        config.variables = enum_number(config_pb2.Variables, self.variables)
        config.unit = enum_number(model_pb2.Unit, self.unit)
        options = stream_pb2.StreamOptions(pace=pace, study=study)
        return Stream(connection, _DIALECT, config, options, report_lines=report_lines)


def mine(
    connection: Connection,
    /,
    lines: Lines | Path | Sequence[Path] | DataFrame = (),
    *,
    negative: Lines | Path | None = None,
    max_patterns: int | None = None,
    study: str | None = None,
    progress: ProgressOption = True,
    **options: Any,
) -> Templates:
    """Learn the templates of lines, of a file, or of a frame's `column`.

    No template matches a `negative` line. With `max_patterns` the result is a minimal union, of
    which `support` is the share of lines to cover. `pinned` templates stay as they are. With
    `study`, the lines are added to those stored under that name. The other options are cap,
    variables, unit, seed and repair_rounds and, for files, the command line's flags for reading.
    """
    options["max_patterns"] = max_patterns
    config = _files.take_options(_Config, options)
    lines = _files.lone_column(lines, options)
    with Progress(progress, "learning") as shown:
        if _files.is_file(lines):
            return _from_files(connection, lines, negative, config, {"study": study, **options})
        _files.refuse_options(options)
        if _files.is_file(negative):
            negative = read_file(connection, negative, {})
        batches = itertools.chain(_batched(() if negative is None else negative, negative=True), _batched(lines))
        return config.open(connection, stream_pb2.PACE_ON_FLUSH, study).learn(batches, shown).templates(connection)


def _batched(lines: Any, negative: bool = False) -> Iterator[Batch]:
    for batch in _batches.in_bulk(lines):
        message = _lines.pack(batch)
        if negative:
            message.negative.extend(itertools.repeat(True, len(batch)))
        yield Batch(message, batch)


def _from_files(
    connection: Connection, lines: object, negative: Any, config: _Config, options: dict[str, object]
) -> Templates:
    with _files.Scratch() as scratch:
        options |= vars(config)
        del options["pinned"]
        options["from"] = None if config.pinned is None else scratch.model(config.pinned.message)
        options["negative"] = None if negative is None else scratch.lines(negative)
        (line,) = connection.run("pattern learn", options, scratch.paths(lines), scratch.names)
    conjecture = _files.parse(line, conjecture_pb2.Conjecture())
    counts = json_format.ParseDict(json.loads(line)["counts"], conjecture_pb2.Counts())
    return Templates(connection, conjecture.model, counts.lines, conjecture)


@dataclass(frozen=True)
class Mined:
    """A line's template. It `is_new` if no template matched the line before it came."""

    template: str
    id: str
    is_new: bool


class Miner:
    """Learns templates line by line. Its options are those of `mine`. With `study`, it goes on from the stored lines."""

    def __init__(self, *, study: str | None = None, server: Connection | None = None, **options: Any) -> None:
        config = _files.take_options(_Config, options)
        _files.refuse_options(options)
        if config.support is not None:
            raise InputError("a Miner gives every line a template, so it takes no support: use mine()")
        self._connection = server or current()
        self._stream = config.open(self._connection, stream_pb2.PACE_EVERY_MESSAGE, study, report_lines=True)
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, self._stream.cancel)

    def add(self, line: Line) -> Mined:
        """Learn from one line, and return its template."""
        return self._add([line])[0]

    def add_all(self, lines: Lines) -> Iterator[Mined]:
        """Yield the same for many lines, which may be endless. Lines that arrive together are learned together."""
        for batch in _batches.as_they_come(lines):
            yield from self._add(batch)

    def _add(self, lines: list[Line]) -> list[Mined]:
        with self._lock:
            self._stream.settle()  # in case the last call was interrupted
            self._stream.send(Batch(_lines.pack(lines), lines))
            response = self._stream.settle()
            refusal = self._stream.take_refusal()
            if refusal:
                raise refusal
            if response is None or len(response.lines.ids) != len(lines):
                # The answer went with the connection, but the lines are stored.
                winners = self._stream.flush().templates(self._connection).classify(lines)
                return [Mined(str(winner), winner.id if winner else "", False) for winner in winners]
            patterns = (self._stream.latest or _NOTHING).patterns
            reports = zip(response.lines.ids, response.lines.new, strict=True)
            return [Mined(patterns[key].text, key, new) for key, new in reports]

    @property
    def templates(self) -> Templates:
        """The templates of all lines so far, as `mine` would give them."""
        with self._lock:
            return self._stream.flush().templates(self._connection)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Miner:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
