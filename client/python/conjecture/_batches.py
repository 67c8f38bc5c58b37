"""Cutting a list or a generator into batches."""

from __future__ import annotations

import io
import itertools
import os
import queue
import selectors
import threading
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

Item = TypeVar("Item")

# Each batch is twice the last, up to this many items, so that the server starts early.
_LARGEST = 8_192
_SMALLEST = 1_024
# A followed batch adds at most one part in this many, so that early changes of mind show.
_GROWTH_PARTS = 20


def in_bulk(items: Iterable[Item]) -> Iterator[list[Item]]:
    source = iter(items)
    size = _SMALLEST
    while batch := list(itertools.islice(source, size)):
        yield batch
        size = min(2 * size, _LARGEST)


def followed(items: Iterable[Item], every: int | None) -> Iterator[list[Item]]:
    """Yield batches of `every` items, or else small ones that do not wait for a slow source."""
    if every is not None:
        if every < 1:
            raise ValueError("every must be at least 1")
        source = iter(items)
        return iter(lambda: list(itertools.islice(source, every)), [])
    return _growing(as_they_come(items))


def _growing(batches: Iterable[list[Item]]) -> Iterator[list[Item]]:
    sent = 0
    for batch in batches:
        start = 0
        while start < len(batch):
            part = batch[start : start + 1 + sent // _GROWTH_PARTS]
            yield part
            start += len(part)
            sent += len(part)


def as_they_come(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield what has arrived, from a source that may pause for long."""
    if isinstance(items, Sized) or (isinstance(items, io.IOBase) and items.seekable()):
        return in_bulk(items)
    if isinstance(items, io.IOBase) and os.name == "posix" and _has_descriptor(items):
        return _from_pipe(items)
    return _read_ahead(items)


def _has_descriptor(file: io.IOBase) -> bool:
    try:
        return file.fileno() >= 0
    except OSError:
        return False


def _from_pipe(pipe: Any) -> Iterator[list[Any]]:
    """Read in the caller's thread. While another thread waits in a file, closing it hangs and exiting aborts."""
    batch = []
    with selectors.DefaultSelector() as waiting:
        waiting.register(pipe, selectors.EVENT_READ)
        for line in pipe:
            batch.append(line)
            if len(batch) == _LARGEST or not waiting.select(timeout=0):
                yield batch
                batch = []
    if batch:
        yield batch


def _read_ahead(items: Iterable[Item]) -> Iterator[list[Item]]:
    arrived: queue.SimpleQueue[Item | _End] = queue.SimpleQueue()
    room = threading.Event()
    abandoned = threading.Event()

    def read() -> None:
        try:
            for item in items:
                arrived.put(item)
                while arrived.qsize() >= _LARGEST and not abandoned.is_set():
                    room.wait()
                    room.clear()
                if abandoned.is_set():
                    return
            arrived.put(_End(None))
        except BaseException as error:  # noqa: BLE001 - the caller's thread raises it
            arrived.put(_End(error))

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            batch: list[Item] = []
            for _ in range(max(arrived.qsize(), 1)):
                item = arrived.get()
                if isinstance(item, _End):
                    if batch:
                        yield batch
                    if item.error:
                        raise item.error
                    return
                batch.append(item)
            room.set()
            yield batch
    finally:
        abandoned.set()
        room.set()


class _End:
    def __init__(self, error: BaseException | None) -> None:
        self.error = error
