"""Templates' matches, from the service's packed form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from . import _lines
from ._results import enum_word
from .pattern.v1 import examples_pb2, match_pb2, model_pb2


@dataclass(frozen=True)
class Template:
    """In `text`, <*> is any string and <+> a non-empty one. `fields` has the type of each named value."""

    text: str
    id: str = field(repr=False)
    count: int = field(default=0, compare=False)
    fields: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @staticmethod
    def of(pattern: model_pb2.Pattern, counts: Mapping[str, int]) -> Template:
        fields = {variable.name: enum_word(variable, "type") for variable in pattern.variables if variable.name}
        return Template(pattern.text, pattern.id, counts.get(pattern.id, 0), fields)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Match:
    """`values` has the text of each gap, and `fields` each value under its name."""

    template: Template
    values: list[str]
    fields: dict[str, str]


@dataclass(frozen=True)
class Matched:
    """A batch of lines with its answer. `templates` are by number, from 1."""

    lines: examples_pb2.PackedLines
    answer: match_pb2.PackedMatches
    templates: Sequence[Template | None]

    def winners(self) -> list[Template | None]:
        return list(map(self.templates.__getitem__, self.answer.patterns))

    def matches(self) -> Iterator[Match | None]:
        data = self.lines.data
        values = iter(self.answer.offsets)
        fields = iter(self.answer.field_offsets)
        start = 0

        def cut(offsets: Iterator[int]) -> str:
            return _lines.decode(data[start + next(offsets) : start + next(offsets)])

        for template, length, count in zip(self.winners(), self.lines.lengths, self.answer.value_counts, strict=True):
            if template is None:
                yield None
            else:
                yield Match(
                    template, [cut(values) for _ in range(count)], {name: cut(fields) for name in template.fields}
                )
            start += length
