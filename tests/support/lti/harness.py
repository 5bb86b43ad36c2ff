"""The LTI tool on loopback, with helpers that create test scenarios through its real pages."""

import re
from contextlib import ExitStack
from dataclasses import dataclass

from saywell import Settings
from saywell.application import Application
from saywell.classroom import Assignment
from saywell.jobs import ScoringQueue
from saywell_adapters import lti
from saywell_adapters.lti.grade_sender import deliver_next_grade
from saywell_adapters.web.app import create_app
from tests.support.classroom import TEXT
from tests.support.lti.fake_platform import FakeCourse, FakePlatform
from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import STUDENT, TEACHER
from tests.support.lti.wsgi_server import WsgiServer
from tests.support.scripted_scoring import ScriptedScoringWorker
from tests.support.waiting import wait_until


class LtiHarness(ExitStack):
    """Serves the tool at https://localhost. Platforms are at https://127.0.0.1, which is cross-site."""

    def __init__(self, engine, directory, authority, *, scripted=True):
        """Store data in `directory`/data. Unless `scripted`, `engine` scores the recordings."""
        super().__init__()
        self.authority = authority
        self.worker = ScriptedScoringWorker(engine)
        authority.cert_pem.write_to_path(directory / "ca.pem")
        server = WsgiServer("localhost", authority)
        self.url = server.url
        validated = Settings(public_url=self.url, lti={"ca_bundle": directory / "ca.pem", "timeout": 120})
        settings = engine.settings.model_copy(
            update={"data_dir": directory / "data", "public_url": validated.public_url, "lti": validated.lti}
        )
        queue = ScoringQueue([self.worker]) if scripted else ScoringQueue.with_thread_workers(engine)
        self.application = self.enter_context(Application(settings, engine=engine, queue=queue))
        self.coach = self.application.coach
        self.store = self.application.store
        self.classroom = self.application.classroom
        self.app = create_app(self.application)
        lti.register_routes(self.app, self.application)
        self.tool = self.app.extensions["saywell.lti"]
        self.callback(server.start(self.app).stop)

    def create_invitation(self):
        return f"{self.url}/lti/register/{self.tool.tickets.issue_ticket('invitation')}"

    def add_platform(self, family="moodle", *, register=True):
        lms = FakePlatform(family, self.authority).start()
        self.callback(lms.stop)
        if register:
            page = lms.register_tool(self.create_invitation())
            assert page.status == 200, page.text
        return lms

    def create_scenario(self, lms, text=TEXT, *, deployment="1", members=None, **editor_fields):
        """Create a course with the teacher `tea`, the students `ana` and `bo`, and one launched assignment."""
        course = lms.add_course(
            deployment, **{"tea": TEACHER, "ana": STUDENT, "bo": STUDENT} | (members or {})
        )
        link = add_assignment(lms, course, text=text, **editor_fields)
        return self.open_scenario(lms, course, link)

    def open_scenario(self, lms, course, link):
        """Launch an existing resource link as the teacher `tea`."""
        teacher_page = lms.launch("tea", course, link)
        assignment = self.classroom.assignments.get(int(re.search(r"assignments/(\d+)", teacher_page.url)[1]))
        return CourseScenario(self, lms, course, link, teacher_page, assignment)


def add_assignment(lms, course, teacher="tea", link=None, **editor_fields):
    """Complete the deep linking flow, for a new resource link or for `link`, and return the link's id."""
    editor_page = lms.launch(teacher, course, link, deep_linking=True)
    platform_page = editor_page.submit(action="save", **editor_fields).submit()
    assert platform_page.status == 200, platform_page.text
    return platform_page.text


def upload_recording(page, audio):
    """Post `audio` to the recorder of an assignment page, and poll until the result is available."""
    url = page.list_attribute_values("data-recorder")[0]
    response = page.session.post(page.resolve(url), files={"audio": audio}, timeout=120)
    while response.status_code == 202:
        response = page.session.get(page.resolve(response.json()["url"]), timeout=120)
    return HtmlPage(page.session, response)


@dataclass
class CourseScenario:
    """One course with one assignment. A `user` parameter is the platform's user id."""

    harness: LtiHarness
    lms: FakePlatform
    course: FakeCourse
    link: str
    teacher_page: HtmlPage
    assignment: Assignment

    @property
    def assignment_path(self):
        return f"/lti/assignments/{self.assignment.id}"

    def launch(self, user, **options):
        return self.lms.launch(user, self.course, self.link, **options)

    def submit_reading(self, user, overall=80, **result_options):
        """Upload a recording with a scripted result, and return the attempt id."""
        page = upload_recording(
            self.launch(user), self.harness.worker.make_recording(overall, **result_options)
        )
        return int(re.search(r"attempts/(\d+)", page.response.json()["url"])[1])

    def get_member(self, user):
        return self.harness.classroom.courses.find_member(self.assignment.course, user)

    def get_progress(self, user):
        classroom = self.harness.classroom
        return classroom.get_progress(classroom.assignments.get(self.assignment.id), self.get_member(user))

    def get_platform_score(self, user):
        return self.lms.gradebook.get_score(self.link, user)

    def deliver_grade(self, user="ana"):
        """Make one delivery try for the user's grade, skipping its backoff, and return the delivery state."""
        harness, entry = self.harness, self.get_progress(user).outbox_entry
        site = harness.classroom.courses.get(self.assignment.course).site

        def try_delivery():
            harness.store.database.execute(
                "UPDATE outbox SET due = 0 WHERE work = ? AND due IS NOT NULL", entry.work
            )
            deliver_next_grade(harness.tool, site)
            return self.get_progress(user).outbox_entry.try_count > entry.try_count

        wait_until(try_delivery)
        return self.get_progress(user).delivery_state

    def open_editor(self):
        return self.teacher_page.open(f"{self.assignment_path}/edit")

    def post_class_action(self, action):
        return self.teacher_page.post(self.assignment_path, action=action)

    def post_student_action(self, user, action, **fields):
        """Post `fields` with the hidden fields of a panel that shows the student's current work."""
        path, work = (
            f"{self.assignment_path}/students/{self.get_member(user).id}",
            self.get_progress(user).work,
        )
        fields = {
            "base_mark": work.override,
            "base_comment": work.comment,
            "total": work.extra_attempts + 1,
        } | fields
        return self.teacher_page.post(path, action=action, **fields)

    def post_submission_action(self, attempt_id, action, **fields):
        return self.teacher_page.post(f"/lti/attempts/{attempt_id}/ruling", action=action, **fields)
