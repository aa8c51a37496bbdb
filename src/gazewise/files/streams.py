"""Live input that never blocks for long: each source yields a message, or None when it has waited a moment."""

import os
import queue
import socket
import threading
from collections.abc import Iterator

from gazewise.core.errors import InputError

MAX_LINE_BYTES = 1 << 16
WAIT_S = 0.05
_MAX_DATAGRAM_BYTES = 1 << 16
_SOCKET_BUFFER_BYTES = 4 << 20  # some 30 s of full packets at 60 Hz, where the system allows it


def lines_from(descriptor: int) -> Iterator[bytes | None]:
    """The lines of a pipe or file until it ends. A line over the limit is cut just past it, so memory is bounded."""
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=16)

    def read() -> None:  # a thread, because Windows cannot wait on a pipe with a time limit
        try:
            while chunk := os.read(descriptor, MAX_LINE_BYTES):
                chunks.put(chunk)
        finally:
            chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    unfinished = b""
    while True:
        try:
            chunk = chunks.get(timeout=WAIT_S)
        except queue.Empty:
            yield None
            continue
        if not chunk:
            break
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        unfinished = unfinished[: MAX_LINE_BYTES + 1]
        yield from lines
        if not lines:
            yield None
    if unfinished:
        yield unfinished


def listen(address: str | int) -> socket.socket:
    """A UDP socket at PORT, on this machine alone, or at HOST:PORT. Port 0 takes any free one."""
    host, _, port = str(address).rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 1 << 16):
        raise InputError(f"cannot listen at {address!r}; give a port such as 5001, or HOST:PORT")
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind((host.strip("[]") or "127.0.0.1", int(port)))
    except (OSError, TypeError) as error:
        listener.close()
        raise InputError(
            f"cannot listen at {address} ({error}); choose a free port and an address of this machine"
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER_BYTES)
    return listener


def packets_from(listener: socket.socket) -> Iterator[bytes | None]:
    listener.settimeout(WAIT_S)
    while True:
        try:
            packet = listener.recv(_MAX_DATAGRAM_BYTES)
        except TimeoutError:
            packet = None
        yield packet
