"""Serves a WSGI application on loopback, over HTTPS if it is given a certificate authority."""

import ssl
import threading

from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support.processes import allocate_port


class _SilentRequestHandler(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class WsgiServer:
    """`url` is available before `start`, and is the same after a restart."""

    def __init__(self, host, authority=None):
        self._ssl_context = None
        if authority:
            self._ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(host).configure_cert(self._ssl_context)
        self._port = allocate_port()
        self.url = f"{'https' if authority else 'http'}://{host}:{self._port}"
        self._server = None

    def start(self, app):
        self._server = make_server(
            "127.0.0.1", self._port, app, threaded=True, request_handler=_SilentRequestHandler
        )
        if self._ssl_context:
            # With the TLS handshake in `accept`, a browser's idle connection would block all others.
            self._server.ssl_context = self._ssl_context
            self._server.socket = self._ssl_context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
