"""Live systems, in this package's form and in AALpy's."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from . import _words
from ._aalpy import Values
from ._errors import InputError
from .dfa.v1 import query_pb2


class System(Protocol):
    """For a Moore machine or an acceptor, `reset` returns the output of the initial state."""

    def reset(self) -> object: ...

    def step(self, symbol: Any, /) -> object: ...


class SUL(Protocol):
    """AALpy's system under learning."""

    def pre(self) -> object: ...

    def step(self, letter: Any, /) -> object: ...

    def post(self) -> object: ...


class Runner:
    """Answers queries with one system."""

    def __init__(self, system: Any, inputs: Sequence[Hashable], machine: str, values: Values) -> None:
        self._is_sul = hasattr(system, "pre") and hasattr(system, "post")
        if not hasattr(system, "step") or not (self._is_sul or hasattr(system, "reset")):
            raise InputError(f"{type(system).__name__} needs reset() and step(input), or AALpy's pre, step and post")
        self._system = system
        self._inputs = inputs
        self._machine = machine
        self._values = values
        self._started = False

    def answer(self, query: query_pb2.Query, outputs: list[str]) -> None:
        """Add each step's output to a list, so that an interruption loses none."""
        for step, expected in zip(query.steps, query.expected, strict=True):
            output = self._reset() if step < 0 else self._name(self._system.step(self._inputs[step]))
            outputs.append(output)
            if expected and output != expected:
                return

    def _reset(self) -> str:
        if not self._is_sul:
            output = self._system.reset()
            return "" if self._machine == "mealy" else self._name(output)
        self.finish()
        self._system.pre()
        self._started = True
        return "" if self._machine == "mealy" else self._name(self._system.step(None))

    def finish(self) -> None:
        if self._started:
            self._started = False
            self._system.post()

    def _name(self, output: object) -> str:
        if self._machine != "acceptor":
            name = _words.name(output)
            self._values.outputs.setdefault(name, output)
            return name
        if output not in (True, False):
            raise InputError(f"an acceptor's reset and step return True or False, not {output!r:.100}")
        return "1" if output else "0"
