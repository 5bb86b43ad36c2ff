import os
import re
import signal
import socket
import subprocess
import sys

import psutil
import requests

from tests.support.processes import has_exited
from tests.support.waiting import wait_until

SERVE_COMMAND = [sys.executable, "-m", "saywell_adapters.cli", "serve", "--port"]
PHONE_OPTIONS = ["--phone", "--phone-address", "127.0.0.1", "--phone-port", "0"]


def test_serve_mounts_all_routes_and_exits_cleanly_on_sigterm(tmp_path, voice_note):
    environment = {**os.environ, "SAYWELL_DATA_DIR": str(tmp_path), "SAYWELL_COACH_WORKERS": "1"}
    pipe_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*SERVE_COMMAND, "0", *PHONE_OPTIONS], env=environment, **pipe_options) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]
            invitation_line = next(line for line in server.stdout if "/join/" in line)
            assert re.search(r"open https://127.0.0.1:\d+/join/", invitation_line)
            assert "Record" in requests.get(url).text
            assert requests.get(f"{url}/healthz").json()["status"] == "ok"
            assert requests.get(f"{url}/lti/jwks").json()["keys"]
            files = {"audio": voice_note("I think so")}
            assert requests.post(f"{url}/api/assess", {"text": "I think so"}, files=files).json()["scores"]
            child_processes = psutil.Process(server.pid).children()
            server.send_signal(signal.SIGTERM)
            _, stderr = server.communicate(timeout=90)
        finally:
            server.kill()
    assert server.returncode == 0
    assert "Traceback" not in stderr
    wait_until(lambda: all(map(has_exited, child_processes)))


def test_port_in_use_prints_a_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = subprocess.run(
            [*SERVE_COMMAND, str(listener.getsockname()[1])], capture_output=True, text=True
        )
    assert process.returncode == 1
    assert re.fullmatch(r"Error: Cannot listen on 127.0.0.1, port \d+: .* --port.\n", process.stderr)
