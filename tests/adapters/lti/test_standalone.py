"""Classes without a platform, through their pages."""

import re

import pytest
import requests
from click.testing import CliRunner

from saywell_adapters.cli import main
from tests.support.classroom import TEXT
from tests.support.lti.harness import upload_recording
from tests.support.lti.html_page import HtmlPage


@pytest.fixture
def open_url(harness):
    """A function that opens a URL in a new browser."""

    def open_url(url):
        session = requests.Session()
        session.verify, session.trust_env = str(harness.tool.settings.lti.ca_bundle), False
        return HtmlPage.get(session, url)

    return open_url


@pytest.fixture
def run_command(harness):
    def run_command(*arguments):
        environment = {
            "SAYWELL_DATA_DIR": str(harness.tool.settings.data_dir),
            "SAYWELL_PUBLIC_URL": harness.url,
        }
        result = CliRunner().invoke(main, ["teachers", *arguments], env=environment)
        assert result.exit_code == 0, result.output
        return result

    return run_command


@pytest.fixture
def create_class(open_url, run_command):
    """A function that returns a new teacher's class page for one assignment."""

    def create_class():
        classes_page = open_url(run_command("invite", "Tea").stdout.strip()).submit()
        home_page = classes_page.submit(title="Evening class", time_zone="Europe/Madrid")
        return home_page.open("/lti/compose").submit(action="save", title="Week one", text=TEXT)

    return create_class


def find_link(page, kind):
    return re.search(f'https://[^"]+/classes/{kind}/[^"]+', page.response.text)[0]


def join_class(open_url, teacher_page, name):
    return open_url(find_link(teacher_page.open("/lti/students"), "join")).submit(name=name)


def find_path(page, pattern):
    return re.search(pattern, page.response.text)[0]


def open_assignment(student_page):
    return student_page.open(find_path(student_page, r"/lti/assignments/\d+/read"))


def test_student_joins_and_is_graded_without_a_gradebook(harness, open_url, create_class):
    teacher_page, undelivered_counts = create_class(), harness.classroom.outbox.count_undelivered()
    student_page = join_class(open_url, teacher_page, "Zoë <i>")
    upload_recording(open_assignment(student_page), harness.worker.make_recording(77))
    assert re.search("Zoë <i> ?77 ?1/1 ?77", teacher_page.open("/lti/report").text)
    assert "1 of 1 marked mean 77" in teacher_page.open("/lti/course").text
    assert harness.classroom.outbox.count_undelivered() == undelivered_counts
    teacher_page.open("/lti/compose").submit(action="save", title="Week two", text=TEXT)
    assert "Week two" in student_page.open("/lti/course").text
    assert student_page.open("/lti/compose").status == 403
    assert student_page.post("/classes/", title="Mine", time_zone="UTC").status == 403


def test_one_class_never_sees_another(harness, open_url, create_class):
    teacher_page, other_teacher_page = create_class(), create_class()
    assignment_page = open_assignment(join_class(open_url, teacher_page, "Ana"))
    result_url = upload_recording(assignment_page, harness.worker.make_recording()).response.json()["url"]
    student_path = find_path(teacher_page.open("/lti/students"), r"/lti/students/\d+")
    course_path = find_path(teacher_page.open("/classes/"), r"/classes/\d+")
    for page in (other_teacher_page, join_class(open_url, other_teacher_page, "Bo")):
        for url in (result_url, student_path, assignment_page.url, teacher_page.url):
            assert page.open(url.partition("?")[0]).status in (403, 404)
        assert page.post(student_path, action="recover").status in (403, 404)
        assert "/lti/" not in page.open(course_path).url


def test_removed_student_returns_only_with_a_sign_in_link(open_url, create_class):
    teacher_page = create_class()
    old_link = find_link(teacher_page.open("/lti/students"), "join")
    student_page = join_class(open_url, teacher_page, "Ana")
    student_path = find_path(teacher_page.open("/lti/students"), r"/lti/students/\d+")
    teacher_page.post(student_path, action="remove")
    assert find_link(teacher_page.post("/lti/students", action="replace_link"), "join") != old_link
    assert student_page.open("/lti/course").status == open_url(old_link).status == 403
    sign_in_link = find_link(teacher_page.post(student_path, action="recover"), "sign-in")
    assert "Evening class" not in student_page.open("/classes/").text
    assert "Evening class" in open_url(sign_in_link).submit().text
    assert open_url(sign_in_link).status == 403


def test_diagnostic_is_set_from_one_link(create_class):
    page = create_class().open("/lti/compose", diagnostic=1).submit(action="save")
    assert "/class?" in page.url and "Diagnostic" in page.text


def test_ticked_students_are_put_in_a_group(open_url, create_class):
    teacher_page, other_teacher_page = create_class(), create_class()
    for name in ("Ana", "Bo", "Cy"):
        join_class(open_url, teacher_page, name)
    member_ids = re.findall(r'name="student" value="(\d+)"', teacher_page.open("/lti/students").response.text)
    fields = {"action": "set_group", "student": member_ids[:2], "name": "Mondays"}
    assert other_teacher_page.post("/lti/students", **fields).status == 404
    text = teacher_page.post("/lti/students", **fields).text
    assert [f"{name} Mondays" in text for name in ("Ana", "Bo", "Cy")] == [True, True, False]


def test_revoked_teacher_recovers_the_same_classes(open_url, create_class, run_command):
    teacher_page = create_class()
    teacher_id = run_command("list").stdout.splitlines()[-1].split()[0]
    run_command("revoke", teacher_id)
    assert run_command("list").stdout.endswith("classes: 1  (no access)\n")
    assert teacher_page.open("/lti/course").status == 403
    assert "Evening class" not in teacher_page.open("/classes/").text
    assert "Evening class" in open_url(run_command("recover", teacher_id).stdout.strip()).submit().text


def test_deleting_the_class_ends_its_link(harness, open_url, create_class):
    teacher_page = create_class()
    link = find_link(teacher_page.open("/lti/students"), "join")
    upload_recording(
        open_assignment(join_class(open_url, teacher_page, "Ana")), harness.worker.make_recording()
    )
    assert "Evening class" not in teacher_page.post("/lti/course/delete", sure="on").text
    assert open_url(link).status == 403


def test_sign_out_ends_the_session(create_class):
    teacher_page = create_class()
    assert "not in a class" in teacher_page.post("/classes/sign-out").text
    assert teacher_page.open("/lti/course").status == 403


def test_sign_in_link_carries_graded_work_but_no_private_practice(harness, open_url, create_class):
    teacher_page = create_class()
    upload_recording(
        open_assignment(join_class(open_url, teacher_page, "Ana")), harness.worker.make_recording(77)
    )
    student_path = find_path(teacher_page.open("/lti/students"), r"/lti/students/\d+")
    member = harness.classroom.courses.get_member(int(student_path.rpartition("/")[2]))
    practice = harness.coach.submit_attempt(member.learner, harness.worker.make_recording(), text=TEXT)
    harness.coach.score_attempt(practice.id).result(60)
    classes_page = open_url(find_link(teacher_page.post(student_path, action="recover"), "sign-in")).submit()
    home_page = HtmlPage.get(
        classes_page.session, classes_page.resolve(find_path(classes_page, r"/classes/\d+"))
    )
    assert home_page.open(f"/lti/attempts/{practice.id}/yours.mp3").status == 404
    assert harness.store.recordings.read(practice.id)
    assert harness.coach.get_progress(harness.classroom.courses.get_member(member.id).learner).attempts == 2
    assignment_page = open_assignment(home_page)
    (result_url,) = assignment_page.list_attribute_values("data-resume")
    assert "77" in assignment_page.open(result_url.partition("?")[0]).response.json()["html"]
