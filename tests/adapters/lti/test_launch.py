import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest

from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import CLAIM_PREFIX, LIS_PREFIX, TEACHER, get_private_key


@pytest.fixture(scope="module")
def scenario(harness):
    return harness.create_scenario(harness.add_platform("moodle"))


def open_launch_form(scenario):
    return scenario.lms.open_launch_form("ana", scenario.course, scenario.link)


def decode_claims(form):
    return jwt.decode(form.fields["id_token"], options={"verify_signature": False})


def launch_with_claims(scenario, **changes):
    """Launch with a valid signature over changed claims. None removes a claim; a callable maps its value."""
    form = open_launch_form(scenario)
    claims = decode_claims(form)
    claims |= {name: value(claims[name]) if callable(value) else value for name, value in changes.items()}
    claims = {name: value for name, value in claims.items() if value is not None}
    return form.submit(id_token=scenario.lms.sign_claims(claims))


def assert_launch_rejected(page, expected_message):
    assert page.status == 403 and expected_message in page.text and "open it again" in page.text, page.text


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"exp": lambda exp: exp - 200, "iat": lambda iat: iat - 200}, "expired"),
        ({"iat": lambda iat: iat + 600, "exp": lambda exp: exp + 600}, "clock is wrong"),
        ({"exp": None}, 'no "exp"'),
        ({"aud": "another-tool"}, "another tool"),
        ({"azp": "another-tool"}, "another tool"),
        ({"aud": lambda aud: [aud, "another-tool"], "azp": None}, "another tool"),
        ({"iss": "https://elsewhere.test"}, "another tool"),
        ({"nonce": "unknown"}, "used already"),
        ({"sub": None}, "incomplete"),
        ({f"{CLAIM_PREFIX}version": "1.1"}, "incomplete"),
        ({f"{CLAIM_PREFIX}resource_link": "text"}, "incomplete"),
        ({f"{CLAIM_PREFIX}deployment_id": "2"}, "deployment is not registered"),
        ({f"{CLAIM_PREFIX}message_type": "DataPrivacyLaunchRequest"}, "kind of launch"),
        ({f"{CLAIM_PREFIX}context": None}, "inside a course"),
        ({f"{CLAIM_PREFIX}roles": [f"{LIS_PREFIX}system/person#User"]}, "Only the students and teachers"),
        ({f"{CLAIM_PREFIX}custom": {"reading": "unknown"}}, "another site"),
    ],
)
def test_invalid_claims_are_rejected(scenario, changes, expected_message):
    assert_launch_rejected(launch_with_claims(scenario, **changes), expected_message)


@pytest.mark.parametrize(
    "changes",
    [
        {"iat": lambda iat: iat + 20},
        {"aud": lambda aud: ["another-party", aud]},
        {"azp": None, "name": None},
        {f"{CLAIM_PREFIX}custom": []},
    ],
)
def test_valid_claim_variants_are_accepted(scenario, changes):
    assert "I think this works" in launch_with_claims(scenario, **changes).text


@pytest.mark.parametrize(
    ("get_key", "algorithm"),
    [(lambda: get_private_key("unregistered"), "RS256"), (lambda: None, "none"), (lambda: "s" * 32, "HS256")],
)
def test_invalid_signature_is_rejected(scenario, get_key, algorithm):
    form = open_launch_form(scenario)
    signing_key = None if algorithm == "none" else jwt.Key.load(get_key(), algorithm)
    token = jwt.encode(decode_claims(form), signing_key, algorithm, {"kid": "first"})
    assert_launch_rejected(form.submit(id_token=token), "not signed")
    assert_launch_rejected(form.submit(id_token="no.token"), "not signed")


def test_launch_is_single_use_under_concurrent_requests(scenario):
    form = open_launch_form(scenario)
    cookies = form.session.cookies.copy()

    def submit_copy(_):
        form_copy = HtmlPage(scenario.lms.create_session(), form.response)
        form_copy.session.cookies.update(cookies)
        return form_copy.submit().status

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(submit_copy, range(4))) == [200, 403, 403, 403]
    assert_launch_rejected(form.submit(), "used already")


def test_id_token_requires_own_state_and_login_expires_after_five_minutes(harness, scenario):
    first_form, second_form = open_launch_form(scenario), open_launch_form(scenario)
    assert_launch_rejected(second_form.submit(id_token=first_form.fields["id_token"]), "used already")
    harness.store.database.execute("UPDATE lti_tickets SET expires = expires - 301 WHERE kind = 'login'")
    assert_launch_rejected(first_form.submit(), "took too long")


def test_launch_without_cookie_requires_proof_from_tool_origin(harness, scenario):
    form = open_launch_form(scenario)
    (cookie,) = form.session.cookies
    assert cookie.secure and cookie.has_nonstandard_attr("Partitioned")
    form.session = scenario.lms.create_session()
    handshake = form.submit()
    assert "t=" not in handshake.url and cookie.value not in handshake.response.text
    tool_origin, platform_origin = {"Origin": harness.url}, {"Origin": scenario.lms.url}
    assert_launch_rejected(handshake.submit(proof="invalid", headers=tool_origin), "another browser")
    assert_launch_rejected(handshake.submit(proof=cookie.value, headers=platform_origin), "another browser")
    frame_page = handshake.submit(proof=cookie.value, headers=tool_origin)
    assert "t=" not in frame_page.url and "I think this works" not in frame_page.text
    tab_page = frame_page.submit()
    assert "I think this works" in tab_page.text
    assert (
        HtmlPage.get(scenario.lms.create_session(), tab_page.url).status == frame_page.submit().status == 403
    )


def test_deep_linking_without_cookie_gets_session_that_can_only_compose(harness, scenario):
    form = scenario.lms.open_launch_form("tea", scenario.course, deep_linking=True)
    (cookie,) = form.session.cookies
    form.session = scenario.lms.create_session()
    editor_page = form.submit().submit(proof=cookie.value, headers={"Origin": harness.url})
    for path in ("/lti/marks.csv", "/lti/course", f"{scenario.assignment_path}/class"):
        assert editor_page.open(path).status == 403
    assert editor_page.post("/lti/tab", page=editor_page.url).status == 403
    assert editor_page.submit(action="save", text="Hello").submit().text in scenario.course.links


def test_launch_behind_proxy_requires_cookie_and_uses_public_url(harness, scenario):
    query = scenario.lms.build_login_url("ana", scenario.course, scenario.link).partition("?")[2]
    client, internal_url = harness.app.test_client(use_cookies=False), "http://127.0.0.1:8000"
    login_response = client.get(f"/lti/login?{query}", base_url=internal_url)
    assert "Secure" in login_response.headers["Set-Cookie"]
    action, fields = HtmlPage.get(scenario.lms.create_session(), login_response.location).forms[0]
    assert action == f"{harness.url}/lti/launch"
    assert client.post("/lti/launch", data=fields, base_url=internal_url).location is None


def test_malformed_login_and_launch_requests_get_error_page(harness, scenario):
    session, login_url = scenario.lms.create_session(), f"{harness.url}/lti/login"

    def post_launch(**fields):
        return HtmlPage(session, session.post(f"{harness.url}/lti/launch", fields))

    assert_launch_rejected(post_launch(oauth_consumer_key="1"), "not an LTI 1.3")
    assert_launch_rejected(post_launch(error="login_required"), "Sign in")
    assert_launch_rejected(
        HtmlPage.get(session, f"{login_url}?iss=https://other.test&login_hint=1"), "not registered"
    )
    assert_launch_rejected(HtmlPage.get(session, login_url), "opened by a learning platform")


def test_platform_keys_are_cached_and_refreshed_for_unknown_key_id(moodle, monkeypatch):
    monkeypatch.setattr("saywell_adapters.lti.platform_keys._MISS_COOLDOWN_SECONDS", 3600)
    moodle.jwks_response = {"error": "maintenance"}
    course = moodle.add_course(tea=TEACHER)
    assert "could not fetch the platform's keys" in moodle.launch("tea", course).text
    moodle.jwks_response = None
    assert [moodle.launch("tea", course).status for _ in range(2)] == [200, 200]
    assert moodle.request_paths.count("/jwks") == 2
    moodle.registration.kid = "second"
    assert moodle.launch("tea", course).status == 200
    signing_key = jwt.Key.load(get_private_key("first"), "RS256")
    for key_id in "abc":
        form = moodle.open_launch_form("tea", course)
        token = jwt.encode({"exp": time.time()}, signing_key, "RS256", {"kid": key_id})
        assert_launch_rejected(form.submit(id_token=token), "not signed")
    assert moodle.request_paths.count("/jwks") == 4


def test_canvas_section_sets_group_and_unexpanded_variable_is_ignored(harness, lms):
    scenario = harness.create_scenario(lms)
    scenario.launch("ana")
    assert scenario.get_member("ana").groups == (("Mornings",) if lms.is_canvas else ())
