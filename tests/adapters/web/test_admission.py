"""Who reaches the practice pages on a public server."""

import io
import re
import ssl
import urllib.error
import urllib.request

import pytest

from saywell_adapters.web.app import create_app
from saywell_adapters.web.phone import get_or_create_certificate, serve_phones
from tests.support.web_client import score_recording, submit_form

PUBLIC_URL = "https://saywell.example.org"


@pytest.fixture
def application(start_application):
    return start_application(public_url=PUBLIC_URL)


@pytest.fixture
def app(application):
    return create_app(application)


@pytest.fixture
def invite_client(app, coach):
    def invite_client():
        client = app.test_client()
        submit_form(client, f"/join/{coach.access.issue_invitation(lifetime_days=1, max_uses=1)}")
        return client

    return invite_client


def create_personal_path(client):
    return re.search(f'href="{PUBLIC_URL}(/me/[^"]+)"', submit_form(client, "/links"))[1]


def test_stranger_is_refused_on_every_page_and_creates_no_learner(app, coach):
    client = app.test_client()
    client.set_cookie("saywell", "invented")
    values = dict.fromkeys(("item", "attempt_id", "word", "phone", "run_id", "before_id"), 1)
    values |= {"kind": "sentence", "topic": "TH", "sound": "TH", "token": "invented"}
    for rule in app.url_map.iter_rules():
        for method in rule.methods & {"GET", "POST"} if rule.endpoint.startswith("pages.") else ():
            url = rule.build(values, append_unknown=False)[1]
            assert client.open(url, method=method).status_code == 403, url
    assert coach.store.learners.get(1) is None


def test_invitation_is_used_only_by_its_form(app, coach):
    path = f"/join/{coach.access.issue_invitation(lifetime_days=1, max_uses=1)}"
    client = app.test_client()
    assert "Welcome" in app.test_client().get(path).text
    assert "Level check" in submit_form(client, path)
    assert client.get(path).status_code == 303
    assert "invitation has ended" in submit_form(app.test_client(), path)


def test_personal_link_recovers_the_history_until_it_is_revoked(app, invite_client):
    first_client, second_client = invite_client(), app.test_client()
    score_recording(first_client)
    path = create_personal_path(first_client)
    assert "only if this link is your own" in second_client.get(path).text
    assert second_client.get("/history/1").status_code == 403
    submit_form(second_client, path)
    assert second_client.get("/history/1").status_code == 200
    submit_form(second_client, "/links/revoke")
    assert [client.get("/history/1").status_code for client in (first_client, second_client)] == [403, 200]
    assert first_client.post(path).status_code == 403
    submit_form(second_client, "/sign-out")
    assert second_client.get("/").status_code == 403


@pytest.mark.parametrize(("form", "expected_status"), [({}, 404), ({"merge": "on"}, 200)])
def test_browsers_own_history_is_merged_only_on_request(invite_client, form, expected_status):
    first_client, second_client = invite_client(), invite_client()
    score_recording(second_client)
    path = create_personal_path(first_client)
    assert "already has other readings" in second_client.get(path).text
    submit_form(second_client, path, **form)
    assert first_client.get("/history/1").status_code == expected_status


def test_launch_signs_in_for_the_browser_session_and_hides_graded_work(app, coach):
    learner = coach.store.learners.get_or_create("member:1")
    graded = coach.submit_attempt(learner.id, b"sound", text="so", course=1)
    client, path = app.test_client(), f"/launch/{coach.access.issue_launch_token(learner.id)}?topic=TH"
    response = client.get(path)
    assert (response.location, client.get_cookie("saywell").expires) == ("/lessons/TH", None)
    attempt_url = score_recording(client)["url"]
    assert [f"/attempts/{attempt.id}" for attempt in coach.list_history(learner.id)] == [attempt_url]
    assert client.get(f"/attempts/{graded.id}").status_code == 404
    assert app.test_client().get(path).status_code == 403


def test_open_server_admits_guests_under_limits(start_application):
    limits = {"recordings_per_hour": 1, "registrations_per_hour": 1}
    app = create_app(start_application(public_url=PUBLIC_URL, server={"practice": "open", "guests": limits}))
    client, refused_client = app.test_client(), app.test_client()
    assert "As a guest" in client.get("/").text
    submit_form(client, "/register")
    assert score_recording(client)["status"] == "scored"
    assert client.post("/items/1/attempts", data={"audio": (io.BytesIO(b"x"), "a")}).status_code == 429
    assert refused_client.post("/register").status_code == 429
    assert refused_client.get_cookie("saywell") is None


def test_phone_server_uses_https_and_requires_an_invitation(start_application, tmp_path, monkeypatch):
    application = start_application()
    monkeypatch.setenv("SAYWELL_CACHE_DIR", str(tmp_path))
    context = ssl.create_default_context(cafile=get_or_create_certificate("127.0.0.1"))
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=context),
        urllib.request.HTTPCookieProcessor(),
    )
    token = application.coach.access.issue_invitation(lifetime_days=1, max_uses=1)
    with serve_phones(application, "127.0.0.1", 0) as origin:
        for path, body, expected_status in (("/", None, 403), ("/api/assess", b"", 404)):
            with pytest.raises(urllib.error.HTTPError) as raised:
                opener.open(origin + path, body)
            with raised.value as response:
                assert response.status == expected_status
        with opener.open(
            urllib.request.Request(f"{origin}/join/{token}", b"", {"Origin": origin})
        ) as response:
            assert b"Level check" in response.read()
            assert "Secure" in response.headers["Set-Cookie"]
