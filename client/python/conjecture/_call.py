"""One gRPC call of any shape, whose errors are this package's and whose responses are whole."""

from __future__ import annotations

import logging
import queue
import random
import time
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import grpc
from google.protobuf.message import Message

from . import _errors

Response = TypeVar("Response", bound=Message)

logger = logging.getLogger("conjecture")

# A study's stream tries to reconnect for this many seconds, which outlasts a restart.
PATIENCE = 600.0
# So many requests are under way while the next is made.
WINDOW = 4


class Call(Generic[Response]):
    """Sending never blocks. On the wire, a unary call is a stream of one message each way."""

    def __init__(
        self, channel: grpc.Channel, method: str, response: type[Response], metadata: tuple[tuple[str, str], ...]
    ) -> None:
        self._response = response
        self._has_pieces = "piece" in response.DESCRIPTOR.fields_by_name
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._responses = channel.stream_stream(method)(iter(self._requests.get, None), metadata=metadata)

    def send(self, request: Message) -> None:
        self._requests.put(request.SerializeToString())

    def close(self) -> None:
        """Say that no more requests come."""
        self._requests.put(None)

    def cancel(self) -> None:
        self._responses.cancel()
        self.close()

    def __iter__(self) -> Iterator[Response]:
        return self

    def __next__(self) -> Response:
        pieces: list[bytes] = []
        while True:
            try:
                response = self._response.FromString(next(self._responses))
            except grpc.RpcError as error:
                self.close()
                raise _errors.from_status(error) from None
            piece = getattr(response, "piece") if self._has_pieces else None  # noqa: B009
            if piece is None or not piece.data:
                return response
            pieces.append(piece.data)
            if piece.last:
                return self._response.FromString(b"".join(pieces))

    def receive(self) -> Response:
        """Return the next response, of which there must be one."""
        for response in self:
            return response
        raise _errors.ServerError("the server ended the call without an answer")

    def __enter__(self) -> Call[Response]:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def exchange(self, requests: Iterable[Message]) -> Iterator[Response]:
        """Yield the one response to each request. The next requests are made while the server works."""
        owed = 0
        for request in requests:
            self.send(request)
            owed += 1
            if owed > WINDOW:
                yield self.receive()
                owed -= 1
        self.close()
        yield from self


class Outage:
    """Paces the attempts to reach a server again."""

    def __init__(self) -> None:
        self._since = 0.0
        self._pause = 0.0

    def end(self) -> None:
        self._pause = 0.0

    def wait(self, error: _errors.Unavailable) -> None:
        """Pause before another attempt, or raise the error if the outage has lasted too long."""
        if self._pause == 0:
            logger.warning("reconnecting: %s", error)
            self._since = time.monotonic()
            self._pause = 0.02
        if time.monotonic() - self._since > PATIENCE:
            raise error
        # The jitter keeps the clients of a failed server from returning all at once.
        time.sleep(random.SystemRandom().uniform(self._pause / 2, self._pause))
        self._pause = min(2 * self._pause, 2.0)
