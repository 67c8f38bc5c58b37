"""The small values that calls on automata return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from google.protobuf.message import Message

from . import _words
from ._errors import InputError
from .dfa.v1 import analysis_pb2, conjecture_pb2, evaluate_pb2, examples_pb2


def enum_word(message: Message, field: str) -> str:
    """Spell a field's ALGORITHM_RPNI_QUOTIENT as the command line does: rpni-quotient."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number  # type: ignore[union-attr]
    prefix = values[0].name.removesuffix("UNSPECIFIED")
    return str(values[getattr(message, field)].name.removeprefix(prefix).lower().replace("_", "-"))


def enum_number(enum: Any, word: str | None) -> Any:
    """Return the number of a word from enum_word. None is the default."""
    if word is None:
        return 0
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    numbers = {name.removeprefix(prefix).lower().replace("_", "-"): number for name, number in enum.items() if number}
    if word not in numbers:
        raise InputError(f"{word!r} is not one of {', '.join(numbers)}")
    return numbers[word]


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


class Example(NamedTuple):
    """A word with an acceptor's verdict, or with a machine's last outputs."""

    word: tuple[str, ...]
    label: bool | tuple[str, ...]

    @staticmethod
    def of(example: examples_pb2.Example) -> Example:
        return Example(_words.word_of(example), _words.label_of(example))


class Transition(NamedTuple):
    """Only a Mealy machine's has an output, and only a statistical model's says how often it was taken."""

    source: int
    symbol: str
    target: int
    output: str | None
    taken: int | None


@dataclass(frozen=True)
class Trust:
    """An estimate, not a proof. The level is "weak", "fair" or "strong"."""

    level: str
    accuracy: float | None
    reason: str

    @staticmethod
    def of(trust: conjecture_pb2.Trust) -> Trust | None:
        return Trust(enum_word(trust, "level"), trust.accuracy or None, trust.reason) if trust.level else None


@dataclass(frozen=True)
class Cost:
    """What a system was sent."""

    inputs: int
    resets: int


@dataclass(frozen=True)
class Testing:
    """What a model of a live system has cost, how much of that came after its last change, and if it is proven."""

    cost: Cost
    survived: Cost
    proven: bool


@dataclass(frozen=True)
class Evaluation:
    """`confusion` counts by label and prediction. A rate with nothing to count is None."""

    examples: int
    correct: int
    accuracy: float | None
    precision: float | None
    recall: float | None
    specificity: float | None
    confusion: dict[tuple[str, str | None], int]

    @staticmethod
    def of(e: evaluate_pb2.Evaluation) -> Evaluation:
        return Evaluation(
            e.examples,
            e.correct,
            optional(e, "accuracy"),
            optional(e, "precision"),
            optional(e, "recall"),
            optional(e, "specificity"),
            {(cell.label, optional(cell, "predicted")): cell.count for cell in e.confusion},
        )


@dataclass(frozen=True)
class Comparison:
    """If two models differ, `left` and `right` are a shortest word that shows it, as each labels it."""

    equivalent: bool
    left: Example | None
    right: Example | None

    def __bool__(self) -> bool:
        return self.equivalent


@dataclass(frozen=True)
class SampleReport:
    """Whether a sample forces a model. `missing` closes its first 10,000 gaps, and the model refutes `wrong`."""

    characteristic: bool
    gaps: int
    missing: list[Example]
    wrong: list[Example]

    def __bool__(self) -> bool:
        return self.characteristic

    @staticmethod
    def of(report: analysis_pb2.SampleReport) -> SampleReport:
        missing = dict.fromkeys(Example.of(example) for gap in report.gaps for example in gap.add)
        wrong = [Example.of(gap.word) for gap in report.gaps if gap.lack == analysis_pb2.LACK_WRONG_LABEL]
        return SampleReport(report.characteristic, report.gap_count, list(missing), wrong)


@dataclass(frozen=True)
class OrderVerdict:
    """What a merge order guarantees. Identification is "guaranteed", "refuted" or "open"."""

    in_class: bool
    identification: str
    polynomial_sample: bool
    summary: str

    @staticmethod
    def of(v: analysis_pb2.JudgeOrderResponse) -> OrderVerdict:
        return OrderVerdict(v.in_class, enum_word(v, "identification"), v.polynomial_sample, v.summary)
