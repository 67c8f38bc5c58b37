"""What an automaton consists of, and its forms for people and for other programs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from google.protobuf import json_format

from . import _aalpy, _files, _html
from ._connection import DFA, Connection, Remote
from ._errors import InputError, LimitError
from ._program import Path
from ._results import Transition, enum_word
from .dfa.v1 import draw_pb2, model_pb2

if TYPE_CHECKING:
    from pandas import DataFrame

# A larger automaton is drawn only on request.
_DISPLAYED_TRANSITIONS = 2_000


class Machine(Remote):
    """State 0 is the initial one. `message` is the protobuf Model."""

    def __init__(self, connection: Connection, message: model_pb2.Model, values: _aalpy.Values | None = None) -> None:
        super().__init__(connection)
        self.message = message
        self._values = values or _aalpy.Values()

    @property
    def machine(self) -> str:
        """The kind: "acceptor", "moore" or "mealy"."""
        return enum_word(self.message, "machine") if self.message.machine else "acceptor"

    @property
    def states(self) -> int:
        """The number of states."""
        return self.message.states

    @property
    def alphabet(self) -> list[str]:
        return list(self.message.alphabet)

    @property
    def accepting(self) -> frozenset[int]:
        return frozenset(self.message.accepting)

    @property
    def state_outputs(self) -> list[str | None]:
        """A Moore machine's output in each state, or None where no example has shown it."""
        return self._outputs() if self.machine == "moore" else []

    @property
    def transitions(self) -> list[Transition]:
        m = self.message
        nothing = [None] * len(m.sources)
        symbols = map(self.alphabet.__getitem__, m.symbols)
        outputs = self._outputs() if self.machine == "mealy" else nothing
        return list(map(Transition, m.sources, symbols, m.targets, outputs, m.transition_counts or nothing))

    def _output_names(self) -> list[str | None]:
        return [*self.message.output_alphabet, None]  # -1 is an unknown output

    def _outputs(self) -> list[str | None]:
        return list(map(self._output_names().__getitem__, self.message.outputs))

    def to_frame(self) -> DataFrame:
        """Return the transitions as a pandas frame."""
        table = _files.frame(self.transitions, Transition._fields)
        return table.dropna(axis="columns", how="all") if len(table) else table

    def to_svg(self, *, min_count: int = 0, min_share: float = 0) -> str:
        """Draw the automaton. With counts, hide what the sample takes less often than a number or a share."""
        return self._draw(draw_pb2.DrawRequest(min_count=min_count, min_share=min_share))

    def to_dot(self, *, joined: bool = False) -> str:
        """Return DOT with an edge for each transition, as AALpy reads it, or with parallel edges joined."""
        form = draw_pb2.DRAWING_FORMAT_GV if joined else draw_pb2.DRAWING_FORMAT_DOT
        return self._draw(draw_pb2.DrawRequest(format=form))

    def _draw(self, request: draw_pb2.DrawRequest) -> str:
        request.model.CopyFrom(self.message)
        return self._connection.ask(DFA + "Draw", request, draw_pb2.DrawResponse).text

    def to_json(self) -> str:
        return json_format.MessageToJson(self.message, ensure_ascii=False) + "\n"

    def save(self, path: Path) -> None:
        """Write a file that ends in .json, .dot, .gv or .svg."""
        writers = {".json": self.to_json, ".dot": self.to_dot, ".svg": self.to_svg}
        extension = _files.extension(path)
        if extension != ".gv" and extension not in writers:
            raise InputError(f"{path}: a model's file ends in .json, .dot, .gv or .svg")
        _files.save(path, self.to_dot(joined=True) if extension == ".gv" else writers[extension]())

    def __repr__(self) -> str:
        m = self.message
        return f"<{self.machine} with {m.states} states, {len(m.sources)} transitions and {len(m.alphabet)} symbols>"

    def _repr_svg_(self) -> str | None:
        try:
            return self.to_svg() if len(self.message.sources) <= _DISPLAYED_TRANSITIONS else None
        except LimitError:
            return None

    def _captions(self) -> list[str]:
        return [repr(self).strip("<>")]

    def _repr_html_(self) -> str:
        return _html.block(_html.image(self._repr_svg_()), *map(_html.paragraph, self._captions()))
