"""The way to a server, and the one that the package's functions use at present."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic

import grpc
from google.protobuf.message import Message

from . import _private, _program
from ._access import Access
from ._call import Call, Response
from ._errors import ServerError, Unavailable

DFA = "/conjecture.dfa.v1.DfaService/"
PATTERN = "/conjecture.pattern.v1.PatternService/"
STUDY = "/conjecture.common.v1.StudyService/"


class Connection:
    """Without `access` it starts a private server at its first use, and again if that one has died."""

    def __init__(self, access: Access | None = None, store: _program.Path | None = None) -> None:
        self._access = access
        self._store = store
        self._server: _private.PrivateServer | None = None
        self._lock = threading.Lock()
        self._channel = access.channel() if access else None
        self.closed = False

    def _reach(self) -> tuple[grpc.Channel, Access]:
        with self._lock:
            if self.closed:
                raise ServerError("the connection is closed")
            if self._access is None or (self._server and not self._server.alive):
                self._server = _private.PrivateServer(self._store)
                self._access = Access(self._server.address)
                self._channel = self._access.channel()
            return self._channel, self._access

    def call(self, method: str, response: type[Response]) -> Call[Response]:
        channel, access = self._reach()
        return Call(channel, method, response, access.metadata())

    def responses(self, method: str, request: Message, response: type[Response]) -> Iterator[Response]:
        """Yield the responses to one request."""
        with self.call(method, response) as call:
            call.send(request)
            call.close()
            yield from call

    def ask(self, method: str, request: Message, response: type[Response]) -> Response:
        """Return the one response to one request."""
        (answer,) = self.responses(method, request, response)
        return answer

    def run(
        self,
        command: str,
        options: Mapping[str, object],
        paths: Sequence[str],
        names: Mapping[str, str] | None = None,
    ) -> Iterator[bytes]:
        """Run a command of the program on this server, and yield the lines of JSON that it prints."""
        _, access = self._reach()
        arguments = [*command.split(), "--json", *access.flags(), *_program.flags(options), "--"]
        environment = _private.environment() | {"CONJECTURE_TOKEN": access.token}
        keep_best = command.endswith(" learn")
        return _program.run([*arguments, *paths], environment, names or {}, keep_best)

    def close(self) -> None:
        """End all calls, and the private server if there is one."""
        with self._lock:
            self.closed = True
            if self._channel:
                self._channel.close()
            if self._server:
                self._server.stop()


class Dialogue(Generic[Response]):
    """A call that stays open between questions, so that a model is sent once."""

    def __init__(self, method: str, opening: Message, response: type[Response]) -> None:
        self._method = method
        self._opening = opening
        self._response = response
        self._call: Call[Response] | None = None
        self._lock = threading.Lock()

    def ask(self, connection: Connection, request: Message) -> Response:
        with self._lock:
            if self._call is not None and self._place == (connection, os.getpid()):
                try:
                    return self._exchange(self._call, request)
                except Unavailable:
                    pass  # The server has restarted since the last question.
            self._place: tuple[Connection, int] = (connection, os.getpid())
            call = connection.call(self._method, self._response)
            weakref.finalize(self, call.cancel)
            self._exchange(call, self._opening)
            return self._exchange(call, request)

    def _exchange(self, call: Call[Response], request: Message) -> Response:
        self._call = None  # An answer that was never read would be taken for the next one.
        try:
            call.send(request)
            response = call.receive()
        except BaseException:
            call.cancel()
            raise
        self._call = call
        return response


# The newest that is open is in use.
_connections = [Connection()]


def current() -> Connection:
    return next(connection for connection in reversed(_connections) if not connection.closed)


def use(connection: Connection) -> None:
    _connections[:] = [*(other for other in _connections if not other.closed), connection]


class Remote:
    """A value whose methods call the server that it came from or, once that is closed, the current one."""

    def __init__(self, connection: Connection) -> None:
        self._origin = connection

    @property
    def _connection(self) -> Connection:
        return current() if self._origin.closed else self._origin
