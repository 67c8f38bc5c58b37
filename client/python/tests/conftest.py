import os
import subprocess
from pathlib import Path

import pytest

from conjecture import _program


@pytest.fixture(autouse=True, scope="session")
def own_data_folder(tmp_path_factory):
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture
def data():
    return Path(__file__).parents[3] / "examples" / "data"


class Server:
    """A shared server, which keeps its address when it is started again."""

    def __init__(self, *flags):
        self.flags = flags
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        command = [_program.path(), "serve", "--private", "--log-level=error", "--listen", self.address, *self.flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.address = self.process.stdout.readline().decode().strip()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        self.kill()
        self.start()


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*flags):
        servers.append(Server("--store", tmp_path / "studies.db", *flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
