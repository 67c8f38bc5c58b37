"""Lines of text, to and from packed batches. Bytes that are not UTF-8 are surrogate escapes, as in file names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ._errors import InputError
from .pattern.v1 import examples_pb2

Line = str | bytes
Lines = Iterable[Line]


def encode(line: Line) -> bytes:
    """Return a line's bytes, without its line end."""
    if not isinstance(line, str | bytes):
        raise InputError(f"a line is a string or bytes, not {line!r:.100}")
    data = line.encode(errors="surrogateescape") if isinstance(line, str) else line
    return data[:-1].removesuffix(b"\r") if data.endswith(b"\n") else data


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def pack(lines: Sequence[Any]) -> examples_pb2.Examples:
    text = _plain_text(lines)
    if text is not None:
        if "\n" in text:  # as an open file gives them
            lines = [line.removesuffix("\n") for line in lines]
            text = "".join(lines)
        data = text.encode()
    else:
        lines = list(map(encode, lines))
        data = b"".join(lines)
    batch = examples_pb2.Examples()
    batch.packed.data = data
    batch.packed.lengths.extend(list(map(len, lines)))
    return batch


def _plain_text(lines: Sequence[Any]) -> str | None:
    """Join lines that need no conversion one by one: those of ASCII without CR."""
    try:
        text = "".join(lines)
    except TypeError:
        return None
    return text if text.isascii() and "\r" not in text else None


def unpack(batch: examples_pb2.Examples) -> Iterator[str]:
    yield from batch.lines
    data = batch.packed.data
    start = 0
    for length in batch.packed.lengths:
        yield decode(data[start : start + length])
        start += length
