"""The Learn call of either service. A study's stream resumes after a lost connection."""

from __future__ import annotations

import collections
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from ._call import WINDOW, Call, Outage, logger
from ._connection import Connection
from ._errors import Error, ExampleError, InputError, LimitError, ServerError, Unavailable
from ._progress import Progress
from .common.v1 import stream_pb2
from .dfa.v1 import service_pb2 as dfa_pb2
from .pattern.v1 import service_pb2 as pattern_pb2

Response = TypeVar("Response", dfa_pb2.LearnResponse, pattern_pb2.LearnResponse)
Result = TypeVar("Result")

# So many of the latest examples are kept, to name one that is refused.
_REMEMBERED = 1_000_000


@dataclass
class Batch:
    """A service's Examples message, and the caller's own values in it."""

    message: Message
    items: Sequence[object]


@dataclass
class Dialect(Generic[Response, Result]):
    """What differs between the services. `reader` makes, for each call, the function that finds a response's result."""

    method: str
    request: Callable[..., Message]
    response: type[Response]
    reader: Callable[[], Callable[[Response], Result | None]]


class Stream(Generic[Response, Result]):
    """It reads and writes in the caller's thread alone."""

    def __init__(
        self,
        connection: Connection,
        dialect: Dialect[Response, Result],
        config: Message,
        options: stream_pb2.StreamOptions,
        **opening: Any,
    ) -> None:
        self._connection = connection
        self._dialect: Dialect[Response, Result] = dialect
        self._opening = {"config": config, "options": options, **opening}
        self._options = options
        self._outage = Outage()
        self._pending: collections.deque[tuple[int, Message]] = collections.deque()  # with the offset after each
        self._recent: collections.deque[tuple[int, Sequence[object]]] = collections.deque()
        self._closed = False
        self._ended = False
        self.refusal: Error | None = None
        self.latest: Result | None = None
        self.covered = 0  # the examples that the latest result accounts for
        self.progress: Progress | None = None
        if options.study:
            options.writer.id = secrets.randbits(64)
        self._held = self._offset = self._link()

    def _link(self) -> int:
        """Open a call, and send what its first acknowledgement leaves of the pending requests."""
        self._call: Call[Response] = self._connection.call(self._dialect.method, self._dialect.response)
        self._read: Callable[[Response], Result | None] = self._dialect.reader()
        self._call.send(self._dialect.request(**self._opening))
        response = self._call.receive()
        while not self._note(response):
            response = self._call.receive()
        for _, request in self._pending:
            self._call.send(request)
        if self._closed:
            self._call.close()
        return response.ack.examples

    def _note(self, response: Response) -> bool:
        """Take a response in, and report whether it has an acknowledgement."""
        for refusal in response.refusals:
            self._refused(refusal)
        if self.progress and response.HasField("progress"):
            self.progress.show(response.progress.spent, response.progress.message)
        result = self._read(response)
        if result is not None:
            self.latest = result
            self.covered = response.conjecture.revision.examples
        while self._pending and self._pending[0][0] <= response.ack.examples:
            self._pending.popleft()
            self._outage.end()
        if self._options.study:
            self._options.writer.heard = max(self._options.writer.heard, response.ack.examples)
        return response.HasField("ack")

    def receive(self) -> Response | None:
        """Return the next response, or None at the end of the call or after reconnecting."""
        try:
            response = next(self._call, None)
        except Unavailable as error:
            if not self._options.study:
                raise
            self._reconnect(error)
            return None
        if response is None:
            self._ended = True
            if not self._closed:
                raise ServerError("the server ended the stream")
            return None
        self._note(response)
        return response

    def _reconnect(self, error: Unavailable) -> None:
        while True:
            self._outage.wait(error)
            self._options.writer.attempt += 1
            try:
                self._link()
                return
            except Unavailable as again:
                error = again

    def send(self, batch: Batch) -> None:
        request = self._dialect.request(examples=batch.message, offset=self._offset)
        self._recent.append((self._offset, batch.items))
        self._offset += len(batch.items)
        while len(self._recent) > WINDOW + 1 and self._offset - self._recent[1][0] > _REMEMBERED:
            self._recent.popleft()
        self._pending.append((self._offset, request))
        self._call.send(request)

    def settle(self, window: int = 0) -> Response | None:
        """Read until at most so many requests lack their acknowledgement, and return the last response."""
        response = None
        while len(self._pending) > window:
            response = self.receive()
        return response

    def flush(self) -> Result:
        """Return the result of batch learning on the examples so far, and stay open."""
        while True:
            self._call.send(self._dialect.request(flush=True))
            while (response := self.receive()) is not None:
                if response.conjecture.revision.cause == stream_pb2.CAUSE_FLUSHED and self.latest is not None:
                    return self.latest

    def finish(self) -> Result:
        """Return the result of batch learning, unless an example was refused."""
        if self._offset == 0:
            raise InputError("there are no examples")
        self._closed = True
        self._call.close()
        while not self._ended:
            self.receive()
        if self.refusal:
            raise self.refusal
        if self.latest is None:
            raise ServerError("the server ended the stream without a conjecture")
        return self.latest

    def take_refusal(self) -> Error | None:
        """Return the first refusal since the last call, if there was one."""
        refusal = self.refusal
        self.refusal = None
        return refusal

    def cancel(self) -> None:
        self._call.cancel()

    def learn(self, batches: Iterable[Batch], progress: Progress) -> Result:
        """Learn from all batches. After Ctrl-C, the result is the best so far that accounts for them all."""
        self.progress = progress
        try:
            for batch in batches:
                self.send(batch)
                self.settle(WINDOW)
                progress.show(None, f"reading: {self._offset - self._held:,} examples")
                if self.refusal and not self._options.study:
                    raise self.refusal
            self.settle()
            if self.refusal and not self._options.study:
                raise self.refusal
            progress.show(None, f"learning from {self._offset:,} examples")
            return self.finish()
        except KeyboardInterrupt:
            if not self._closed or self.latest is None or self.covered < self._offset or self.refusal:
                raise
            logger.warning("Interrupted: this is the best conjecture so far.")
            return self.latest
        finally:
            self.cancel()

    def follow(self, batches: Iterable[Batch]) -> Iterator[Result]:
        """Yield each conjecture, and at last the result of batch learning."""
        try:
            for batch in batches:
                before = self.latest
                self.send(batch)
                self.settle()
                if self.latest is not None and self.latest is not before:
                    yield self.latest
            yield self.finish()
        finally:
            self.cancel()

    def _example(self, position: int) -> object:
        for offset, items in self._recent:
            if offset < position <= offset + len(items):
                return items[position - offset - 1]
        return None

    def _name(self, position: int) -> str:
        example = self._example(position)
        return f"example {position}" if example is None else f"example {position}, {example!r:.200}"

    def _refused(self, refusal: stream_pb2.Refusal) -> None:
        message = f"{self._name(refusal.position)}: {refusal.message}"
        if refusal.other_position:
            message += f" ({self._name(refusal.other_position)})"
        if self._options.pace == stream_pb2.PACE_EVERY_MESSAGE:
            logger.warning("%s", message)
        if self.refusal is None and refusal.reason == "LIMIT_EXCEEDED":
            self.refusal = LimitError(message)
        elif self.refusal is None:
            examples = self._example(refusal.position), self._example(refusal.other_position)
            self.refusal = ExampleError(message, refusal.reason, refusal.position, *examples)
