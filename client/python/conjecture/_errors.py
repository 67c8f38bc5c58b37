"""The exceptions, and how a gRPC status or an exit code becomes one."""

from __future__ import annotations

import grpc


class Error(Exception):
    """The base of all this package's errors."""


class InputError(Error, ValueError):
    """An option, a file, a model or an example is wrong."""


class ExampleError(InputError):
    """An example was refused.

    `position` counts from 1 through all examples sent. For a contradiction, `other` is
    the example that came first. An example is None if it is no longer at hand.
    """

    def __init__(
        self, message: str, reason: str = "", position: int = 0, example: object = None, other: object = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.position = position
        self.example = example
        self.other = other


class LimitError(Error):
    """The job is past a limit, which the message names."""


class ServerError(Error):
    """The server is out of reach, refuses the caller, or failed."""


class Unavailable(ServerError):
    """The connection was lost, so that another attempt may succeed."""


_INPUT_CODES = {
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.ALREADY_EXISTS,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.OUT_OF_RANGE,
}


def from_status(error: grpc.RpcError) -> Error:
    code = error.code()
    message = error.details() or code.name
    if code in _INPUT_CODES:
        return InputError(message)
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return LimitError(message)
    # A proxy resets the stream when the replica behind it dies.
    if code == grpc.StatusCode.UNAVAILABLE or (code == grpc.StatusCode.INTERNAL and "RST_STREAM" in message):
        return Unavailable(message)
    return ServerError(message)


def from_exit_code(code: int, message: str) -> Error:
    kinds: dict[int, type[Error]] = {2: InputError, 3: LimitError}
    return kinds.get(code, ServerError)(message or f"the program ended with exit code {code}")
