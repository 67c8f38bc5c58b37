"""Learning a live system by querying it."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent import futures

from . import _batches, _words
from ._aalpy import Values
from ._call import Call, Outage, logger
from ._connection import DFA, Connection
from ._errors import ExampleError, InputError, Unavailable
from ._model import Model
from ._progress import Progress, ProgressOption
from ._results import Cost, Testing, enum_number
from ._systems import SUL, Runner, System
from .common.v1 import stream_pb2
from .dfa.v1 import model_pb2, query_pb2


def query(
    connection: Connection,
    system: System | SUL | Sequence[System | SUL],
    inputs: Iterable[Hashable],
    *,
    machine: str = "mealy",
    max_cost: int | None = None,
    extra_states: int | None = None,
    reset_cost: int | None = None,
    noise: float | None = None,
    seed: int | None = None,
    hint: Model | None = None,
    examples: _words.Examples = (),
    study: str | None = None,
    on_conjecture: Callable[[Model], object] | None = None,
    progress: ProgressOption = True,
) -> Model:
    """Learn a system that has reset() and step(input), or an AALpy SUL. Ctrl-C returns the model so far.

    A list of copies of the system answers in parallel, each in a thread. Inputs and outputs may be
    any values that their str() tells apart. The learner stops by itself, or tests until `max_cost`
    inputs and resets are spent, or runs the complete test for `extra_states`. `hint` is a model of
    an older version, and `examples` are runs that are known already. With `study`, no answer is
    asked twice, even after a crash. The result's `testing` says what it has survived.
    """
    inputs = list(inputs)
    values = Values()
    values.symbols = {_words.name(symbol): symbol for symbol in inputs}
    if len(values.symbols) < len(inputs):
        raise InputError("two inputs have the same name")
    runners = [Runner(each, inputs, machine, values) for each in (system if isinstance(system, Sequence) else [system])]
    settings = query_pb2.QuerySettings(
        inputs=values.symbols,
        systems=len(runners),
        max_cost=max_cost,
        extra_states=extra_states,
        reset_cost=reset_cost,
        noise=noise,
        seed=seed,
        hint=None if hint is None else hint.message,
    )
    settings.machine = enum_number(model_pb2.Machine, machine)
    with contextlib.ExitStack() as stack:
        for runner in runners:
            stack.callback(runner.finish)
        shown = stack.enter_context(Progress(progress, "querying"))
        session = _Session(connection, settings, study, values, shown, on_conjecture)
        stack.callback(session.cancel)
        for pairs in _batches.in_bulk(_words.pairs_of(examples)):
            session.ask(query_pb2.QueryRequest(examples=_words.pack_labelled(pairs, machine), more_examples=True))
        try:
            if len(runners) == 1:
                _answer_in_turn(session, runners[0])
            else:
                _answer_in_parallel(session, runners)
        except KeyboardInterrupt:
            if session.model is None:
                raise
            logger.warning("Interrupted: this is the model so far.")
        return session.finish()


def _answer_in_turn(session: _Session, runner: Runner) -> None:
    queries = session.ask(query_pb2.QueryRequest())
    while not session.done:
        request = query_pb2.QueryRequest()
        outputs: list[str] = []
        try:
            runner.answer(queries[0], outputs)
        finally:  # Even if the system has failed, a study keeps what it has answered.
            request.answers.add(query=queries[0], outputs=outputs)
            queries = session.ask(request)


def _answer_in_parallel(session: _Session, runners: list[Runner]) -> None:
    running: dict[futures.Future[None], tuple[query_pb2.Query, list[str]]] = {}
    with contextlib.ExitStack() as stack:
        threads = [stack.enter_context(futures.ThreadPoolExecutor(1)) for _ in runners]
        queries = session.ask(query_pb2.QueryRequest())
        while not session.done:
            for each in queries:
                outputs: list[str] = []
                running[threads[each.system].submit(runners[each.system].answer, each, outputs)] = each, outputs
            ended = futures.wait(running, return_when=futures.FIRST_COMPLETED).done
            request = query_pb2.QueryRequest()
            for future in ended:
                each, outputs = running.pop(future)
                request.answers.add(query=each, outputs=outputs)
            queries = session.ask(request)
            for future in ended:
                future.result()


class _Session:
    """One run of the learner, over as many calls as it takes."""

    def __init__(
        self,
        connection: Connection,
        settings: query_pb2.QuerySettings,
        study: str | None,
        values: Values,
        progress: Progress,
        on_conjecture: Callable[[Model], object] | None,
    ) -> None:
        self._connection = connection
        self._opening = query_pb2.QueryRequest(settings=settings, more_examples=True)
        self._values = values
        self._progress = progress
        self._on_conjecture = on_conjecture
        self._last = query_pb2.QueryResponse()
        self.model: Model | None = None
        self.done = False
        if study:
            writer = stream_pb2.Writer(id=secrets.randbits(64))
            self._opening.options.CopyFrom(stream_pb2.StreamOptions(study=study, writer=writer))
        self._offset = self._link().ack.examples

    def _link(self) -> query_pb2.QueryResponse:
        self._call: Call[query_pb2.QueryResponse] = self._connection.call(DFA + "Query", query_pb2.QueryResponse)
        self._call.send(self._opening)
        return self._call.receive()

    def ask(self, request: query_pb2.QueryRequest) -> Sequence[query_pb2.Query]:
        """Send answers or examples, and return the next queries."""
        request.offset = self._offset
        outage = Outage()
        linked = True
        while True:
            try:
                if not linked:
                    self._link()
                self._call.send(request)
                response = self._call.receive()
                break
            except Unavailable as error:
                if not self._opening.options.study:
                    raise
                outage.wait(error)
                linked = False
                self._opening.options.writer.attempt += 1
                self._opening.settings.spent.CopyFrom(self._last.cost)
        self._note(response)
        return response.queries

    def _note(self, response: query_pb2.QueryResponse) -> None:
        for refusal in response.refusals:
            raise ExampleError(f"example {refusal.position}: {refusal.message}", refusal.reason, refusal.position)
        self._last = response
        self._offset = max(self._offset, response.ack.examples)
        self.done = response.done
        if response.HasField("conjecture"):
            self.model = Model(self._connection, response.conjecture.model, self._values)
            self.model.conjecture = response.conjecture
            self.model.testing = self._testing()
            if self._on_conjecture:
                self._on_conjecture(self.model)
        cost = response.cost
        states = self.model.states if self.model else 0
        self._progress.show(None, f"{states} states after {cost.inputs:,} inputs and {cost.resets:,} resets")

    def _testing(self) -> Testing:
        cost, survived = (Cost(each.inputs, each.resets) for each in (self._last.cost, self._last.survived))
        return Testing(cost, survived, self._last.proven)

    def finish(self) -> Model:
        self._call.close()
        for response in self._call:
            self._note(response)
        assert self.model is not None
        self.model.testing = self._testing()
        return self.model

    def cancel(self) -> None:
        self._call.cancel()
