"""Learning an automaton from examples."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _batches, _files, _order, _words
from ._connection import DFA, STUDY, Connection
from ._errors import InputError
from ._model import Model
from ._program import Path
from ._progress import Progress, ProgressOption
from ._results import enum_number, enum_word
from ._stream import Batch, Dialect, Stream
from ._words import Examples, Word
from .common.v1 import stream_pb2, study_pb2
from .dfa.v1 import config_pb2, conjecture_pb2, model_pb2, service_pb2

if TYPE_CHECKING:
    from pandas import DataFrame


def _read(response: service_pb2.LearnResponse) -> conjecture_pb2.Conjecture | None:
    return response.conjecture if response.HasField("conjecture") else None


_DIALECT = Dialect(DFA + "Learn", service_pb2.LearnRequest, service_pb2.LearnResponse, lambda: _read)


@dataclass(frozen=True)
class _Config:
    machine: str | None = None
    algorithm: str | None = None
    budget: float | None = None
    work: int | None = None
    noise: float | None = None
    seed: int | None = None
    k: int | None = None
    order: _order.Order | str | None = None
    block: str | None = None
    complete: bool = False
    trace: bool = False

    def message(self) -> config_pb2.Config:
        config = config_pb2.Config(noise=self.noise, seed=self.seed, k=self.k, complete=self.complete, trace=self.trace)
        config.machine = enum_number(model_pb2.Machine, self.machine)
        config.algorithm = enum_number(config_pb2.Algorithm, self.algorithm)
        config.block = enum_number(config_pb2.Block, self.block)
        if (order := _order.message(self.order, self.seed or 0)) is not None:
            config.order.CopyFrom(order)
        if self.budget is not None and self.work is not None:
            raise InputError("give budget or work, not both")
        if self.budget is not None:
            config.budget.time.FromNanoseconds(round(self.budget * 1e9))
        if self.work is not None:
            config.budget.work = self.work
        return config

    def flags(self) -> dict[str, object]:
        budget = None if self.budget is None else f"{self.budget:f}s"
        return {**vars(self), "budget": budget, **_order.flags(self.order)}


def learn(
    connection: Connection,
    /,
    examples: Examples | Path | Sequence[Path] | DataFrame | None = None,
    *,
    positive: Iterable[Word] | Path | DataFrame | None = None,
    negative: Iterable[Word] | Path | DataFrame | None = None,
    machine: str | None = None,
    algorithm: str | None = None,
    budget: float | None = None,
    work: int | None = None,
    noise: float | None = None,
    seed: int | None = None,
    study: str | None = None,
    progress: ProgressOption = True,
    **options: Any,
) -> Model:
    """Learn an automaton. Ctrl-C returns the best one so far, if there is one.

    `examples` are pairs of a word and its label, a dict of them, a path, or a pandas frame.
    `positive` and `negative` are words alone. A word is a string of characters, or a list of
    symbols. `machine` is "acceptor", "moore" or "mealy", `budget` is in seconds, and `noise` is
    the share of labels that may be wrong. With `study`, the examples are added to those stored
    under that name. The other options are k, order, block, complete and trace and, for files
    and frames, the command line's flags for reading, such as time_column="at".
    """
    options |= {"machine": machine, "algorithm": algorithm, "budget": budget, "work": work, "noise": noise}
    options["seed"] = seed
    config = _files.take_options(_Config, options)
    with Progress(progress, "learning") as shown:
        if _are_files(examples, positive, negative):
            (model,) = _from_files(connection, examples, positive, negative, config, {"study": study, **options})
            return model
        _files.refuse_options(options)
        stream = _open(connection, config, stream_pb2.PACE_ON_FLUSH, study)
        kind = machine or _machine_of(connection, study)
        batches = _in_memory(examples, positive, negative, kind, _batches.in_bulk)
        return Model.of(connection, stream.learn(batches, shown))


def conjectures(
    connection: Connection,
    /,
    examples: Examples | Path | DataFrame | None = None,
    *,
    positive: Iterable[Word] | Path | DataFrame | None = None,
    every: int | None = None,
    study: str | None = None,
    **options: Any,
) -> Iterator[Model]:
    """Yield a new automaton whenever an example refutes the last, and at the end the one that `learn` gives.

    The examples may be endless, and may pause. With `every`, the learner revises after each so many
    examples, reproducibly, and takes no more until it has; so a generator can answer the last
    conjecture with a counterexample. The other arguments are those of `learn`.
    """
    config = _files.take_options(_Config, options)
    if _are_files(examples, positive):
        options |= {"study": study, "every": every, "follow": every is None}
        yield from _from_files(connection, examples, positive, None, config, options)
        return
    _files.refuse_options(options)
    stream = _open(connection, config, stream_pb2.PACE_EVERY_MESSAGE, study)
    kind = config.machine or _machine_of(connection, study)
    batches = _in_memory(examples, positive, None, kind, lambda items: _batches.followed(items, every))
    for conjecture in stream.follow(batches):
        yield Model.of(connection, conjecture)


def _are_files(*sources: object) -> bool:
    kinds = {_files.is_file(source) for source in sources if source is not None}
    if len(kinds) > 1:
        raise InputError("give all examples as files or frames, or all as lists; a string alone names a file")
    return kinds == {True}


def _open(
    connection: Connection, config: _Config, pace: stream_pb2.Pace, study: str | None
) -> Stream[service_pb2.LearnResponse, conjecture_pb2.Conjecture]:
    return Stream(connection, _DIALECT, config.message(), stream_pb2.StreamOptions(pace=pace, study=study))


def _machine_of(connection: Connection, study: str | None) -> str:
    config = config_pb2.Config()
    if study:
        request = study_pb2.GetStudyRequest(name=study)
        connection.ask(STUDY + "GetStudy", request, study_pb2.GetStudyResponse).study.config.Unpack(config)
    return enum_word(config, "machine") if config.machine else "acceptor"


def _in_memory(
    examples: Any, positive: Any, negative: Any, machine: str, cut: Callable[[Iterable[Any]], Iterator[list[Any]]]
) -> Iterator[Batch]:
    if machine != "acceptor" and (positive is not None or negative is not None):
        raise InputError("a machine with outputs is learned from pairs of a word and its outputs")
    if examples is not None:
        for pairs in cut(_words.pairs_of(examples)):
            yield Batch(_words.pack_labelled(pairs, machine), pairs)
    for label, source in ((True, positive), (False, negative)):
        for words in cut(source) if source is not None else ():
            batch = _words.pack(words)
            batch.packed.accept.extend(itertools.repeat(label, len(words)))
            yield Batch(batch, words)


def _from_files(
    connection: Connection,
    examples: object,
    positive: object,
    negative: object,
    config: _Config,
    options: dict[str, object],
) -> Iterator[Model]:
    with _files.Scratch() as scratch:
        options |= {**config.flags(), "positive": scratch.paths(positive), "negative": scratch.paths(negative)}
        for line in connection.run("dfa learn", options, scratch.paths(examples), scratch.names):
            yield Model.of(connection, _files.parse(line, conjecture_pb2.Conjecture()))
