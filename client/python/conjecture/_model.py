"""An automaton, and all that can be done with it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _aalpy, _batches, _files, _monitor, _order, _words
from ._connection import DFA, Connection, Dialogue, current
from ._diff import Diff
from ._errors import ExampleError, InputError
from ._machine import Machine
from ._monitor import TraceVerdict
from ._program import Path
from ._results import Comparison, Evaluation, Example, SampleReport, Testing, Trust, enum_number, enum_word
from ._words import Examples, Word
from .dfa.v1 import (
    analysis_pb2,
    config_pb2,
    conjecture_pb2,
    diff_pb2,
    draw_pb2,
    evaluate_pb2,
    model_pb2,
    monitor_pb2,
    service_pb2,
)

if TYPE_CHECKING:
    from pandas import DataFrame

# An acceptor's verdict, a Moore machine's class, or a Mealy machine's outputs. None is an unknown output.
Verdict = bool | str | None | list[str | None]

_LISTED_GAPS = 10_000


class Model(Machine):
    """A DFA, a Moore machine or a Mealy machine. One that was learned also says how, and how far to trust it.

    Wherever words or examples are taken, a path or a pandas frame will do too. Further
    keyword arguments are then the command line's flags for reading, such as time_column="at".
    """

    def __init__(self, connection: Connection, message: model_pb2.Model, values: _aalpy.Values | None = None) -> None:
        super().__init__(connection, message, values)
        self.conjecture = conjecture_pb2.Conjecture()
        self.testing: Testing | None = None
        opening = service_pb2.ClassifyStreamRequest(model=message)
        self._classifier = Dialogue(DFA + "ClassifyStream", opening, service_pb2.ClassifyStreamResponse)

    @staticmethod
    def of(connection: Connection, conjecture: conjecture_pb2.Conjecture) -> Model:
        model = Model(connection, conjecture.model)
        model.conjecture = conjecture
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        messages = self.message.SerializeToString(), self.conjecture.SerializeToString()
        return _unpickle, messages, {"testing": self.testing, "_values": self._values}

    @property
    def trust(self) -> Trust | None:
        return Trust.of(self.conjecture.trust)

    @property
    def guarantee(self) -> str:
        return self.conjecture.guarantee.summary

    @property
    def description(self) -> str | None:
        """The language in words, such as "no abba, and at least three c", if the learner found it in that form."""
        return self.conjecture.description or None

    @property
    def algorithm(self) -> str | None:
        return enum_word(self.conjecture, "algorithm") if self.conjecture.algorithm else None

    @property
    def examples(self) -> int:
        """The number of examples that it was learned from."""
        return self.conjecture.sample_size or self.conjecture.revision.examples

    @property
    def counterexample(self) -> Example | None:
        """On a stream, the example that refuted the conjecture before this one."""
        return Example.of(self.conjecture.counterexample) if self.conjecture.HasField("counterexample") else None

    @property
    def suspects(self) -> list[Example]:
        """With noise, the examples that are taken to be wrong."""
        return [Example.of(suspect.example) for suspect in self.conjecture.suspects]

    def _captions(self) -> list[str]:
        trust = [f"Trust: {self.trust.level}: {self.trust.reason}"] if self.trust else []
        language = [f"Language: {self.description}"] if self.description else []
        return super()._captions() + language + trust

    def run(self, word: Word) -> Verdict:
        """Return an acceptor's verdict on a word, a Moore machine's class, or a Mealy machine's outputs."""
        request = service_pb2.ClassifyStreamRequest(words=_words.pack([word]))
        return self._verdicts([word], self._classifier.ask(self._connection, request).verdicts)[0]

    def accepts(self, word: Word) -> bool:
        if self.machine != "acceptor":
            raise InputError(f"a {self.machine.title()} machine has outputs in place of verdicts: use run()")
        return self.run(word) is True

    def classify(self, words: Iterable[Word] | Path | DataFrame, **reading: object) -> list[Verdict]:
        """Run many words."""
        if _files.is_file(words):
            key = {"acceptor": "accept", "moore": "output", "mealy": "outputs"}[self.machine]
            return [json.loads(line)[key] for line in self._run_on("dfa classify", words, reading)]
        return [verdict for batch in self._classify(words, reading) for verdict in self._verdicts(*batch)]

    def log_likelihoods(self, words: Iterable[Word] | Path | DataFrame, **reading: object) -> list[float]:
        """Return the natural logarithm of each word's likelihood, under a model with counts."""
        if not self.message.stop_counts:
            raise InputError("the model has no counts: learn it from positives alone")
        if _files.is_file(words):
            return [json.loads(line)["logLikelihood"] for line in self._run_on("dfa classify", words, reading)]
        return [value for _, verdicts in self._classify(words, reading) for value in verdicts.log_likelihoods]

    def _classify(self, words: Any, reading: dict[str, object]) -> Iterator[tuple[list[Word], service_pb2.Verdicts]]:
        _files.refuse_options(reading)
        for batch in _batches.in_bulk(words):
            request = service_pb2.ClassifyStreamRequest(words=_words.pack(batch))
            yield batch, self._classifier.ask(self._connection, request).verdicts

    def _verdicts(self, words: list[Word], verdicts: service_pb2.Verdicts) -> list[Verdict]:
        if self.machine == "acceptor":
            return list(verdicts.accept)
        outputs = map(self._output_names().__getitem__, verdicts.outputs)
        if self.machine == "moore":
            return list(outputs)
        return [list(itertools.islice(outputs, len(word))) for word in words]

    def _run_on(self, command: str, source: object, options: dict[str, object]) -> list[bytes]:
        with _files.Scratch() as scratch:
            paths = [scratch.model(self.message), *scratch.paths(source)]
            return list(self._connection.run(command, options, paths, scratch.names))

    def _labelled(self, examples: Any, reading: dict[str, object]) -> Iterator[Any]:
        _files.refuse_options(reading)
        for pairs in _batches.in_bulk(_words.pairs_of(examples)):
            yield _words.pack_labelled(pairs, self.machine)

    def evaluate(self, examples: Examples | Path | DataFrame, **reading: object) -> Evaluation:
        """Measure the accuracy on pairs of a word and its label."""
        if _files.is_file(examples):
            (line,) = self._run_on("dfa evaluate", examples, reading)
            return Evaluation.of(_files.parse(line, evaluate_pb2.Evaluation()))
        with self._connection.call(DFA + "Evaluate", evaluate_pb2.EvaluateResponse) as call:
            call.send(evaluate_pb2.EvaluateRequest(model=self.message))
            for batch in self._labelled(examples, reading):
                call.send(evaluate_pb2.EvaluateRequest(examples=batch))
            call.close()
            return Evaluation.of(call.receive().evaluation)

    def monitor(
        self,
        traces: Iterable[Word] | Mapping[Any, Word] | Path | DataFrame,
        *,
        false_alarms: float | None = None,
        **reading: object,
    ) -> list[TraceVerdict]:
        """Say of each trace whether it is unusual, and where. About 0.2% of normal ones are, or `false_alarms`.

        The keys of a dict, or the index of a Series, name the traces.
        """
        if _files.is_file(traces):
            lines = self._run_on("dfa monitor", traces, {"false_alarms": false_alarms, **reading})
            return list(map(TraceVerdict.parse, lines))
        _files.refuse_options(reading)
        config = monitor_pb2.MonitorConfig(false_alarms=false_alarms)
        if not hasattr(traces, "items"):
            return list(_monitor.verdicts(self._connection, self.message, config, _monitor.words(traces)))
        named = list(traces.items())
        verdicts = self.monitor([trace for _, trace in named], false_alarms=false_alarms)
        return [verdict.named(name) for verdict, (name, _) in zip(verdicts, named, strict=True)]

    def monitor_events(
        self,
        events: Iterable[_monitor.Event],
        *,
        end: Iterable[Hashable] | str | int = (),
        idle: float | None = None,
        false_alarms: float | None = None,
        max_open: int | None = None,
    ) -> Iterator[TraceVerdict]:
        """Follow events (trace, symbol) or (trace, symbol, time), and yield a verdict once a trace goes wrong or ends.

        A trace ends with a symbol in `end`, or when the events' time has moved on by `idle` seconds.
        With more than `max_open` open traces, the one that has been idle longest is dropped.
        """
        if _files.is_file(events):
            raise InputError('give a file or a frame to monitor(), which also takes end="logout" and idle="30m"')
        ends = map(_words.name, [end] if isinstance(end, str | int) else end)
        config = monitor_pb2.MonitorConfig(false_alarms=false_alarms, end_symbols=ends, max_open=max_open)
        if idle is not None:
            config.idle.FromNanoseconds(round(idle * 1e9))
        return _monitor.verdicts(self._connection, self.message, config, _monitor.events(events, idle is not None))

    def compare(self, other: Model, *, max_states: int = 0) -> Comparison:
        """Say whether two models are equivalent, and else give a shortest word that tells them apart."""
        request = analysis_pb2.CompareRequest(left=self.message, right=other.message, max_states=max_states)
        answer = self._connection.ask(DFA + "Compare", request, analysis_pb2.CompareResponse)
        if answer.equivalent:
            return Comparison(True, None, None)
        return Comparison(False, Example.of(answer.left), Example.of(answer.right))

    def diff(self, new: Model, *, max_states: int = 0) -> Diff:
        """List every difference between this model and a newer one."""

        def ask(svg: bool) -> diff_pb2.DiffResponse:
            request = diff_pb2.DiffRequest(left=self.message, right=new.message, max_states=max_states, send_svg=svg)
            return self._connection.ask(DFA + "Diff", request, diff_pb2.DiffResponse)

        return Diff.of(ask(svg=False).diff, lambda: ask(svg=True).svg)

    def minimize(self, *, complete: bool = False, max_states: int = 0) -> Model:
        """Return the minimal deterministic machine. If it is `complete`, no transition is missing."""
        request = analysis_pb2.MinimizeRequest(model=self.message, complete=complete, max_states=max_states)
        answer = self._connection.ask(DFA + "Minimize", request, analysis_pb2.MinimizeResponse)
        return Model(self._connection, answer.model, self._values)

    def to_regex(self, *, separator: str | None = None, max_bytes: int = 0) -> str:
        """Return an acceptor's language as an anchored regular expression, in the syntax of RE2 and PCRE."""
        request = analysis_pb2.ExportRegexRequest(model=self.message, separator=separator, max_bytes=max_bytes)
        return self._connection.ask(DFA + "ExportRegex", request, analysis_pb2.ExportRegexResponse).regex

    def to_aalpy(self) -> Any:
        """Return AALpy's Dfa, MooreMachine or MealyMachine. A Dfa is minimal and complete, as AALpy expects."""
        model = self.minimize(complete=True) if self.machine == "acceptor" else self
        return _aalpy.to_aalpy(model.message, self._values)

    def _target(self, algorithm: str | None, order: _order.Order | str | None) -> analysis_pb2.Target:
        target = analysis_pb2.Target(model=self.message, order=_order.message(order))
        target.algorithm = enum_number(config_pb2.Algorithm, algorithm)
        return target

    def sample(self, *, algorithm: str | None = None, order: _order.Order | str | None = None) -> list[Example]:
        """Return a characteristic sample: from any superset of it, the learner finds this model."""
        request = analysis_pb2.SampleRequest(target=self._target(algorithm, order))
        responses = self._connection.responses(DFA + "Sample", request, analysis_pb2.SampleResponse)
        return [Example(*pair) for response in responses for pair in _words.unpack(response.examples)]

    def check(
        self,
        examples: Examples | Path | DataFrame,
        *,
        algorithm: str | None = None,
        order: _order.Order | str | None = None,
        **reading: object,
    ) -> SampleReport:
        """Say what a sample lacks to be characteristic for this model."""
        if _files.is_file(examples):
            options = {"algorithm": algorithm, "max_gaps": _LISTED_GAPS, **_order.flags(order), **reading}
            (line,) = self._run_on("dfa check", examples, options)
            return SampleReport.of(_files.parse(line, analysis_pb2.SampleReport()))
        with self._connection.call(DFA + "CheckSample", analysis_pb2.CheckSampleResponse) as call:
            call.send(analysis_pb2.CheckSampleRequest(target=self._target(algorithm, order), max_gaps=_LISTED_GAPS))
            for batch in self._labelled(examples, reading):
                call.send(analysis_pb2.CheckSampleRequest(examples=batch))
            call.close()
            report = call.receive().report
        for refusal in report.refusals:
            raise ExampleError(f"example {refusal.position}: {refusal.message}", refusal.reason, refusal.position)
        return SampleReport.of(report)

    def present(
        self, order: str = "shortlex", *, limit: int | None = None, seed: int = 0, mean_length: int = 0
    ) -> Iterator[Example]:
        """Yield labelled words so that each comes sooner or later: by "shortlex", at "random", or as "walks"."""
        request = analysis_pb2.PresentRequest(model=self.message, limit=limit, seed=seed, mean_length=mean_length)
        request.presentation = enum_number(analysis_pb2.Presentation, order)
        responses = self._connection.responses(DFA + "Present", request, analysis_pb2.PresentResponse)
        examples = (Example(*pair) for response in responses for pair in _words.unpack(response.examples))
        return itertools.islice(examples, limit)


def _unpickle(model: bytes, conjecture: bytes) -> Model:
    made = Model(current(), model_pb2.Model.FromString(model))
    made.conjecture = conjecture_pb2.Conjecture.FromString(conjecture)
    return made


def load(connection: Connection, path: Path, *, initial: str = "", machine: str | None = None) -> Model:
    """Read an automaton from JSON or DOT. For DOT that does not say so, name the `initial` state or the `machine`."""
    data = _files.read(path)
    if _files.extension(path) not in (".dot", ".gv"):
        return Model(connection, _files.parse_model(path, data, model_pb2.Model()))
    request = draw_pb2.ReadDotRequest(dot=data, initial=initial)
    request.machine = enum_number(model_pb2.Machine, machine)
    try:
        return Model(connection, connection.ask(DFA + "ReadDot", request, draw_pb2.ReadDotResponse).model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def from_aalpy(connection: Connection, automaton: Any) -> Model:
    """Convert AALpy's Dfa, MooreMachine or MealyMachine."""
    return Model(connection, *_aalpy.from_aalpy(automaton))
