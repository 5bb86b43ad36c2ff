"""Graceful shutdown: the listener closes first, and requests in every phase then run to completion."""

import http.client
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import requests
from flask import Flask, request

from saywell_adapters.web import server, sockets
from tests.support.waiting import wait_until
from tests.support.web_server import run_web_server

#: Larger than the kernel's socket buffers, and smaller than waitress's output high-water mark.
DOWNLOAD_BYTES = 15 << 20


@pytest.fixture(autouse=True)
def disable_drain_timeout(monkeypatch):
    """A connection that is wrongly considered busy then blocks shutdown until the test times out."""
    monkeypatch.setattr(server, "_DRAIN_TIMEOUT_SECONDS", float("inf"))


@pytest.fixture
def transfer_app():
    app = Flask(__name__)
    app.add_url_rule("/echo", "echo", lambda: request.get_data(), methods=["POST"])
    app.add_url_rule("/download", "download", lambda: bytes(DOWNLOAD_BYTES))
    return app


def is_listening(url):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def call_during_shutdown(url, function):
    """Call `function` once the listener has closed and idle connections would have been shut down."""
    wait_until(lambda: not is_listening(url))
    time.sleep(3 * sockets._IDLE_DELAY_SECONDS)
    return function()


def test_shutdown_completes_requests_that_wait_for_scoring(application, worker):
    worker.gate.clear()
    with ThreadPoolExecutor(3) as pool:
        with run_web_server(application) as url:
            options = {"data": {"text": "so"}, "files": {"audio": b"sound"}, "timeout": 120}
            futures = [pool.submit(requests.post, f"{url}/api/assess", **options) for _ in range(2)]
            wait_until(lambda: worker.job_started.is_set() and application.queue.waiting_count)
            pool.submit(call_during_shutdown, url, worker.gate.set)
        assert [future.result().status_code for future in futures] == [200, 200]


def test_shutdown_completes_a_partial_upload(application, transfer_app):
    def finish_upload():
        with closing(connection):
            connection.send(b"world")
            return connection.getresponse().read()

    with ThreadPoolExecutor(1) as pool, run_web_server(application, transfer_app) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        connection.request("POST", "/echo", b"hello", {"Content-Length": "10"})
        # The server accepts in order, so by this response it has read the first half of the upload.
        assert requests.post(f"{url}/echo", timeout=60).ok
        future = pool.submit(call_during_shutdown, url, finish_upload)
    assert future.result() == b"helloworld"


def test_shutdown_completes_a_partial_download(application, transfer_app):
    with ThreadPoolExecutor(1) as pool, run_web_server(application, transfer_app) as url:
        response = requests.get(f"{url}/download", stream=True, timeout=60)
        future = pool.submit(call_during_shutdown, url, lambda: response.content)
    assert len(future.result()) == DOWNLOAD_BYTES


def test_shutdown_closes_idle_keep_alive_connections(application, transfer_app):
    with run_web_server(application, transfer_app) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        connection.request("POST", "/echo", b"hello")
        assert connection.getresponse().read() == b"hello"
    with closing(connection):
        assert connection.sock.recv(1) == b""
