"""Times the classroom's pages for a whole term: `python -m benchmarks.classroom [STUDENTS] [ASSIGNMENTS]`.

Results are scripted, and one student's rows are copied to the others. Each student has one recording of each of
five sentences in every assignment. Each page is timed in process, and then in Chromium over loopback, from the
start of the navigation until it has both loaded and painted. Each figure is a median.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from flask import Flask
from playwright.sync_api import Page

from benchmarks.product.store_population import AttemptCopy, insert_copies
from benchmarks.product.timings import format_table
from saywell import Engine, Settings
from saywell.classroom import Member, PlatformUser
from saywell.curriculum.lessons import load_curriculum
from saywell.store.classroom.records import Schedule
from saywell.store.classroom.work import WorkRepository
from saywell.store.lti.sessions import Session
from saywell_adapters import lti
from saywell_adapters.web.app import create_app
from tests.support.classroom import THINK_AS_SINK, ClassroomHarness, build_config
from tests.support.lti.chromium import launch_chromium
from tests.support.lti.wsgi_server import WsgiServer

_ITEM_COUNT, _RUN_COUNT = 5, 5
_COOKIE_NAME, _BROWSER_SECRET = "saywell-browser", "secret"
_GET_LOAD_TIME = """() => new Promise((resolve) => new PerformanceObserver((entries) => resolve(
  Math.max(entries.getEntries().at(-1).startTime, performance.getEntriesByType("navigation")[0].loadEventEnd)
)).observe({type: "paint", buffered: true}))"""


def populate_course(
    harness: ClassroomHarness, student_count: int, assignment_count: int
) -> tuple[Member, Member, int]:
    """Return the teacher, a student and the last assignment's id."""
    classroom, database = harness.classroom, harness.store.database
    standalone = classroom.standalone
    standalone.invite_teacher("Teacher")
    teacher = standalone.create_course(standalone.list_teachers()[0][0], "English", "UTC")
    course = classroom.courses.get(teacher.course)
    lessons = load_curriculum().list_practice_sentences("TH")[:_ITEM_COUNT]
    config = build_config(*(lesson.text for lesson in lessons))
    with harness.store.transaction():
        students = [
            classroom.courses.enroll_user(
                course.id, PlatformUser(f"s{index}", "student", f"Student {index}", (f"Group {index % 10}",))
            )
            for index in range(student_count)
        ]
        assignments = [standalone.create_assignment(course, config) for _ in range(assignment_count)]
    source_ids = [
        harness.submit_reading(
            students[0], assignments[0], text=item.text, heard_phones=THINK_AS_SINK
        ).attempt
        for item in config.items
    ]
    source_work = classroom.grading.get_or_create_work(assignments[0], students[0].id)
    with harness.store.transaction():
        for assignment in assignments:
            classroom.assignments.update(
                assignment.id, schedule=Schedule(due=time.time() - 86_400 * assignment.id)
            )
        sql = "SELECT work.id, learner FROM work JOIN members ON members.id = member WHERE work.id != ? ORDER BY 1"
        rows = database.fetch_all(sql, source_work.id)
        insert_copies(
            database,
            [AttemptCopy(source_id, row["learner"], row["id"]) for row in rows for source_id in source_ids],
        )
        # Each assignment's recordings are made in one day of a 16-week term.
        database.execute(
            """UPDATE attempts SET created = ? - 86400 * 112.0 / ? * (
                SELECT assignment FROM submissions JOIN work ON work.id = submissions.work
                WHERE attempt = attempts.id)""",
            *(time.time(), assignment_count),
        )
        # Regrading every copy would take minutes. Only the work whose recordings are displayed is regraded.
        database.execute("UPDATE work SET standing = ?", source_work.grade_summary.model_dump_json())
        database.execute(
            """REPLACE INTO weekly_scores SELECT member, week, assignment, sum(score), count(*)
            FROM submission_scores GROUP BY 1, 2, 3"""
        )
        for member in students:
            WorkRepository(database).refresh_phone_counts(member.id)
        for member in students[:3]:
            for work in classroom.grading.list_member_work(member.id):
                classroom.grading.update_work(work.id)
    database.truncate_wal()
    return teacher, students[1], assignments[-1].id


def list_pages(teacher: Member, student: Member, assignment_id: int) -> dict[str, tuple[Member, str]]:
    """Map each page's name to its viewer and its path, to which the session token is appended."""
    assignment_path = f"assignments/{assignment_id}"
    return {
        "Assignments": (teacher, "course?"),
        "Class": (teacher, f"{assignment_path}/class?"),
        "Marking one student": (teacher, f"{assignment_path}/class?student={student.id}&"),
        "Editor": (teacher, f"{assignment_path}/edit?"),
        "Insight, one assignment": (teacher, f"insight?assignment={assignment_id}&"),
        "Insight, whole course": (teacher, "insight?"),
        "Students": (teacher, "students?"),
        "One student's term": (teacher, f"students/{student.id}?"),
        "Term report": (teacher, "report?"),
        "Library": (teacher, "library?"),
        "Student's assignments": (student, "course?"),
        "Student's assignment": (student, f"{assignment_path}/read?"),
        "CSV of the course": (teacher, "marks.csv?"),
    }


def measure_cpu_ms(app: Flask, url: str) -> float:
    client = app.test_client()
    client.set_cookie(_COOKIE_NAME, _BROWSER_SECRET)
    start_time = time.process_time()
    response = client.get(url, follow_redirects=True)
    assert response.status_code == 200, (url, response.status_code)
    return 1000 * (time.process_time() - start_time)


def measure_load_ms(page: Page, url: str) -> float:
    response = page.goto(url)
    assert response and response.ok, url
    return float(page.evaluate(_GET_LOAD_TIME))


def main(student_count: int = 300, assignment_count: int = 40) -> None:
    server = WsgiServer("localhost")
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        harness = stack.enter_context(
            ClassroomHarness(Engine(Settings(public_url=server.url)), directory / "data")
        )
        pages = list_pages(*populate_course(harness, student_count, assignment_count))
        app = create_app(harness.application)
        lti.register_routes(app, harness.application)
        stack.callback(server.start(app).stop)
        browser = stack.enter_context(
            launch_chromium(shutil.which("chromium"), directory / "profile", os.devnull)
        )
        browser.add_cookies([{"name": _COOKIE_NAME, "value": _BROWSER_SECRET, "url": server.url}])
        page, rows = browser.new_page(), []
        for name, (member, path) in pages.items():
            session = Session(member=member.id, role=member.role, deep_link=None)
            token = app.extensions["saywell.lti"].sessions.issue_token(
                session, browser_secret=_BROWSER_SECRET
            )
            url = f"{server.url}/lti/{path}t={token}"
            page.goto(f"{server.url}/static/logo.svg")  # The previous page would keep polling.
            medians = [statistics.median(measure_cpu_ms(app, url) for _ in range(_RUN_COUNT))]
            if ".csv" not in path:
                medians.append(
                    statistics.median(
                        measure_load_ms(page, f"{url}&run={index}") for index in range(_RUN_COUNT)
                    )
                )
            rows.append([name, *(f"{median:,.0f}" for median in medians), ""][:3])
    title = f"{student_count} students, {assignment_count} assignments"
    print(format_table(title, ["Page", "Server CPU ms", "Chromium ms"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
