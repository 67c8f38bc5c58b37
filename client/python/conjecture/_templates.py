"""A set of templates, and all that can be done with it."""

from __future__ import annotations

import base64
import collections
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast, overload

from google.protobuf import json_format

from . import _batches, _files, _html, _lines
from ._connection import PATTERN, Connection, Dialogue, Remote, current
from ._lines import Line, Lines
from ._matches import Match, Matched, Template
from ._program import Path
from ._results import enum_number
from .pattern.v1 import analysis_pb2, conjecture_pb2, examples_pb2, model_pb2, service_pb2

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Inclusion:
    """Unless the inclusion holds, `witness` is a line that only the inner templates match."""

    included: bool
    syntactic: bool
    witness: str | None

    def __bool__(self) -> bool:
        return self.included


class Templates(Remote, Sequence[Template]):
    """The templates of some lines, the most frequent first. `message` is the protobuf Model.

    Wherever lines are taken, a path will do too. Further keyword arguments are then the
    command line's flags for reading, such as multiline=True.
    """

    def __init__(
        self,
        connection: Connection,
        message: model_pb2.Model,
        counts: Mapping[str, int] | None = None,
        conjecture: conjecture_pb2.Conjecture | None = None,
    ) -> None:
        super().__init__(connection)
        self.message = message
        self.conjecture = conjecture or conjecture_pb2.Conjecture()
        self._counts = dict(counts or {})
        templates = (Template.of(pattern, self._counts) for pattern in message.patterns)
        self._templates = sorted(templates, key=lambda template: -template.count)
        self._matched_before: dict[str, Template] = {}  # by id
        opening = service_pb2.MatchStreamRequest(model=message)
        self._matcher = Dialogue(PATTERN + "MatchStream", opening, service_pb2.MatchStreamResponse)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.message.SerializeToString(), self._counts, self.conjecture.SerializeToString())

    def __len__(self) -> int:
        return len(self._templates)

    @overload
    def __getitem__(self, index: int) -> Template: ...

    @overload
    def __getitem__(self, index: slice) -> list[Template]: ...

    def __getitem__(self, index: int | slice) -> Template | list[Template]:
        return self._templates[index]

    @property
    def guarantee(self) -> str:
        return self.conjecture.guarantee.summary

    @property
    def strays(self) -> list[str]:
        """The lines that `support` has left uncovered."""
        return [_lines.decode(stray.line) for stray in self.conjecture.strays]

    def match(self, line: Line) -> Match | None:
        """Return a line's template and values, or None if no template matches it."""
        try:
            text = _lines.encode(line).decode()
        except UnicodeDecodeError:
            return next(self.match_all([line]))
        request = service_pb2.MatchStreamRequest()
        request.lines.lines.append(text)
        match = self._matcher.ask(self._connection, request).matches.list[0]
        if not match.HasField("pattern"):
            return None
        template = self._matched_before.get(match.pattern.id)
        if template is None:
            template = Template.of(match.pattern, self._counts)
            self._matched_before[template.id] = template
        fields = match.fields
        return Match(template, match.values[:], {name: fields[name] for name in template.fields})

    def match_all(self, lines: Lines | Path, **reading: object) -> Iterator[Match | None]:
        """Yield the match of each line. The lines may be endless, and may pause."""
        with self._connection.call(PATTERN + "MatchStream", service_pb2.MatchStreamResponse) as call:
            templates = self._open(call)
            for batch in _batches.as_they_come(self._read(lines, reading)):
                packed = _lines.pack(batch)
                call.send(service_pb2.MatchStreamRequest(lines=packed))
                yield from self._matched(packed, call.receive(), templates).matches()

    def classify(self, lines: Lines | Path, **reading: object) -> list[Template | None]:
        """Return the template of each line, which is far quicker than cutting out the values."""
        winners: list[Template | None] = []
        for batch in self._in_bulk(lines, reading, patterns_only=True):
            winners += batch.winners()
        return winners

    def table(self, lines: Lines | Path | DataFrame, **reading: object) -> DataFrame:
        """Return a pandas frame with a row for each line: its template, and a column for each field."""
        from . import _table

        made = _table.table(self._in_bulk(lines, reading))
        if _files.is_series(lines) or (_files.is_frame(lines) and len(cast("Any", lines)) == len(made)):
            return made.set_axis(cast("Any", lines).index)
        return made

    def _open(self, call: Any, patterns_only: bool = False) -> list[Template | None]:
        call.send(service_pb2.MatchStreamRequest(model=self.message, patterns_only=patterns_only))
        call.receive()
        return [None]

    def _in_bulk(
        self, lines: Lines | Path | DataFrame, reading: dict[str, object], patterns_only: bool = False
    ) -> Iterator[Matched]:
        sent: collections.deque[examples_pb2.Examples] = collections.deque()

        def requests() -> Iterator[service_pb2.MatchStreamRequest]:
            for batch in _batches.in_bulk(self._read(lines, reading)):
                sent.append(_lines.pack(batch))
                yield service_pb2.MatchStreamRequest(lines=sent[-1])

        with self._connection.call(PATTERN + "MatchStream", service_pb2.MatchStreamResponse) as call:
            templates = self._open(call, patterns_only)
            for response in call.exchange(requests()):
                yield self._matched(sent.popleft(), response, templates)

    def _matched(
        self, lines: examples_pb2.Examples, response: service_pb2.MatchStreamResponse, templates: list[Template | None]
    ) -> Matched:
        templates += (Template.of(pattern, self._counts) for pattern in response.matches.packed.new_patterns)
        return Matched(lines.packed, response.matches.packed, templates)

    def _read(self, lines: Any, reading: dict[str, object]) -> Lines:
        lines = _files.lone_column(lines, reading)
        if not _files.is_file(lines):
            _files.refuse_options(reading)
            return cast("Lines", lines)
        return read_file(self._connection, lines, reading, self.message.records)

    def includes(self, inner: Templates, *, alphabet: str = "") -> Inclusion:
        """Say whether these templates match every line that the inner ones do."""
        request = analysis_pb2.IncludesRequest(outer=self.message, inner=inner.message, alphabet=alphabet)
        answer = self._connection.ask(PATTERN + "Includes", request, analysis_pb2.IncludesResponse).inclusion
        return Inclusion(answer.included, answer.syntactic, None if answer.included else _lines.decode(answer.witness))

    def equivalent(self, other: Templates, *, alphabet: str = "") -> bool:
        return bool(self.includes(other, alphabet=alphabet) and other.includes(self, alphabet=alphabet))

    def sample(self, *, alphabet: str = "", substitution: str | None = None, limit: int = 0) -> list[str]:
        """Return a characteristic set: lines that only these templates and their generalisations cover."""
        request = analysis_pb2.SampleRequest(model=self.message, alphabet=alphabet, limit=limit)
        request.substitution = enum_number(analysis_pb2.Substitution, substitution)
        responses = self._connection.responses(PATTERN + "Sample", request, analysis_pb2.SampleResponse)
        return [line for response in responses for line in _lines.unpack(response.examples)]

    def export(self, syntax: str = "re2") -> list[str]:
        """Translate to "re2", "grok", "loki" or "glob", the most specific first. Loki cannot express all."""
        request = analysis_pb2.ExportRequest(model=self.message)
        request.syntax = enum_number(analysis_pb2.Syntax, syntax)
        responses = self._connection.responses(PATTERN + "Export", request, analysis_pb2.ExportResponse)
        expressions = (expression for response in responses for expression in response.expressions)
        return [each.text or _lines.decode(each.raw) for each in expressions if not each.omitted]

    def save(self, path: Path) -> None:
        _files.save(path, json_format.MessageToJson(self.message, ensure_ascii=False) + "\n")

    def to_frame(self) -> DataFrame:
        return _files.frame(self._rows(), ["lines", "template", "fields"])

    def _rows(self) -> list[tuple[int, str, str]]:
        return [(template.count, template.text, ", ".join(template.fields)) for template in self]

    def __repr__(self) -> str:
        return f"<{len(self):,} templates from {sum(self._counts.values()):,} lines>"

    def _repr_html_(self) -> str:
        return _html.block(
            _html.table(["lines", "template", "fields"], self._rows()), _html.paragraph(repr(self)[1:-1])
        )


def read_file(
    connection: Connection, source: object, reading: dict[str, object], records: model_pb2.Records | None = None
) -> Iterator[Line]:
    """Have the program read a file: one gap matches every line, and its value is that line."""
    with _files.Scratch() as scratch:
        anything = scratch.model(model_pb2.Model(patterns=[model_pb2.Pattern(text="<*>")], records=records))
        for path in scratch.paths(source):
            for line in connection.run("pattern match", reading, [anything, path], scratch.names):
                match = json.loads(line)
                yield base64.b64decode(match["values_base64"][0]) if "values_base64" in match else match["values"][0]


def _unpickle(model: bytes, counts: dict[str, int], conjecture: bytes) -> Templates:
    return Templates(
        current(), model_pb2.Model.FromString(model), counts, conjecture_pb2.Conjecture.FromString(conjecture)
    )


def load_templates(connection: Connection, path: Path) -> Templates:
    """Read templates that were saved, here or by the command line."""
    return Templates(connection, _files.parse_model(path, _files.read(path), model_pb2.Model()))


def templates(connection: Connection, texts: Iterable[str], *, unit: str | None = None) -> Templates:
    """Make templates from their notation, such as "job <+> started"."""
    texts = [texts] if isinstance(texts, str) else texts
    model = model_pb2.Model(version=1, patterns=[model_pb2.Pattern(text=text) for text in texts])
    model.unit = enum_number(model_pb2.Unit, unit)
    return Templates(connection, model)
