"""A server for this process alone.

It listens on a Unix socket in a folder that only this user can enter. It stops when
its standard input closes, which the system sees to however this process ends.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from subprocess import Popen

from . import _program
from ._errors import ServerError

# A socket's path has at most 103 bytes, of which the temporary folder may take these.
_LONGEST_FOLDER = 70
# Of the settings in the environment, a private server takes those of the built-in services.
_SETTINGS = ("CONJECTURE_STORE", "CONJECTURE_MAX_")

_running: weakref.WeakSet[PrivateServer] = weakref.WeakSet()


def environment() -> dict[str, str]:
    """Return the environment without the settings that are meant for some other server."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CONJECTURE_") or name.startswith(_SETTINGS)
    }


class PrivateServer:
    def __init__(self, store: _program.Path | None) -> None:
        fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER or os.name == "nt"
        folder = tempfile.mkdtemp(prefix="conjecture-", dir=None if fits else "/tmp")
        self.address = "unix:" + os.path.join(folder, "socket")
        arguments = ["serve", "--private", "--listen", self.address, "--log-level", "error"]
        settings = environment() | ({"CONJECTURE_STORE": os.fspath(store)} if store else {})
        with tempfile.TemporaryFile() as log:
            self._process = _program.start(arguments, settings, log.fileno())
            self._stop = weakref.finalize(self, _stop, self._process, folder)
            _running.add(self)
            assert self._process.stdout
            if not self._process.stdout.readline():
                self.stop()
                log.seek(0)
                raise ServerError(f"the private server did not start: {log.read().decode(errors='replace').strip()}")

    @property
    def alive(self) -> bool:
        return self._stop.alive and self._process.poll() is None

    def stop(self) -> None:
        self._stop()

    def disown(self) -> None:
        """In a forked child, let go of the parent's server, so that it still ends with the parent."""
        if self._stop.detach() and self._process.stdin:
            self._process.stdin.close()


def _stop(process: Popen[bytes], folder: str) -> None:
    # All that was acknowledged is on disk, and calls that are still open would only delay a graceful stop.
    process.kill()
    process.communicate()
    shutil.rmtree(folder, ignore_errors=True)


def _disown_all() -> None:
    for server in list(_running):
        server.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
