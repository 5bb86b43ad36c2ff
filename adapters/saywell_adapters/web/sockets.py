"""A listening socket that can drain its connections, since waitress has no graceful shutdown.

Activity is tracked on the sockets because WSGI middleware cannot see an upload or a download in progress:
waitress buffers both outside the application.
"""

import contextlib
import math
import socket
import time
from collections.abc import Buffer
from typing import Any, override
from weakref import WeakSet

#: A response takes several writes, so a connection is idle only this long after its last one.
_IDLE_DELAY_SECONDS = 0.25
_POLL_INTERVAL_SECONDS = 0.05


class _TrackedConnection(socket.socket):
    """Is busy from the first byte of a request until its response has been written completely."""

    _last_read_time = _last_flush_time = -math.inf

    @override
    def recv(self, size: int, flags: int = 0, /) -> bytes:
        self._last_read_time = time.monotonic()
        return super().recv(size, flags)

    @override
    def send(self, data: Buffer, flags: int = 0, /) -> int:
        start_time, self._last_flush_time = time.monotonic(), -math.inf
        sent_bytes = super().send(data, flags)
        if sent_bytes == memoryview(data).nbytes:
            self._last_flush_time = start_time
        return sent_bytes

    def is_busy(self) -> bool:
        is_response_pending = self._last_read_time > self._last_flush_time
        has_just_written = time.monotonic() - self._last_flush_time < _IDLE_DELAY_SECONDS
        return self.fileno() != -1 and (is_response_pending or has_just_written)


class DrainableListener(socket.socket):
    def __init__(self, listener: socket.socket) -> None:
        """Take ownership of the file descriptor of `listener`."""
        super().__init__(fileno=listener.detach())
        self._connections: WeakSet[_TrackedConnection] = WeakSet()

    @override
    def accept(self) -> tuple[socket.socket, Any]:
        accepted, address = super().accept()
        connection = _TrackedConnection(fileno=accepted.detach())
        self._connections.add(connection)
        return connection, address

    def drain_connections(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for all accepted connections to become idle, then shut them down."""
        deadline = time.monotonic() + timeout_seconds
        while time.monotonic() < deadline and any(connection.is_busy() for connection in self._connections):
            time.sleep(_POLL_INTERVAL_SECONDS)
        for connection in self._connections:
            with contextlib.suppress(OSError):  # Already closed.
                connection.shutdown(socket.SHUT_RDWR)
