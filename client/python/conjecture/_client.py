"""The package's functions, as methods of one server or on whichever is current."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from . import _connection, _learn, _log_diff, _mine, _model, _order, _query, _studies, _templates
from ._access import Access
from ._errors import InputError
from ._program import Path

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Client(_connection.Connection):
    """A connection to one server, with the package's functions as its methods."""

    learn = _learn.learn
    conjectures = _learn.conjectures
    query = _query.query
    load = _model.load
    from_aalpy = _model.from_aalpy
    judge_order = _order.judge_order
    mine = _mine.mine
    load_templates = _templates.load_templates
    templates = _templates.templates
    diff_logs = _log_diff.diff_logs
    study = _studies.study
    studies = _studies.studies

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    tls: bool = False,
    ca: Path | None = None,
    cert: Path | None = None,
    key: Path | None = None,
    insecure: bool = False,
    store: Path | None = None,
) -> Client:
    """Use the server at "HOST:PORT" or "unix:PATH" from now on, until the result is closed.

    The token is by default that in CONJECTURE_TOKEN. It leaves this machine only over TLS, unless
    that is `insecure`. `ca`, `cert` and `key` are PEM files, and imply TLS. Without an address
    the server is a private one, which keeps studies in the SQLite file or PostgreSQL URL `store`.
    """
    if address is None:
        client = Client(store=store)
    elif store is not None:
        raise InputError("store is for a private server; a shared one keeps studies in its own")
    else:
        token = os.environ.get("CONJECTURE_TOKEN", "") if token is None else token
        client = Client(Access(address, token.strip(), tls, ca, cert, key, insecure))
    _connection.use(client)
    return client


def on_current(
    method: Callable[Concatenate[_connection.Connection, Parameters], Result],
) -> Callable[Parameters, Result]:
    @functools.wraps(method)
    def function(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        return method(_connection.current(), *arguments, **keywords)

    signature = inspect.signature(method)
    vars(function)["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    function.__module__ = "conjecture"
    return function
