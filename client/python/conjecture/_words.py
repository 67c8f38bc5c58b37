"""Words and their labels, to and from packed batches."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from ._errors import InputError
from .dfa.v1 import examples_pb2

# A string is a word of characters. In a list, each symbol is known by its name().
Word = str | Sequence[Hashable]
# An acceptor's label is a bool, a Moore machine's a class, and a Mealy machine's a list of outputs.
Labelled = tuple[Word, Any]
Examples = Iterable[Labelled] | Mapping[Any, Any]

_BYTE_VALUES = 256


class _Missing(Exception):
    """A symbol or an output is missing. Whoever catches this names the example."""


def name(value: object) -> str:
    """Return a value's str(), but "2" for 2.0: pandas makes floats of whole numbers in a column that has a gap."""
    if isinstance(value, str | int) or not isinstance(value, numbers.Real):
        return str(value)
    return str(int(float(value))) if float(value).is_integer() and abs(float(value)) < 2**53 else str(value)


def is_missing(value: object) -> bool:
    """Report whether a value is NaN, or pandas' NA or NaT."""
    return type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, numbers.Real) and math.isnan(value))


class _Numbers(dict[Hashable, int]):
    """Numbers values by their names, as they come."""

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, int] = {}

    def __missing__(self, value: Hashable) -> int:
        if type(value) is int and value in (0, 1):  # True and 1 would be one key, but have two names
            return self.names.setdefault("01"[value], len(self.names))
        if is_missing(value):
            raise _Missing
        number = self.names.setdefault(name(value), len(self.names))
        if isinstance(value, str) or type(value) is int:
            self[value] = number
        return number


def pairs_of(examples: Examples) -> Iterable[Labelled]:
    if getattr(examples, "ndim", 0) == 2:  # an array, such as a frame's values
        return map(tuple, cast("Any", examples))
    return examples.items() if isinstance(examples, Mapping) else examples


def pack(words: Sequence[Word]) -> examples_pb2.Examples:
    batch = examples_pb2.Examples()
    packed = batch.packed
    try:
        packed.lengths.extend(list(map(len, words)))
        text = _ascii_text(words)
        if text is not None:
            _pack_ascii(text, packed)
            return batch
        symbols = list(itertools.chain.from_iterable(words))
        numbering = _Numbers()
        numbered = list(map(numbering.__getitem__, symbols))
    except TypeError:
        raise InputError(f"a word is a string or a list of symbols, not {_first_odd(words)!r:.100}") from None
    except _Missing:
        odd = next(word for word in words if any(map(is_missing, word)))
        raise InputError(f"a symbol is missing in {list(odd)!r:.100}") from None
    packed.alphabet.extend(numbering.names)
    if len(numbering.names) <= _BYTE_VALUES:
        packed.symbol_bytes = bytes(numbered)
    else:
        packed.symbols.extend(numbered)
    return batch


def _ascii_text(words: Sequence[Word]) -> bytes | None:
    try:
        return "".join(cast("Sequence[str]", words)).encode("ascii")
    except (TypeError, UnicodeEncodeError):
        return None


def _pack_ascii(text: bytes, packed: examples_pb2.PackedExamples) -> None:
    """Number the characters with a few passes that Python makes in C."""
    alphabet = b""
    rest = text
    while rest:
        found = bytes(set(rest[:_BYTE_VALUES]))
        alphabet += found
        rest = rest.translate(None, found)
    packed.alphabet.extend(alphabet.decode())
    packed.symbol_bytes = text.translate(bytes.maketrans(alphabet, bytes(range(len(alphabet)))))


def _first_odd(words: Sequence[Word]) -> object:
    for word in words:
        try:
            len(word)
            set(word)
        except TypeError:
            return word
    return None


def pack_labelled(pairs: Sequence[Labelled], machine: str) -> examples_pb2.Examples:
    if not all(issubclass(kind, tuple | list) for kind in set(map(type, pairs))) or set(map(len, pairs)) != {2}:
        odd = next(pair for pair in pairs if not isinstance(pair, tuple | list) or len(pair) != 2)
        raise InputError(f"{odd!r:.100} is no pair of a word and its label; for words alone, use positive=")
    batch = pack([word for word, _ in pairs])
    labels = [label for _, label in pairs]
    if machine == "acceptor":
        batch.packed.accept.extend(labels if set(map(type, labels)) == {bool} else map(_verdict, pairs))
        return batch
    runs = [_outputs(word, label, machine) for word, label in pairs]
    numbering = _Numbers()
    batch.packed.output_lengths.extend(map(len, runs))
    try:
        batch.packed.outputs.extend(map(numbering.__getitem__, itertools.chain.from_iterable(runs)))
    except _Missing:
        odd = next(pair for pair, run in zip(pairs, runs, strict=True) if any(map(is_missing, run)))
        raise InputError(f"an output is missing in {odd!r:.100}") from None
    batch.packed.output_alphabet.extend(numbering.names)
    return batch


def _verdict(pair: Labelled) -> bool:
    label = pair[1]
    if (isinstance(label, numbers.Number) or hasattr(label, "dtype")) and label in (0, 1):
        return bool(label)
    raise InputError(f'the label of {pair!r:.100} is not True or False; for outputs, use machine="moore" or "mealy"')


def _outputs(word: Word, label: object, machine: str) -> Sequence[Hashable]:
    if isinstance(label, list | tuple):
        return label
    if getattr(label, "ndim", 0) == 1:  # an array or a Series
        return list(cast("Any", label))
    if machine == "mealy" and isinstance(word, str) and isinstance(label, str) and len(word) == len(label) > 1:
        raise InputError(
            f"the outputs of {(word, label)!r:.100} can be read in two ways: write list({label!r:.20}) "
            f"for one output at each step, or [{label!r:.20}] for the last one"
        )
    return [label]


def word_of(example: examples_pb2.Example) -> tuple[str, ...]:
    return tuple(example.text or example.symbols or map(str, example.numbers))


def label_of(example: examples_pb2.Example) -> bool | tuple[str, ...]:
    return example.accept if example.HasField("accept") else tuple(example.outputs)


def unpack(batch: examples_pb2.Examples) -> Iterator[tuple[tuple[str, ...], bool | tuple[str, ...]]]:
    for example in batch.list:
        yield word_of(example), label_of(example)
    packed = batch.packed
    spell = list(packed.alphabet).__getitem__ if packed.alphabet else str
    symbols = map(spell, packed.symbol_bytes or packed.symbols)
    outputs = map(list(packed.output_alphabet).__getitem__, packed.outputs)
    for i, length in enumerate(packed.lengths):
        word = tuple(itertools.islice(symbols, length))
        if packed.accept:
            yield word, packed.accept[i]
        else:
            yield word, tuple(itertools.islice(outputs, packed.output_lengths[i]))
