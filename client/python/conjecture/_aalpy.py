"""AALpy's automata, to and from ours. AALpy itself is needed only to make one of its own."""

from __future__ import annotations

import importlib
from collections.abc import Hashable, Mapping
from typing import Any

from ._errors import InputError
from ._words import name
from .dfa.v1 import model_pb2

_MACHINES = {
    "Dfa": model_pb2.MACHINE_ACCEPTOR,
    "MooreMachine": model_pb2.MACHINE_MOORE,
    "MealyMachine": model_pb2.MACHINE_MEALY,
}


class Values:
    """The Python values behind the names of a model's symbols and outputs."""

    def __init__(self) -> None:
        self.symbols: dict[str, Hashable] = {}
        self.outputs: dict[str, object] = {}


def from_aalpy(automaton: Any) -> tuple[model_pb2.Model, Values]:
    kinds = [_MACHINES[kind.__name__] for kind in type(automaton).__mro__ if kind.__name__ in _MACHINES]
    if not kinds:
        raise InputError(f"{type(automaton).__name__} is not AALpy's Dfa, MooreMachine or MealyMachine")
    states = [automaton.initial_state, *(state for state in automaton.states if state is not automaton.initial_state)]
    numbers = {id(state): number for number, state in enumerate(states)}
    model = model_pb2.Model(version=1, machine=kinds[0], states=len(states))
    values = Values()
    symbols: dict[str, int] = {}
    outputs: dict[str, int] = {}

    def add_output(output: object) -> None:
        values.outputs[name(output)] = output
        model.outputs.append(outputs.setdefault(name(output), len(outputs)))

    for source, state in enumerate(states):
        if model.machine == model_pb2.MACHINE_ACCEPTOR and state.is_accepting:
            model.accepting.append(source)
        if model.machine == model_pb2.MACHINE_MOORE:
            add_output(state.output)
        for symbol, target in state.transitions.items():
            if values.symbols.setdefault(name(symbol), symbol) != symbol:
                raise InputError(f"the inputs {symbol!r} and {values.symbols[name(symbol)]!r} have the same name")
            model.sources.append(source)
            model.symbols.append(symbols.setdefault(name(symbol), len(symbols)))
            model.targets.append(numbers[id(target)])
            if model.machine == model_pb2.MACHINE_MEALY:
                add_output(state.output_fun[symbol])
    model.alphabet.extend(symbols)
    model.output_alphabet.extend(outputs)
    return model, values


def to_aalpy(model: model_pb2.Model, values: Values) -> Any:
    """Convert a deterministic model."""
    aalpy = importlib.import_module("aalpy.automata")
    symbols = _values_of(model.alphabet, values.symbols)
    outputs = [*_values_of(model.output_alphabet, values.outputs), None]  # -1 is an unknown output
    if model.machine == model_pb2.MACHINE_MEALY:
        kind = aalpy.MealyMachine
        states = [aalpy.MealyState(f"s{q}") for q in range(model.states)]
    elif model.machine == model_pb2.MACHINE_MOORE:
        kind = aalpy.MooreMachine
        states = [aalpy.MooreState(f"s{q}", outputs[output]) for q, output in enumerate(model.outputs)]
    else:
        kind = aalpy.Dfa
        accepting = set(model.accepting)
        states = [aalpy.DfaState(f"s{q}", q in accepting) for q in range(model.states)]
    for t, source in enumerate(model.sources):
        symbol = symbols[model.symbols[t]]
        states[source].transitions[symbol] = states[model.targets[t]]
        if model.machine == model_pb2.MACHINE_MEALY:
            states[source].output_fun[symbol] = outputs[model.outputs[t]]
    return kind(states[0], states)


def _values_of(names: Any, values: Mapping[str, object]) -> list[object]:
    return [values.get(each, each) for each in names]
