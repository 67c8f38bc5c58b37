"""Studies: examples and conjectures that a server keeps under a name."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from . import _lines, _words
from ._call import Outage, logger
from ._connection import STUDY, Connection, Remote
from ._errors import ServerError, Unavailable
from ._model import Model
from ._progress import Progress, ProgressOption
from ._results import enum_word
from ._templates import Templates
from .common.v1 import study_pb2
from .dfa.v1 import conjecture_pb2 as dfa_conjecture_pb2
from .dfa.v1 import examples_pb2 as dfa_examples_pb2
from .pattern.v1 import conjecture_pb2 as pattern_conjecture_pb2
from .pattern.v1 import examples_pb2 as pattern_examples_pb2


@dataclass(frozen=True)
class Search:
    """`state` is "running", "finished", "cancelled", "outdated" or "failed". Of the attempts, `needed` matter."""

    state: str
    done: int
    needed: int
    best_seed: int | None


@dataclass(frozen=True)
class StudyInfo:
    """`service` is "dfa" or "pattern".

    `examples` counts refused and retracted ones too. `dropped` is the position up to which `keep` has dropped them.
    """

    name: str
    service: str
    examples: int
    refused: int
    retracted: int
    dropped: int
    revision: int
    updated: datetime.datetime
    search: Search | None

    @staticmethod
    def of(s: study_pb2.Study) -> StudyInfo:
        updated = s.update_time.ToDatetime(datetime.timezone.utc)
        search = None
        if s.HasField("search"):
            best_seed = s.search.best_seed if s.search.best_revision else None
            search = Search(enum_word(s.search, "state"), s.search.done, s.search.needed, best_seed)
        return StudyInfo(s.name, s.service, s.examples, s.refused, s.retracted, s.dropped, s.revision, updated, search)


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
        for response in self._changes(wait=True):
            if (model := self._model(response.snapshot)) is not None:
                yield model

    def _changes(self, wait: bool) -> Iterator[study_pb2.WatchStudyResponse]:
        request = study_pb2.WatchStudyRequest(name=self.name, wait=wait)
        outage = Outage()
        while True:
            try:
                for response in self._connection.responses(STUDY + "WatchStudy", request, study_pb2.WatchStudyResponse):
                    outage.end()
                    request.after_revision = response.study.revision
                    yield response
                return
            except Unavailable as error:
                outage.wait(error)

    def start_search(self, *, attempts: int = 0, work: int = 0, seed: int = 0) -> StudyInfo:
        """Queue attempts at a better automaton, which every server on the store takes up, and return."""
        request = study_pb2.StartSearchRequest(name=self.name, attempts=attempts, work=work, seed=seed)
        return StudyInfo.of(self._connection.ask(STUDY + "StartSearch", request, study_pb2.StartSearchResponse).study)

    def search(self, *, attempts: int = 0, work: int = 0, seed: int = 0, progress: ProgressOption = True) -> Model:
        """Start a search and wait for its result. After Ctrl-C it goes on, until `cancel_search`."""
        self.start_search(attempts=attempts, work=work, seed=seed)
        with Progress(progress, "searching") as shown:
            for response in self._changes(wait=False):
                search = response.study.search
                if search.state != study_pb2.SEARCH_STATE_RUNNING:
                    break
                shown.show(search.done / search.needed, f"{search.done} of {search.needed} attempts done")
        model = self.model(search.best_revision)
        if search.state != study_pb2.SEARCH_STATE_FINISHED or not isinstance(model, Model):
            raise ServerError(f"the search is {enum_word(search, 'state')}. {search.failure}".strip())
        return model

    def cancel_search(self) -> StudyInfo:
        request = study_pb2.CancelSearchRequest(name=self.name)
        return StudyInfo.of(self._connection.ask(STUDY + "CancelSearch", request, study_pb2.CancelSearchResponse).study)

    def keep(self, *, lines: int = 0, age: datetime.timedelta | None = None) -> StudyInfo:
        """Keep only a log's last lines, or its recent ones, and drop the others for good. With neither, keep all."""
        request = study_pb2.SetRetentionRequest(name=self.name, retention=study_pb2.Retention(examples=lines))
        if age is not None:
            request.retention.age.FromTimedelta(age)
        return StudyInfo.of(self._connection.ask(STUDY + "SetRetention", request, study_pb2.SetRetentionResponse).study)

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
        answer = self._connection.ask(STUDY + "DeleteStudy", request, study_pb2.DeleteStudyResponse)
        if answer.warning:
            logger.warning("%s", answer.warning)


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
