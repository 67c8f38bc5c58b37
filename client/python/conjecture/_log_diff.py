"""The events that differ between two logs, or two sets of templates."""

from __future__ import annotations

import base64
import json
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING, Any

from . import _files, _html, _lines
from ._connection import Connection
from ._lines import Lines
from ._program import Path
from ._templates import Templates

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Difference:
    """An event that is "new", "gone" or "wider", or has "more" or "fewer" lines by a `factor`, with a real line."""

    kind: str
    template: str
    old_count: int | None
    new_count: int | None
    factor: float | None
    line: str | None

    @staticmethod
    def of(d: dict[str, Any]) -> Difference:
        line = _lines.decode(base64.b64decode(d["line_base64"])) if "line_base64" in d else d.get("line")
        return Difference(d["kind"], d["pattern"], d["old_count"], d["new_count"], d.get("factor"), line)


class Differences(list[Difference]):
    def to_frame(self) -> DataFrame:
        return _files.frame(list(map(astuple, self)), [each.name for each in fields(Difference)])

    def _repr_html_(self) -> str:
        rows = [(d.kind, d.old_count, d.new_count, d.template, d.line) for d in self]
        table = _html.table(["change", "old", "new", "template", "a line"], rows)
        return _html.block(table or _html.paragraph("No event is new, gone, or changed in rate."))


def diff_logs(
    connection: Connection, /, old: Templates | Lines | Path, new: Templates | Lines | Path, **reading: object
) -> Differences:
    """List the events that are new, gone, or changed in rate. Rates are compared between two logs alone."""
    with _files.Scratch() as scratch:
        paths = []
        for side in (old, new):
            paths += [scratch.model(side.message)] if isinstance(side, Templates) else scratch.lines(side)
        lines = connection.run("pattern diff", reading, paths, scratch.names)
        return Differences(Difference.of(json.loads(line)) for line in lines)
