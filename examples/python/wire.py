"""What every Python client of Learn needs beside the generated code."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from conjecture.common.v1.stream_pb2 import Piece


class Response(Protocol):
    """The LearnResponse of either service."""

    @property
    def piece(self) -> Piece: ...


def whole[R: Response](responses: Iterable[R], parse: Callable[[bytes], R]) -> Iterator[R]:
    """Yield the responses, joining those that came in pieces because they pass 4 MiB."""
    pieces: list[bytes] = []
    for response in responses:
        if not response.piece.data:
            yield response
            continue
        pieces.append(response.piece.data)
        if response.piece.last:
            yield parse(b"".join(pieces))
            pieces.clear()
