import os
import socket
import stat
import subprocess
import sys
import time

import pytest

import conjecture

CHILD = """
import os, sys, conjecture
conjecture.learn(positive=["a"])
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
print(conjecture._connection.current()._server.address.removeprefix("unix:"), flush=True)
sys.stdin.read()
"""


def listens(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


def test_the_private_server_is_closed_to_others_and_ends_with_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", CHILD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        path = parent.stdout.readline().decode().strip()
        assert listens(path)
        assert stat.S_IMODE(os.stat(os.path.dirname(path)).st_mode) == 0o700
        parent.kill()  # Its forked child lives on.
        deadline = time.monotonic() + 60
        while listens(path):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_private_server_that_died_is_replaced():
    with conjecture.connect() as client:
        model = conjecture.learn(positive=["a"], negative=["b"])
        assert model.accepts("a")
        client._server._process.kill()
        client._server._process.wait()
        assert model.accepts("a")
    assert model.accepts("a")


def test_studies(tmp_path):
    with conjecture.connect(store=tmp_path / "s.db"):
        conjecture.learn([("a", ["x"])], machine="mealy", study="door")
        assert conjecture.learn([("b", ["y"])], study="door").classify(["a", "b"]) == [["x"], ["y"]]
        with pytest.raises(conjecture.ExampleError, match="example 3"):
            conjecture.learn([("b", ["z"])], study="door")
        study = conjecture.study("door")
        study.retract(2)
        assert [(each.position, each.label) for each in study.examples()] == [(1, ("x",)), (3, ("z",))]
        assert study.model().run("b") == next(study.watch()).run("b") == ["z"]
        (tmp_path / "app.log").write_text("job 1 started\njob 2 started\n")
        for _ in range(2):
            assert conjecture.mine(tmp_path / "app.log", study="log")[0].count == 2
        study.delete()
        assert [each.name for each in conjecture.studies()] == ["log"]


def test_search_and_retention(tmp_path):
    with conjecture.connect(store=tmp_path / "s.db"):
        labels = {format(n, "b"): n % 3 == 0 for n in range(100)}
        conjecture.learn(labels, study="thirds", algorithm="edsm")
        assert conjecture.study("thirds").search(attempts=2, work=20).evaluate(labels).accuracy == 1
        assert conjecture.study("thirds").cancel_search().search.state == "finished"
        conjecture.mine((f"job {n} started" for n in range(50_000)), study="log")
        conjecture.study("log").keep(lines=10)
        assert len(list(conjecture.study("log").examples())) < 50_000
        assert conjecture.mine(study="log")[0].count == 50_000


def test_a_study_resumes_after_the_server_is_killed(serve):
    server = serve()

    def lines():
        for n in range(30_000):
            if n in (5_000, 20_000):
                server.restart()
            yield f"job {n} started"

    with conjecture.connect(server.address):
        assert conjecture.mine(lines(), study="jobs")[0].count == 30_000
        with conjecture.Miner(study="jobs") as miner:
            server.restart()
            assert miner.add("job 7 started").template == "job <+> started"
        assert [each.value for each in conjecture.study("jobs").examples()][-2:] == [
            "job 29999 started",
            "job 7 started",
        ]


def test_tls_and_tokens(serve, tmp_path, data):
    cert, key, token = (tmp_path / name for name in ("cert.pem", "key.pem", "token"))
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    token.write_text("secret")
    server = serve("--tls-cert", cert, "--tls-key", key, "--token-file", token)
    with conjecture.connect(server.address, ca=cert, token="secret") as client:
        assert client.learn(positive=["a"]).accepts("a")
        assert client.learn(data / "smtp.txt").states == 6
    with (
        conjecture.connect(server.address, ca=cert, token="wrong"),
        pytest.raises(conjecture.ServerError, match="token"),
    ):
        conjecture.learn(positive=["a"])


def test_a_token_does_not_leave_the_machine_in_clear_text():
    with pytest.raises(conjecture.InputError, match="clear text"):
        conjecture.connect("server.invalid:7350", token="secret")
