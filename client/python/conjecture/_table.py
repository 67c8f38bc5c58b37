"""Matches as a pandas frame. This module is imported at its first use, since pandas is optional."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy
import pandas

from . import _lines
from ._matches import Matched

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def table(batches: Iterable[Matched]) -> pandas.DataFrame:
    """Return a row for each line, and a column for each name of a field."""
    texts: list[str | None] = []
    parts: dict[str, list[tuple[Any, list[str]]]] = {}  # rows, and their values
    types: dict[str, set[str]] = {}
    for batch in batches:
        numbers = numpy.array(batch.answer.patterns, dtype=numpy.int64)
        lengths = numpy.array(batch.lines.lengths, dtype=numpy.int64)
        counts = numpy.array([len(template.fields) if template else 0 for template in batch.templates])[numbers]
        starts = numpy.repeat(numpy.cumsum(lengths) - lengths, counts)
        spans = numpy.array(batch.answer.field_offsets, dtype=numpy.int64).reshape(-1, 2) + starts[:, None]
        first_field = numpy.cumsum(counts) - counts
        cut = _cutter(batch.lines.data)
        order = numpy.argsort(numbers, kind="stable")
        for rows in numpy.split(order, numpy.flatnonzero(numpy.diff(numbers[order])) + 1):
            template = batch.templates[numbers[rows[0]]]
            for i, (name, kind) in enumerate(template.fields.items() if template else ()):
                own = spans[first_field[rows] + i]
                parts.setdefault(name, []).append((rows + len(texts), cut(own[:, 0].tolist(), own[:, 1].tolist())))
                types.setdefault(name, set()).add(kind)
        known = [template.text if template else None for template in batch.templates]
        texts += [known[number] for number in numbers.tolist()]
    return _frame(texts, parts, types)


def _cutter(data: bytes) -> Any:
    if data.isascii():
        text = data.decode()
        return lambda starts, ends: [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return lambda starts, ends: [_lines.decode(data[start:end]) for start, end in zip(starts, ends, strict=True)]


def _frame(
    texts: list[str | None], parts: dict[str, list[tuple[Any, list[str]]]], types: dict[str, set[str]]
) -> pandas.DataFrame:
    """Most cells are missing, so a column is made without a look at each of them, and is not copied."""
    columns: dict[str, Any] = {"template": pandas.Categorical(texts)}
    for name, pieces in parts.items():
        rows = numpy.concatenate([rows for rows, _ in pieces])
        values = list(itertools.chain.from_iterable(values for _, values in pieces))
        numbers = _numbers(values) if types[name] == {"number"} else None
        if numbers is None:
            column = pandas.array([None], dtype="string[python]").repeat(len(texts))
            column[rows] = values
        else:
            column = _number_column(len(texts), rows, numbers)
        columns[name + "_" if name == "template" else name] = column
    return pandas.DataFrame(columns, copy=False)


def _numbers(values: list[str]) -> Any:
    """Return the values as numbers, or None if that would lose something, as of 007."""
    distinct = set(values)
    if all(map(_INTEGER.fullmatch, distinct)):
        return numpy.array(list(map(int, values)), dtype=numpy.int64)
    if all(map(_DECIMAL.fullmatch, distinct)):
        return numpy.array(list(map(float, values)))
    return None


def _number_column(length: int, rows: Any, numbers: Any) -> Any:
    cells = numpy.zeros(length, dtype=numbers.dtype)
    cells[rows] = numbers
    missing = numpy.ones(length, dtype=bool)
    missing[rows] = False
    kind = pandas.arrays.IntegerArray if numbers.dtype == numpy.int64 else pandas.arrays.FloatingArray
    return kind(cells, missing)
