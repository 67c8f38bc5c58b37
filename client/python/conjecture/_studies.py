"""Studies: examples and conjectures that a server keeps under a name."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from . import _lines, _words
from ._call import Outage
from ._connection import STUDY, Connection, Remote
from ._errors import Unavailable
from ._model import Model
from ._results import enum_word
from ._templates import Templates
from .common.v1 import study_pb2
from .dfa.v1 import conjecture_pb2 as dfa_conjecture_pb2
from .dfa.v1 import examples_pb2 as dfa_examples_pb2
from .pattern.v1 import conjecture_pb2 as pattern_conjecture_pb2
from .pattern.v1 import examples_pb2 as pattern_examples_pb2


@dataclass(frozen=True)
class StudyInfo:
    """`service` is "dfa" or "pattern". `examples` counts refused and retracted ones too."""

    name: str
    service: str
    examples: int
    refused: int
    retracted: int
    revision: int
    updated: datetime.datetime

    @staticmethod
    def of(s: study_pb2.Study) -> StudyInfo:
        updated = s.update_time.ToDatetime(datetime.timezone.utc)
        return StudyInfo(s.name, s.service, s.examples, s.refused, s.retracted, s.revision, updated)


@dataclass(frozen=True)
class StoredExample:
    """A word or a line with its label. `standing` is "kept" if it counts, and `source` is the file that it came from."""

    position: int
    value: tuple[str, ...] | str
    label: bool | tuple[str, ...]
    standing: str
    source: str


class Study(Remote):
    """Add to a study, or create it, with the `study` argument of learn, mine, query or Miner."""

    def __init__(self, connection: Connection, name: str) -> None:
        super().__init__(connection)
        self.name = name

    def __repr__(self) -> str:
        return f"<study {self.name!r}>"

    def _get(self, revision: int | None) -> study_pb2.GetStudyResponse:
        request = study_pb2.GetStudyRequest(name=self.name, revision=revision)
        return self._connection.ask(STUDY + "GetStudy", request, study_pb2.GetStudyResponse)

    def info(self) -> StudyInfo:
        return StudyInfo.of(self._get(None).study)

    def model(self, revision: int = 0) -> Model | Templates | None:
        """Return the newest conjecture or an earlier one, or None if there is none yet."""
        return self._model(self._get(revision).snapshot)

    def _model(self, snapshot: study_pb2.Snapshot) -> Model | Templates | None:
        automaton = dfa_conjecture_pb2.Conjecture()
        if snapshot.conjecture.Unpack(automaton):
            return Model.of(self._connection, automaton)
        patterns = pattern_conjecture_pb2.Conjecture()
        if not snapshot.conjecture.Unpack(patterns):
            return None
        counts = pattern_conjecture_pb2.Counts()
        snapshot.counts.Unpack(counts)
        return Templates(self._connection, patterns.model, counts.lines, patterns)

    def watch(self) -> Iterator[Model | Templates]:
        """Yield the newest conjecture, and each later one. It waits for a study that does not exist yet."""
        request = study_pb2.WatchStudyRequest(name=self.name, wait=True)
        outage = Outage()
        while True:
            try:
                for response in self._connection.responses(STUDY + "WatchStudy", request, study_pb2.WatchStudyResponse):
                    outage.end()
                    request.after_revision = response.study.revision
                    if (model := self._model(response.snapshot)) is not None:
                        yield model
                return
            except Unavailable as error:
                outage.wait(error)

    def examples(self, *, all: bool = False) -> Iterator[StoredExample]:
        """Yield the examples that count or, with `all`, the refused and retracted ones too."""
        request = study_pb2.ExportStudyRequest(name=self.name, all=all)
        for run in self._connection.responses(STUDY + "ExportStudy", request, study_pb2.ExportStudyResponse):
            standing = enum_word(run, "standing")
            for position, (value, label) in enumerate(_unpack(run), start=run.offset + 1):
                yield StoredExample(position, value, label, standing, run.source)

    def retract(self, *positions: int) -> StudyInfo:
        """Learn again as if the examples at these positions had never been sent."""
        request = study_pb2.RetractExamplesRequest(name=self.name, positions=positions)
        answer = self._connection.ask(STUDY + "RetractExamples", request, study_pb2.RetractExamplesResponse)
        return StudyInfo.of(answer.study)

    def delete(self) -> None:
        request = study_pb2.DeleteStudyRequest(name=self.name)
        self._connection.ask(STUDY + "DeleteStudy", request, study_pb2.DeleteStudyResponse)


def _unpack(run: study_pb2.ExportStudyResponse) -> Iterator[tuple[tuple[str, ...] | str, bool | tuple[str, ...]]]:
    words = dfa_examples_pb2.Examples()
    lines = pattern_examples_pb2.Examples()
    if run.examples.Unpack(words):
        yield from _words.unpack(words)
    elif run.examples.Unpack(lines):
        for i, line in enumerate(_lines.unpack(lines)):
            yield line, not (lines.negative and lines.negative[i])


def study(connection: Connection, name: str) -> Study:
    """Return the study of this name."""
    return Study(connection, name)


def studies(connection: Connection) -> list[StudyInfo]:
    """List the studies by name."""
    found: list[StudyInfo] = []
    request = study_pb2.ListStudiesRequest()
    while True:
        page = connection.ask(STUDY + "ListStudies", request, study_pb2.ListStudiesResponse)
        found += map(StudyInfo.of, page.studies)
        if not page.next_page_token:
            return found
        request.page_token = page.next_page_token
