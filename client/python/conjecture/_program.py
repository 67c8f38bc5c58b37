"""The bundled program, which is the private server and the reader of files."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence

from . import _errors
from ._call import logger

Path = str | os.PathLike[str]

_NAME = "conjecture.exe" if os.name == "nt" else "conjecture"
_EXIT_NO = 1


@functools.cache
def path() -> str:
    """Return the program that was installed with this package, whatever else is on PATH."""
    if named := os.environ.get("CONJECTURE_PROGRAM"):
        return named
    packages = os.path.dirname(os.path.dirname(__file__))
    places = [os.path.join(packages, "bin", _NAME)]  # where pip install --target puts it
    for distribution in importlib.metadata.distributions(name="conjecture-learn", path=[packages]):
        places += [str(file.locate()) for file in distribution.files or () if file.name == _NAME]
    for place in places:
        if os.path.isfile(place):
            return os.path.abspath(place)
    raise _errors.ServerError("the program conjecture is missing: install conjecture-learn again")


def flags(options: Mapping[str, object]) -> list[str]:
    """Spell keyword arguments as flags: time_column="at" is --time-column=at."""
    arguments = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif isinstance(value, list | tuple):
            arguments += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            arguments.append(f"{flag}={value}")
    return arguments


def start(arguments: Sequence[str], environment: Mapping[str, str], stderr: int) -> subprocess.Popen[bytes]:
    """Start the program where a terminal's Ctrl-C does not reach it."""
    own_group = 0
    if sys.platform == "win32":
        own_group = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [path(), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
        start_new_session=True,
        creationflags=own_group,
    )


def run(
    arguments: Sequence[str], environment: Mapping[str, str], names: Mapping[str, str], keep_best: bool = False
) -> Iterator[bytes]:
    """Yield the lines that a command prints. Its messages get the caller's `names` for temporary files.

    With `keep_best`, Ctrl-C is passed on, and counts only if the command then has no result.
    """
    with tempfile.TemporaryFile() as messages, start(arguments, environment, messages.fileno()) as process:
        assert process.stdin and process.stdout
        process.stdin.close()
        try:
            try:
                yield from iter(process.stdout.readline, b"")
            except KeyboardInterrupt:
                if not keep_best:
                    raise
                process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
                last = process.stdout.readlines()
                if process.wait() != 0:
                    raise
                yield from last
            process.wait()
        finally:
            process.kill()
        messages.seek(0)
        text = messages.read().decode(errors="replace")
    text = "\n".join(line.removeprefix("conjecture: ") for line in text.splitlines())
    for temporary, name in names.items():
        text = text.replace(temporary, name)
    if process.returncode not in (0, _EXIT_NO):
        raise _errors.from_exit_code(process.returncode, text)
    if text:
        logger.warning("%s", text)
