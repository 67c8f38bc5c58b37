"""Progress of long work, for a callback or as one line on a terminal or in a notebook."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable

# True shows a line where a person watches. A function gets the share done, or None, and a message.
ProgressOption = bool | Callable[[float | None, str], object]

_SECONDS_BETWEEN_LINES = 1.0


class Progress:
    def __init__(self, option: ProgressOption, message: str) -> None:
        self._callback = option if callable(option) else None
        self._share: float | None = None
        self._message = message
        self._ended = threading.Event()
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._drawer = threading.Thread(target=self._draw, daemon=True) if option is True and watched else None

    def show(self, share: float | None, message: str) -> None:
        self._share = share
        self._message = message
        if self._callback:
            self._callback(share, message)

    def _draw(self) -> None:
        start = time.monotonic()
        width = 0
        while not self._ended.wait(_SECONDS_BETWEEN_LINES):
            share = "" if self._share is None else f"{self._share:.0%} "
            line = f"{share}{self._message} ({time.monotonic() - start:.0f} s)"
            width = max(width, len(line))
            print("\r" + line.ljust(width), end="", file=sys.stderr, flush=True)
        if width:
            print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Progress:
        if self._drawer:
            self._drawer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        if self._drawer:
            self._drawer.join()
