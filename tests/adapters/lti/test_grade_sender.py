import time
from datetime import datetime

import pytest

from saywell_adapters.lti import create_grade_sender
from tests.support.lti.gradebook import CANVAS_SUBMISSION_EXTENSION, GradebookCell
from tests.support.lti.platform_library import RESULT_SCOPE, ROSTER_SCOPE, SCORE_SCOPE
from tests.support.waiting import wait_until


def get_delivery_state(scenario, user="ana"):
    return scenario.get_progress(user).delivery_state


def backdate_grade_change(scenario, user, seconds):
    work_id = scenario.get_progress(user).work.id
    scenario.harness.store.database.execute(
        "UPDATE outbox SET changed = changed - ? WHERE work = ?", seconds, work_id
    )


def test_rapid_changes_are_delivered_in_order_with_two_senders(harness, lms):
    scenario = harness.create_scenario(lms)
    with create_grade_sender(harness.application), create_grade_sender(harness.application):
        scenario.submit_reading("bo", 50)
        scenario.submit_reading("ana", 60)
        for grade in range(61, 70):
            scenario.post_student_action("ana", "save", mark=grade, comment="Well read")
        wait_until(
            lambda: get_delivery_state(scenario, "ana") == get_delivery_state(scenario, "bo") == "delivered"
        )
    scores = [post["scoreGiven"] for post in lms.gradebook.posts if post["userId"] == "ana"]
    assert scores == sorted(set(scores))
    assert [scenario.get_platform_score(user) for user in ("ana", "bo")] == [69, 50]
    assert lms.request_paths.count("/token") == 1
    assert "In the gradebook" in scenario.launch("ana").text


def test_comment_is_not_duplicated_and_grade_can_be_cleared(harness, lms):
    scenario = harness.create_scenario(lms)
    scenario.launch("ana")
    for grade in (40, 45):
        scenario.post_student_action("ana", "save", mark=grade, comment="Heard in class")
        assert scenario.deliver_grade() == "delivered"
    assert lms.gradebook.cells[scenario.link, "ana"].comments == ["Heard in class"]
    scenario.post_student_action("ana", "save", mark="", comment="")
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("none", None)


def test_comment_without_grade_is_not_enqueued(harness, moodle):
    scenario = harness.create_scenario(moodle)
    scenario.launch("ana")
    scenario.post_student_action("ana", "save", comment="Please hand this in")
    assert scenario.get_progress("ana").outbox_entry is None
    assert "Please hand this in" in scenario.launch("ana").text


def test_canvas_gets_one_submission_per_counted_attempt_with_timestamp_and_review_url(harness, canvas):
    scenario = harness.create_scenario(canvas)
    scenario.submit_reading("ana", 60)
    scenario.deliver_grade()
    attempt_id = scenario.submit_reading("ana", 70)
    scenario.deliver_grade()
    scenario.post_student_action("ana", "save", mark=75)
    scenario.deliver_grade()
    cell = canvas.gradebook.cells[scenario.link, "ana"]
    assert (cell.score, cell.submission_count) == (75, 2)
    submitted_at = datetime.fromisoformat(cell.submitted_at).timestamp()
    assert submitted_at == pytest.approx(harness.store.attempts.get(attempt_id).created, abs=0.002)

    def launch_review_url(user, course=scenario.course):
        return canvas.launch(user, course, target_url=cell.review_url)

    assert f"student={scenario.get_member('ana').id}" in launch_review_url("tea").url
    assert launch_review_url("ana").status == 200
    assert launch_review_url("bo").status == 403
    assert launch_review_url("tea", harness.create_scenario(canvas).course).status == 403

    canvas.gradebook.max_submission_count = 0
    scenario.submit_reading("bo", 55)
    assert (scenario.deliver_grade("bo"), scenario.get_platform_score("bo")) == ("delivered", 55)


def test_moodle_gets_no_canvas_extension_and_supports_submission_review(harness, moodle):
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana")
    scenario.deliver_grade()
    assert CANVAS_SUBMISSION_EXTENSION not in moodle.gradebook.posts[0]
    assert f"student={scenario.get_member('ana').id}" in scenario.launch("tea", review_user="ana").url
    assert scenario.launch("bo", review_user="ana").status == 403


@pytest.mark.parametrize(
    ("response", "expected_message", "is_transient"),
    [
        (("busy", 503), "answered 503", True),
        (({}, 429), "answered 429", True),
        (("403 Forbidden (Rate Limit Exceeded)", 403), "answered 403", True),
        (({}, 401), "answered 401", True),
        (("", 302, {"Location": "/openid"}), "answered 302", True),
        (("<html>Please sign in</html>", 200), "made no sense", True),
        (({"error": "This assignment is still unpublished"}, 422), "unpublished", False),
    ],
)
def test_failure_is_shown_to_teacher_and_retried(harness, moodle, response, expected_message, is_transient):
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana", 77)
    moodle.score_error_response = response
    assert scenario.deliver_grade() == "failed"
    assert (scenario.get_progress("ana").outbox_entry.due < time.time() + 10) == is_transient
    assert expected_message in scenario.launch("tea").text
    assert "not in the gradebook yet" in scenario.launch("ana").text
    moodle.score_error_response = None
    scenario.post_class_action("resend")
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 77)
    assert moodle.request_paths.count("/token") == (2 if response[1] == 401 else 1)


def test_grade_is_delivered_after_outage_and_sender_restart(harness, lms):
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana", 77)
    lms.stop()
    with create_grade_sender(harness.application):
        wait_until(lambda: get_delivery_state(scenario) == "failed")
    assert "could not be reached" in scenario.get_progress("ana").outbox_entry.error
    lms.start()
    with create_grade_sender(harness.application):
        wait_until(lambda: scenario.get_platform_score("ana") == 77)


def test_unconfirmed_delivery_recovers_after_timeout_or_crash(harness, moodle, monkeypatch):
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana", 70)
    scenario.deliver_grade()
    scenario.submit_reading("ana", 77)
    moodle.score_response_gate.clear()
    with monkeypatch.context() as patch:
        short_timeout_settings = harness.application.settings.lti.model_copy(update={"timeout": 0.5})
        patch.setattr(harness.tool.http_client, "_settings", short_timeout_settings)
        wait_until(lambda: scenario.deliver_grade() == "failed" and scenario.get_platform_score("ana") == 77)
    assert scenario.get_progress("ana").outbox_entry.unconfirmed
    moodle.score_response_gate.set()
    wait_until(lambda: scenario.deliver_grade() == "delivered")

    # Simulate a crash between posting a score and recording the success.
    scenario.submit_reading("bo", 66)
    backdate_grade_change(scenario, "bo", 3600)
    platform = harness.tool.platforms.find_by_issuer(moodle.issuer, None)
    harness.tool.services.post_score(
        platform,
        harness.classroom.assignments.get(scenario.assignment.id),
        harness.classroom.outbox.claim_next_delivery(platform.site),
    )
    wait_until(lambda: scenario.deliver_grade("bo") == "delivered")
    assert [scenario.get_platform_score(user) for user in ("ana", "bo")] == [77, 66]


def test_delayed_grade_replaces_newer_platform_grade_only_on_explicit_resend(harness, lms):
    lms.scopes.remove(RESULT_SCOPE)
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana", 50)
    backdate_grade_change(scenario, "ana", 3600)
    lms.score_error_response = "down", 503
    scenario.deliver_grade()
    lms.score_error_response = None
    lms.gradebook.cells[scenario.link, "ana"] = GradebookCell(score=95, modified=time.time() - 600)
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("failed", 95)
    assert scenario.get_progress("ana").outbox_entry.due is None
    assert "holds a newer mark" in scenario.post_class_action("resend").text
    scenario.post_student_action("ana", "resend")
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 50)


def test_grades_are_resent_to_replacement_line_item(harness, lms):
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana", 77)
    scenario.post_student_action("ana", "save", comment="Well read")
    scenario.deliver_grade()
    scenario.launch("tea")
    assert get_delivery_state(scenario) == "delivered"
    lms.line_item_ids[scenario.link] = "replacement"
    scenario.launch("tea")
    assert scenario.deliver_grade() == "delivered"
    cell = lms.gradebook.cells["replacement", "ana"]
    assert (cell.score, cell.comments) == (77, ["Well read"])


def test_slow_platform_does_not_block_other_platforms(harness, moodle, canvas):
    slow, fast = harness.create_scenario(moodle), harness.create_scenario(canvas)
    moodle.score_response_gate.clear()
    with create_grade_sender(harness.application):
        slow.submit_reading("ana")
        wait_until(lambda: slow.get_platform_score("ana"))
        fast.submit_reading("ana")
        wait_until(lambda: get_delivery_state(fast) == "delivered")
        assert get_delivery_state(slow) == "sending"
        moodle.score_response_gate.set()


def test_access_tokens_are_cached_per_registration_with_expiry_margin(harness, canvas):
    for scenario in (
        harness.create_scenario(canvas),
        harness.create_scenario(harness.add_platform("canvas")),
    ):
        scenario.submit_reading("ana")
        assert scenario.deliver_grade() == "delivered"
        assert scenario.lms.request_paths.count("/token") == 1
    platform = harness.tool.platforms.find_by_issuer(canvas.issuer, canvas.client_id)
    ((_, expires_at),) = harness.tool.services._connectors[platform].access_tokens.values()
    assert time.time() + 3000 < expires_at < time.time() + 3550


def test_tool_tokens_are_accepted_when_platform_clock_is_behind(harness, moodle):
    moodle.clock_skew_seconds = -30
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana")
    assert scenario.deliver_grade() == "delivered"


def test_token_endpoint_error_mentions_tool_keys(harness, moodle):
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana")
    moodle.app.view_functions["token"] = lambda: ("<html>Not found</html>", 404)
    assert scenario.deliver_grade() == "failed"
    assert "fetch Saywell's keys" in scenario.get_progress("ana").outbox_entry.error


def test_tool_works_without_names_or_scopes_and_delivers_once_granted(harness, lms):
    lms.scopes, lms.sends_names = set(), False
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana", 71)
    pseudonym, class_text = scenario.get_member("ana").display_name, scenario.launch("tea").text
    assert (
        pseudonym.startswith("Student ")
        and pseudonym in class_text
        and pseudonym in scenario.launch("ana").text
    )
    assert "no gradebook column" in class_text and "does not share its roster" in class_text
    assert get_delivery_state(scenario) == "nowhere" and "/token" not in lms.request_paths
    lms.scopes = {SCORE_SCOPE, ROSTER_SCOPE}
    scenario.launch("tea")
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 71)
