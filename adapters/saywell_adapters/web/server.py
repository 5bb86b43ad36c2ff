"""Serves a Flask app with waitress, with graceful shutdown."""

import logging
import socket
import threading

from flask import Flask
from waitress import create_server

from saywell.errors import SaywellError
from saywell.settings import Settings
from saywell_adapters.web.app import MAX_REQUEST_BYTES
from saywell_adapters.web.sockets import DrainableListener

_DRAIN_TIMEOUT_SECONDS = 10


def create_listener(host: str, port: int) -> DrainableListener:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return DrainableListener(socket.create_server((host, port), family=family))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SaywellError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port.") from error


def serve_until_stopped(
    app: Flask, listener: DrainableListener, settings: Settings, stop_event: threading.Event
) -> None:
    """Serve until `stop_event` is set, then close `listener` and let the in-flight requests finish."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        app,
        sockets=[listener],
        threads=settings.server.threads,
        connection_limit=500,
        asyncore_use_poll=True,
        # Above the app's own limit, so that a slightly oversized upload gets the app's error message.
        max_request_body_size=2 * MAX_REQUEST_BYTES,
        # Enables `waitress.client_disconnected`, which the API uses to cancel abandoned jobs.
        channel_request_lookahead=1,
        url_scheme=(settings.public_url or "http").partition(":")[0],
        ident="Saywell",
    )
    loop_thread = threading.Thread(target=server.run, name="http", daemon=True)
    loop_thread.start()
    # The timeout lets the main thread run signal handlers on every platform.
    while not stop_event.wait(0.25):
        if not loop_thread.is_alive():
            raise SaywellError("The HTTP server's event loop exited unexpectedly.")
    # This closes only the listener. The loop runs until the last connection is closed.
    server.close()
    listener.drain_connections(_DRAIN_TIMEOUT_SECONDS)
    loop_thread.join(timeout=2)
