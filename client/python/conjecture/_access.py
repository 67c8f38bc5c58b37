"""How to reach a shared server: its address, TLS and token."""

from __future__ import annotations

import hashlib
import ipaddress
import os
import pathlib
import socket
import sys
from dataclasses import dataclass, field

import grpc

from . import _program
from ._errors import InputError

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # Pings find a frozen server.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Probing the bandwidth would add a ping to each lock-step message.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2 << 20),
]


@dataclass(frozen=True)
class Access:
    address: str
    token: str = field(default="", repr=False)
    tls: bool = False
    ca: _program.Path | None = None
    cert: _program.Path | None = None
    key: _program.Path | None = None
    insecure: bool = False

    @property
    def secure(self) -> bool:
        return bool(self.tls or self.ca or self.cert or self.key)

    def channel(self) -> grpc.Channel:
        loopback = _loopback_hosts(self.address)
        local = bool(loopback) or self.address.startswith("unix:")
        if self.token and not (local or self.secure or self.insecure):
            raise InputError(
                f"{self.address} is not on this machine: without tls=True the token would be in clear text"
            )
        options: list[tuple[str, object]] = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not local))]
        if self.secure:
            files = (pathlib.Path(path).read_bytes() if path else None for path in (self.ca, self.key, self.cert))
            return grpc.secure_channel(self.address, grpc.ssl_channel_credentials(*files), options)
        own = _own_socket(loopback, self.address) if not self.token else None
        return grpc.insecure_channel(own or self.address, options)

    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def flags(self) -> list[str]:
        """Return the same for the program, but for the token, which other users could read in a command line."""
        return _program.flags(
            {
                "server": self.address,
                "tls": self.tls,
                "tls_ca": self.ca,
                "tls_client_cert": self.cert,
                "tls_client_key": self.key,
                "insecure": self.insecure,
            }
        )


def _loopback_hosts(address: str) -> list[str]:
    host = address.rpartition(":")[0].strip("[]")
    if host.lower() == "localhost":
        return ["127.0.0.1", "::1"]
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return []
    return [str(ip)] if ip.is_loopback else []


def _data_folder() -> pathlib.Path:
    named = pathlib.Path(os.environ.get("XDG_DATA_HOME", ""))
    if named.is_absolute():
        return named / "conjecture"
    usual = {"darwin": "~/Library/Application Support", "win32": "~/AppData/Roaming"}.get(sys.platform)
    return pathlib.Path(usual or "~/.local/share").expanduser() / "conjecture"


def _own_socket(hosts: list[str], address: str) -> str | None:
    """Return the socket that this user's own server keeps beside a loopback address. Studies need no token there."""
    if not hosts or not hasattr(socket, "AF_UNIX"):
        return None
    for host in [*hosts, "any"]:
        digest = hashlib.sha256(f"{socket.gethostname()} {host}".encode()).hexdigest()
        path = str(_data_folder() / f"{address.rpartition(':')[2]}-{digest[:8]}.sock")
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(path)
            except OSError:
                continue
        return "unix:" + path
    return None
