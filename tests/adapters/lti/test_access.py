"""Requests every authenticated route as every kind of user, against Ana's work."""

from types import SimpleNamespace

import pytest

from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import LIS_PREFIX, STUDENT, TEACHER

DESIGNER = [f"{LIS_PREFIX}membership#ContentDeveloper"]
COURSE_MEMBERS = {"ana", "classmate", "teacher", "designer"}
STAFF, TEACHERS, OWNER = {"teacher", "designer"}, {"teacher"}, {"ana"}
#: For each route that takes an id, the clients that may use it on this course's records.
ALLOWED_CLIENTS = {
    "student.read": COURSE_MEMBERS,
    "student.ask": OWNER,
    "student.restart": STAFF,
    "practice.model": COURSE_MEMBERS,
    "practice.submit": COURSE_MEMBERS,
    **dict.fromkeys(
        (f"practice.{name}" for name in ("result", "recording", "picture", "word", "own_word", "model_word")),
        OWNER | TEACHERS,
    ),
    "practice.vowel": OWNER | TEACHERS,
    "practice.submit_word": OWNER,
    "practice.thumb": OWNER,
    "practice.cancel": OWNER,
    "practice.transcript": set(),
    "editor.edit": STAFF,
    "editor.source": STAFF,
    "editor.model": STAFF,
    **dict.fromkeys(
        (f"marking.{name}" for name in ("screen", "act_on_class", "act_on_student", "act_on_recording")),
        TEACHERS,
    ),
    "insight.report": TEACHERS,
    "insight.export": TEACHERS,
    "term.student": TEACHERS,
    "term.act_on_student": TEACHERS,
    # The scenario's item is a reading. The term tests use these routes on items of their kinds.
    **dict.fromkeys(("student.cue", "student.choose", "student.lesson", "student.start"), frozenset()),
}
#: For each route that takes no id and acts on the viewer's own course, the roles that may use it.
ALLOWED_ROLES = {
    "student.home": {"student", "teacher", "designer"},
    "student.practise": {"student", "teacher", "designer"},
    "practice.mouth": {"student", "teacher", "designer"},
    "student.link_chat": {"student"},
    "student.unlink_chat": {"student", "teacher", "designer"},
    "student.new_tab": {"student", "teacher", "designer"},
    "editor.compose": set(),
    "editor.speak": {"teacher", "designer"},
    "editor.record_model": {"teacher", "designer"},
    "insight.delete": {"teacher"},
    "insight.remedy": {"teacher"},
    **{f"term.{name}": {"teacher"} for name in ("students", "report", "act_on_course", "filter")},
    **{f"library.{name}": {"teacher", "designer"} for name in ("entries", "act", "export")},
}
FORM_ACTIONS = {
    "marking.act_on_class": "reopen",
    "marking.act_on_student": "attempt",
    "marking.act_on_recording": "count",
    "term.act_on_student": "save",
    "term.act_on_course": "rename_group",
}


@pytest.fixture(scope="module")
def matrix(harness):
    """A scenario, the route arguments that refer to its records, and (session, token) for each client."""
    lms, same_issuer_lms = harness.add_platform("canvas"), harness.add_platform("canvas")
    scenario = harness.create_scenario(lms, members={"designer": DESIGNER})
    harness.tool.telegram_bots.save(1, "saywell_bot")
    attempt_id = scenario.submit_reading("ana", heard_phones={"think": "TH IY NG K"})
    users = {"ana": "ana", "classmate": "bo", "teacher": "tea", "designer": "designer"}
    pages = {name: scenario.launch(user) for name, user in users.items()}
    # These have the same user ids and, where possible, the same context id.
    for scope, platform, deployment in (
        ("course", lms, "1"),
        ("deployment", lms, "2"),
        ("platform", same_issuer_lms, "1"),
    ):
        course = platform.add_course(deployment, tea=TEACHER, ana=STUDENT)
        if scope != "course":
            course.id = scenario.course.id
        pages |= {f"{user} in another {scope}": platform.launch(user, course) for user in course.members}
    clients = {name: (page.session, page.token) for name, page in pages.items()}
    clients |= {
        "anonymous": (lms.create_session(), ""),
        "teacher's cookie with an invalid token": (pages["teacher"].session, "x" * 43),
        "teacher's token without a cookie": (lms.create_session(), pages["teacher"].token),
        "teacher's token with Ana's cookie": (pages["ana"].session, pages["teacher"].token),
    }
    assignment = scenario.assignment
    route_arguments = {
        "assignment_id": assignment.id,
        "attempt_id": attempt_id,
        "member_id": scenario.get_member("ana").id,
        "item": int(f"{assignment.id:x}{assignment.config.items[0].key[:9]}", 16),
        "word": 1,
        "phone": 1,
        "kind": "sentence",
        "key": "a",
        "sound": "TH",
        "digest": harness.classroom.assignments.save_model_recording(
            assignment.course, harness.worker.make_recording()
        ),
    }
    route_arguments["item_id"] = route_arguments["item"]
    return SimpleNamespace(scenario=scenario, clients=clients, route_arguments=route_arguments)


def request_status(matrix, endpoint, client_name, method=None):
    harness = matrix.scenario.harness
    session, token = matrix.clients[client_name]
    rule = next(harness.app.url_map.iter_rules(f"lti.{endpoint}"))
    arguments = {name: matrix.route_arguments[name] for name in rule.arguments}
    url = harness.url + harness.app.url_map.bind("").build(rule.endpoint, arguments)
    query = {"t": token, "assignment": matrix.route_arguments["assignment_id"]}
    method = method or ("GET" if "GET" in rule.methods else "POST")
    fields = {"action": FORM_ACTIONS.get(endpoint, "preview"), "text": "Hello", "up": "1"}
    fields |= {"team": "", "group": "", "name": "Group", "page": "/lti/course?", "phone": "TH", "remove": "1"}
    body = {"data": fields, "files": {"audio": harness.worker.make_recording()}} if method == "POST" else {}
    return session.request(method, url, params=query, allow_redirects=False, **body).status_code


def test_access_tables_cover_every_route(harness):
    endpoints = {name.removeprefix("lti.") for name in harness.app.view_functions if name.startswith("lti.")}
    assert endpoints == ALLOWED_CLIENTS.keys() | ALLOWED_ROLES.keys()


@pytest.mark.parametrize("endpoint", ALLOWED_CLIENTS)
def test_route_with_id_serves_only_allowed_clients(matrix, endpoint):
    statuses = {name: request_status(matrix, endpoint, name) for name in matrix.clients}
    assert {name for name, status in statuses.items() if status < 400} == ALLOWED_CLIENTS[endpoint]
    assert max(statuses.values()) < 500


@pytest.mark.parametrize("endpoint", ALLOWED_ROLES)
def test_route_without_id_serves_only_allowed_roles(matrix, endpoint):
    roles = {"ana": "student", "teacher": "teacher", "designer": "designer", "anonymous": None}
    # With status 400 or 422, the request was authorized but a field is missing or invalid.
    authorized_roles = {
        role for name, role in roles.items() if request_status(matrix, endpoint, name) in (200, 303, 400, 422)
    }
    assert authorized_roles == ALLOWED_ROLES[endpoint]


def test_only_staff_can_post_to_editor(matrix):
    assert {
        name for name in matrix.clients if request_status(matrix, "editor.edit", name, "POST") < 400
    } == STAFF


def test_teacher_cannot_use_ids_from_another_course(harness, matrix):
    foreign_member_id, foreign_digest = matrix.route_arguments["member_id"], matrix.route_arguments["digest"]
    scenario = harness.create_scenario(matrix.scenario.lms)
    page, path = scenario.teacher_page, scenario.assignment_path
    assert page.open(f"{path}/class", student=foreign_member_id).status == 404
    assert page.post(f"{path}/students/{foreign_member_id}", action="delete", sure="on").status == 404
    item_key = scenario.assignment.config.items[0].key
    scenario.open_editor().submit(action="save", **{f"model-{item_key}": foreign_digest})
    assert harness.classroom.assignments.get(scenario.assignment.id).config.items[0].model is None
    assert "Ana" not in page.open("/lti/marks.csv").response.text


def test_student_cannot_deep_link_or_access_unopened_assignment(harness, matrix):
    lms = matrix.scenario.lms
    assert lms.launch("ana", matrix.scenario.course, deep_linking=True).status == 403
    unopened = harness.create_scenario(lms)
    home_page = lms.launch("ana", unopened.course)
    assert "once you have opened it" in home_page.text
    assert home_page.open(f"{unopened.assignment_path}/read").status == 404


def test_session_ends_after_idle_timeout_or_demotion(harness, moodle):
    scenario = harness.create_scenario(moodle)
    student_page = scenario.launch("ana")
    sql = "UPDATE lti_sessions SET used = used - 7201 WHERE member = ?"
    harness.store.database.execute(sql, scenario.get_member("ana").id)
    assert "has expired" in student_page.open("/lti/course").text
    scenario.course.members["tea"] = STUDENT
    scenario.launch("tea")
    assert scenario.teacher_page.open("/lti/marks.csv").status == 403


def test_session_token_is_not_stored_or_sent_as_referrer(harness, matrix):
    page = matrix.scenario.launch("ana")
    assert page.response.headers["Referrer-Policy"] == "same-origin"
    assert not any(page.token in line for line in harness.store.database.connection.conn.iterdump())


def test_launch_by_another_user_in_same_browser_ends_previous_sessions(harness, moodle):
    scenario = harness.create_scenario(moodle)
    teacher_page = scenario.teacher_page

    def launch_in_teacher_browser(user):
        return HtmlPage.get(
            teacher_page.session, moodle.build_login_url(user, scenario.course, scenario.link)
        ).submit()

    assert launch_in_teacher_browser("tea").status == teacher_page.open("/lti/marks.csv").status == 200
    assert launch_in_teacher_browser("ana").status == 200
    assert teacher_page.open("/lti/marks.csv").status == 403


def test_new_tab_url_is_single_use_and_does_not_extend_session(harness, moodle):
    scenario = harness.create_scenario(moodle)
    frame_page = scenario.launch("ana")
    ticket_url = frame_page.resolve(frame_page.post("/lti/tab", page=frame_page.url).response.json()["url"])
    tab_page = HtmlPage.get(moodle.create_session(), ticket_url)
    assert tab_page.url.replace(tab_page.token, frame_page.token) == frame_page.url
    assert tab_page.text == frame_page.text
    assert [HtmlPage.get(moodle.create_session(), url).status for url in (ticket_url, tab_page.url)] == [
        403,
        403,
    ]
    sql = "SELECT count(DISTINCT created) FROM lti_sessions WHERE member = ?"
    assert harness.store.database.fetch_value(sql, scenario.get_member("ana").id) == 1
    assert frame_page.post("/lti/tab", page=f"{harness.url}//elsewhere.test/lti/course").status == 400


def test_polling_does_not_restart_idle_timeout(harness, moodle):
    page, database = harness.create_scenario(moodle).teacher_page, harness.store.database
    database.execute("UPDATE lti_sessions SET used = used - 100")
    last_used = database.fetch_value("SELECT max(used) FROM lti_sessions")
    assert page.session.get(page.url, headers={"X-Poll": "1"}).ok
    assert database.fetch_value("SELECT max(used) FROM lti_sessions") == last_used
