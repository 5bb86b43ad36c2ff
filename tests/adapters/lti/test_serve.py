"""Runs the LTI tool in a real `saywell serve` process, over plain HTTP on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.lti.fake_platform import FakePlatform
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.lti.platform_library import STUDENT, TEACHER
from tests.support.processes import allocate_port
from tests.support.waiting import wait_until

SAYWELL_COMMAND = [sys.executable, "-m", "saywell_adapters.cli"]
TEXT = "The train leaves in the morning."


@contextmanager
def run_server_then_kill(port, environment):
    command = [*SAYWELL_COMMAND, "serve", "--port", str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert b"listening" in process.stdout.readline()
            yield
        finally:
            process.kill()


def test_grade_and_session_survive_sigkill_during_platform_outage(tmp_path, voice_note, request):
    port, lms = allocate_port(), FakePlatform("moodle").start()
    request.addfinalizer(lms.stop)
    environment = os.environ | {
        "SAYWELL_DATA_DIR": str(tmp_path),
        "SAYWELL_PUBLIC_URL": f"http://127.0.0.1:{port}",
        "SAYWELL_COACH_WORKERS": "1",
    }
    invitation_url = subprocess.check_output(
        [*SAYWELL_COMMAND, "lti", "invite"], env=environment, text=True
    ).strip()
    course = lms.add_course(tea=TEACHER, ana=STUDENT)
    with run_server_then_kill(port, environment):
        assert lms.register_tool(invitation_url).status == 200
        link = add_assignment(lms, course, text=TEXT)
        page = lms.launch("ana", course, link)
        lms.stop()
        assert upload_recording(page, voice_note(TEXT)).response.json()["status"] == "scored"
    lms.start()
    with run_server_then_kill(port, environment):
        score = wait_until(lambda: lms.gradebook.get_score(link, "ana"), 120)
        assert f"{score:g}/100" in page.open(page.url.partition("?")[0]).text
