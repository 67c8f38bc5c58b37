"""Paths and pandas frames, which the program reads, and the temporary files that it needs."""

from __future__ import annotations

import gzip
import importlib
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from . import _lines
from ._errors import InputError, LimitError
from ._program import Path

if TYPE_CHECKING:
    from pandas import DataFrame

M = TypeVar("M", bound=Message)
Options = TypeVar("Options")

_LARGEST_MODEL = 256 << 20


def is_frame(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_series(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def is_file(value: object) -> bool:
    """Report whether a value is a path, a list of pathlib paths, or a frame."""
    several = isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], os.PathLike)
    return several or isinstance(value, str | os.PathLike) or is_frame(value)


def lone_column(lines: Any, reading: Mapping[str, object]) -> Any:
    """Return a frame of one column as that column, which then needs no naming, and any other value as it is."""
    return lines.iloc[:, 0] if is_frame(lines) and lines.shape[1] == 1 and not reading else lines


def frame(rows: Any, columns: Iterable[str] | None = None) -> DataFrame:
    made: DataFrame = importlib.import_module("pandas").DataFrame(rows, columns=columns and list(columns))
    return made


def take_options(kind: type[Options], options: dict[str, Any]) -> Options:
    """Make a dataclass of the keyword arguments that are its fields, and remove those."""
    return kind(**{name: options.pop(name) for name in kind.__annotations__ if name in options})


def refuse_options(options: Mapping[str, object]) -> None:
    """Refuse what is left of the keyword arguments where no file is read."""
    for name in options:
        raise TypeError(f"unexpected keyword argument {name!r}; options for reading apply to files and frames alone")


def parse(line: bytes, message: M) -> M:
    return json_format.Parse(line, message, ignore_unknown_fields=True)


def read(path: Path) -> bytes:
    opener = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    with opener(path, "rb") as file:
        data: bytes = file.read(_LARGEST_MODEL + 1)
    if len(data) > _LARGEST_MODEL:
        raise LimitError(f"{path}: a model's file has at most {_LARGEST_MODEL >> 20} MiB")
    return data


def parse_model(path: Path, data: bytes, message: M) -> M:
    """Parse a model's JSON, or take the model out of what the program's learn commands print."""
    try:
        fields = json.loads(data)
        return json_format.ParseDict(fields.get("model", fields), message)
    except (ValueError, AttributeError, json_format.ParseError) as error:
        raise InputError(f"{path} is not a model of this kind: {error}") from None


def extension(path: Path) -> str:
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def save(path: Path, text: str) -> None:
    data = text.encode()
    replace(path, gzip.compress(data) if os.fspath(path).lower().endswith(".gz") else data)


def replace(path: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "wb") as file:
            file.write(data)
        if os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)


class Scratch:
    """Files for one command. `names` says what to call each in a message."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="conjecture-")
        self.names: dict[str, str] = {}

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *exception: object) -> None:
        self._folder.cleanup()

    def path(self, name: str, extension: str) -> str:
        folder = tempfile.mkdtemp(dir=self._folder.name)
        path = os.path.join(folder, name + extension)
        self.names[path] = name
        return path

    def model(self, message: Message) -> str:
        path = self.path("model", ".json")
        replace(path, json_format.MessageToJson(message).encode())
        return path

    def paths(self, source: Any) -> list[str]:
        """Return the files of a value for which is_file holds, or none for None."""
        if is_frame(source):
            return [self._write_frame(source)]
        if isinstance(source, str | os.PathLike):
            source = [source]
        return [os.path.join(os.curdir, "-") if path == "-" else os.fspath(path) for path in source or ()]

    def lines(self, source: Any) -> list[str]:
        """Return files with the lines of a path, a frame or a list."""
        if is_file(source):
            return self.paths(source)
        path = self.path("lines", ".log")
        with open(path, "wb") as file:
            for data in map(_lines.encode, source):
                if b"\n" in data:
                    raise InputError(f"{data!r:.100} holds a line break, so it cannot go with a file")
                file.write(data + (b"\r\n" if data.endswith(b"\r") else b"\n"))
        return [path]

    def _write_frame(self, table: DataFrame) -> str:
        if any(name is not None and name not in table.columns for name in table.index.names):
            table = table.reset_index()
        # pandas makes floats of whole numbers in a column that has a gap.
        table = table.convert_dtypes(infer_objects=False, convert_string=False, convert_floating=False)
        if any(_holds_lists(column) for _, column in table.items()):
            path = self.path("frame", ".jsonl")
            table.to_json(path, orient="records", lines=True, date_format="iso")
        else:
            path = self.path("frame", ".csv")
            named = not all(isinstance(name, int) for name in table.columns)
            table.to_csv(path, index=False, header=named)
        return path


def _holds_lists(column: Any) -> bool:
    cells = column.dropna().head(1) if column.dtype == object else ()
    return any(isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) for cell in cells)
