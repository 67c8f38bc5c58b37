"""The differences between two automata."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

from . import _files, _html
from ._errors import LimitError
from ._results import Example, enum_word, optional
from .dfa.v1 import diff_pb2

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Change:
    """A transition that is "added", "removed" or "changed", or a change of a "state" or of the "initial" one.

    `old` and `new` are a shortest word that shows it, as each model labels it. With
    `few_examples`, two samples of one system could well differ so.
    """

    kind: str
    symbol: str | None
    old: Example | None
    new: Example | None
    few_examples: bool

    @staticmethod
    def of(change: diff_pb2.Change) -> Change:
        old, new = (Example.of(side.word) if side.HasField("word") else None for side in (change.left, change.right))
        return Change(enum_word(change, "kind"), optional(change, "symbol"), old, new, change.few_examples)


@dataclass(frozen=True)
class Diff:
    """It is true if the models differ. `states` pairs the numbers of the old and new minimal models' states."""

    equivalent: bool
    changes: list[Change]
    added_symbols: list[str]
    removed_symbols: list[str]
    states: list[tuple[int | None, int | None]] = field(repr=False)
    to_svg: Callable[[], str] = field(repr=False, compare=False)

    @staticmethod
    def of(diff: diff_pb2.Diff, to_svg: Callable[[], str]) -> Diff:
        return Diff(
            diff.equivalent,
            list(map(Change.of, diff.changes)),
            [change.symbol for change in diff.added_symbols],
            [change.symbol for change in diff.removed_symbols],
            [(optional(match, "left"), optional(match, "right")) for match in diff.states],
            to_svg,
        )

    def __bool__(self) -> bool:
        return not self.equivalent

    def to_frame(self) -> DataFrame:
        names = [each.name for each in fields(Change)]
        return _files.frame([[getattr(change, name) for name in names] for change in self.changes], names)

    def _repr_html_(self) -> str:
        if self.equivalent:
            return _html.paragraph("The models are equivalent.")
        try:
            picture = self.to_svg()
        except LimitError:
            picture = None
        rows: list[list[object]] = [["added symbol", symbol, None, None] for symbol in self.added_symbols]
        rows += [["removed symbol", symbol, None, None] for symbol in self.removed_symbols]
        for change in self.changes:
            kind = change.kind + (" (few examples)" if change.few_examples else "")
            rows.append([kind, change.symbol, _show(change.old), _show(change.new)])
        return _html.block(_html.image(picture), _html.table(["change", "symbol", "old", "new"], rows))


def _show(example: Example | None) -> str | None:
    if example is None:
        return None
    word = " ".join(example.word) or "(the empty word)"
    if isinstance(example.label, bool):
        return f"{word} → {'accepted' if example.label else 'rejected'}"
    return f"{word} → {' '.join(example.label[-1:]) or '?'}"
