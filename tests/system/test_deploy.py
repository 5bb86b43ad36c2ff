"""The examples in deploy/, to the extent that they run without root."""

import os
import re
import shutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import requests
import trustme

from saywell.store import Store
from tests.support.processes import ManagedProcess, allocate_port, run_command, start_saywell
from tests.support.waiting import wait_until

DEPLOY_DIRECTORY = Path(__file__).parents[2] / "deploy"
TEXT = "I think this ship is cheap."


def start_nginx(directory, port, upstream_port):
    """Run deploy/nginx.conf with only its addresses and paths replaced. Writes the CA certificate to `ca.pem`."""
    executable = (
        shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or pytest.skip("needs nginx")
    )
    authority = trustme.CA()
    authority.cert_pem.write_to_path(directory / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    for name in ("fullchain.pem", "privkey.pem"):
        certificate.private_key_and_cert_chain_pem.write_to_path(directory / name)
    example = (DEPLOY_DIRECTORY / "nginx.conf").read_text()
    site_config = (
        re.sub(r"/etc/letsencrypt/live/[^/]+|/var/log/nginx", str(directory), example)
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace(":8000;", f":{upstream_port};")
        .replace("listen 80;", f"listen 127.0.0.1:{allocate_port()};")
    )
    temp_paths = "".join(
        f"{module}_temp_path {directory};" for module in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config_path = directory / "nginx.conf"
    config_path.write_text(
        f"daemon off; master_process off; pid {directory}/pid; events {{}}\n"
        f"http {{ access_log off; {temp_paths}\n{site_config} }}"
    )
    return ManagedProcess(directory / "nginx.out", [executable, "-e", "stderr", "-c", str(config_path)])


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_server_behind_nginx_serves_and_stops_gracefully(run_cli, tmp_path, voice_note, monkeypatch):
    port, upstream_port, data_dir = allocate_port(), allocate_port(), tmp_path / "data"
    url, audio, api_key = f"https://127.0.0.1:{port}", voice_note(TEXT), "s3cret" * 4
    settings = {
        "data_dir": data_dir,
        "public_url": url,
        "server_port": upstream_port,
        "server_api_key": api_key,
    }
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    headers = {"Authorization": f"Bearer {api_key}"}

    def post_assessment(audio):
        return requests.post(f"{url}/api/assess", {"text": TEXT}, files={"audio": audio}, headers=headers)

    store = Store(data_dir)
    expired_attempt = store.attempts.add(store.learners.get_or_create("web:one").id, audio, TEXT, accent="us")
    store.database.update_row("attempts", expired_attempt.id, status="failed", created=0)
    with start_nginx(tmp_path, port, upstream_port):
        wait_until(lambda: is_listening(port))
        assert requests.get(f"{url}/lti/register/s3cret?t=s3cret").status_code == 502
        with start_saywell(
            tmp_path / "log", "serve", coach_workers=1, retention_recording_days=7, **settings
        ) as server:
            server.wait_for_log("Deleted 1 recording")
            assert post_assessment(audio).json()["status"] == "scored"
            assert post_assessment(bytes(53 << 20)).json()["reason"] == "too_long"
            assert "saywell_ready 1.0" in requests.get(f"{url}/metrics", headers=headers).text
            assert requests.get(f"{url}/metrics").status_code == 401
            assert "leads to this server" in run_cli("doctor", **settings).output

            # In-flight requests complete after SIGTERM. Suspending the worker guarantees at least two.
            worker = next(
                child for child in server.process.children() if "spawn_main" in str(child.cmdline())
            )
            worker.suspend()
            with ThreadPoolExecutor() as executor:
                futures = [executor.submit(post_assessment, audio) for _ in range(3)]
                wait_until(lambda: requests.get(f"{url}/healthz").json()["waiting"] >= 2)
                server.process.send_signal(signal.SIGTERM)
                wait_until(lambda: not is_listening(upstream_port))
                worker.resume()
                responses = [future.result() for future in futures if future.result().status_code != 502]
                assert {response.json()["status"] for response in responses} == {"scored"}
                assert len(responses) >= 2
            assert server.process.wait(90) == 0
            assert not psutil.pid_exists(worker.pid)
    nginx_log_paths = (*tmp_path.glob("*.log"), tmp_path / "nginx.out")
    logs = server.log + "".join(path.read_text() for path in nginx_log_paths)
    assert "GET 502" in logs and "s3cret" not in logs and "Traceback" not in logs


def test_systemd_unit_passes_verification(tmp_path):
    executable = shutil.which("systemd-analyze") or pytest.skip("needs systemd-analyze")
    unit_path = tmp_path / "saywell.service"
    unit = (DEPLOY_DIRECTORY / "saywell.service").read_text()
    unit_path.write_text(unit.replace("/usr/local/saywell/bin/saywell", sys.executable))
    status, output = run_command(executable, "verify", unit_path, env={**os.environ, "LC_ALL": "C"})
    assert status == 0 and "saywell.service" not in output, output
