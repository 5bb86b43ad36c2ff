import stat

import pytest
from click.testing import CliRunner

from saywell_adapters.cli import main
from saywell_adapters.lti.grade_sender import deliver_next_grade
from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import STUDENT, TEACHER, TOOL_CONFIGURATION


@pytest.fixture
def run_lti_command(harness):
    """Run `saywell lti ...` on the harness's data directory."""

    def run_command(*arguments, has_public_url=True):
        environment = {
            "SAYWELL_DATA_DIR": str(harness.application.settings.data_dir),
            "SAYWELL_PUBLIC_URL": harness.url if has_public_url else None,
        }
        return CliRunner().invoke(main, ["lti", *arguments], env=environment)

    return run_command


@pytest.mark.parametrize("family", ["moodle", "canvas"])
def test_invitation_registers_exactly_one_platform(harness, run_lti_command, family):
    invitation_url = run_lti_command("invite").stdout.strip()
    lms, other_lms = (harness.add_platform(family, register=False) for _ in range(2))
    assert "dynamic registration" in HtmlPage.get(lms.create_session(), invitation_url).text
    assert "is registered" in lms.register_tool(invitation_url).text
    assert "has been used" in other_lms.register_tool(invitation_url).text
    assert "has been used" in other_lms.register_tool(f"{harness.url}/lti/register/unknown").text
    assert other_lms.request_paths == []
    assert lms.client_id in run_lti_command("list").stdout and lms.sends_names
    assert lms.launch("tea", lms.add_course(tea=TEACHER)).status == 200
    # Canvas sends no deployment id at registration, so any deployment is accepted.
    expected_status = 200 if lms.is_canvas else 403
    assert lms.launch("tea", lms.add_course("2", tea=TEACHER)).status == expected_status


def test_invite_requires_public_url(run_lti_command):
    result = run_lti_command("invite", has_public_url=False)
    assert result.exit_code == 1 and "SAYWELL_PUBLIC_URL" in result.stderr


def test_failed_registration_reports_cause_and_preserves_invitation(harness, moodle):
    lms, invitation_url = harness.add_platform(register=False), harness.create_invitation()
    for overrides, expected_message in [
        ({"issuer": moodle.issuer}, "cannot speak for"),
        ({"issuer": "https://canvas.instructure.com"}, "cannot speak for"),
        ({"token_endpoint": lms.url.replace("https", "http")}, "not an https"),
        ({"registration_endpoint": f"{lms.url}/missing"}, "answered 404"),
        ({"issuer": None}, "incomplete"),
    ]:
        lms.openid_overrides = overrides
        page = lms.register_tool(invitation_url)
        assert page.status == 400 and expected_message in page.text
    assert "/register" not in lms.request_paths
    lms.openid_overrides = {}
    assert lms.register_tool(invitation_url).status == 200


def test_registration_cannot_replace_existing_client_id(harness, canvas):
    duplicate = harness.add_platform("canvas", register=False)
    duplicate.client_id = canvas.client_id
    assert "registered already" in duplicate.register_tool(harness.create_invitation()).text
    assert (
        harness.tool.platforms.find_by_issuer(canvas.issuer, canvas.client_id).jwks_url
        == f"{canvas.url}/jwks"
    )


def test_canvas_can_be_registered_manually_from_json_config(harness, run_lti_command):
    lms = harness.add_platform("canvas", register=False)
    config = lms.create_session().get(f"{harness.url}/lti/canvas.json").json()
    (extension,) = config["extensions"]
    assert config["title"] and config["description"] and extension["privacy_level"] == "name_only"
    placements = extension["settings"]["placements"]
    assert {placement["placement"]: placement["message_type"] for placement in placements} == {
        "assignment_selection": "LtiDeepLinkingRequest",
        "course_navigation": "LtiResourceLinkRequest",
    }
    lms.configure_tool(
        {
            "scope": " ".join(config["scopes"]),
            "initiate_login_uri": config["oidc_initiation_url"],
            "jwks_uri": config["public_jwk_url"],
            "redirect_uris": [config["target_link_uri"]],
            TOOL_CONFIGURATION: {
                "target_link_uri": config["target_link_uri"],
                "domain": extension["domain"],
                "custom_parameters": config["custom_fields"],
            },
        }
    )
    add_arguments = ["add", "--issuer", lms.issuer, "--client-id", lms.client_id]
    assert run_lti_command(*add_arguments).exit_code == 0
    platform = harness.tool.platforms.find_by_issuer(lms.issuer, lms.client_id)
    assert (platform.family, platform.jwks_url) == (
        "canvas",
        "https://sso.canvaslms.com/api/lti/security/jwks",
    )
    url_options = [
        f"--auth-url={lms.url}/auth?site=1",
        f"--token-url={lms.url}/token",
        f"--jwks-url={lms.url}/jwks",
    ]
    assert "registered already" in run_lti_command(*add_arguments, *url_options).stderr
    assert run_lti_command(*add_arguments, *url_options, "--replace").exit_code == 0
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana", 64)
    assert deliver_next_grade(harness.tool, platform.site)
    assert scenario.get_platform_score("ana") == 64


def test_manual_registration_derives_moodle_endpoints_and_requires_others(harness, run_lti_command):
    assert (
        run_lti_command(
            "add", "--family=moodle", "--issuer=https://lms.test/learn/", "--client-id=1"
        ).exit_code
        == 0
    )
    platform = harness.tool.platforms.find_by_issuer("https://lms.test/learn", None)
    assert platform.token_url.endswith("learn/mod/lti/token.php")
    assert "--auth-url" in run_lti_command("add", "--issuer=https://other.test", "--client-id=1").stderr
    assert f"{harness.url}/lti/login" in run_lti_command("urls").stdout


def test_signing_keys_are_private_and_rotate_without_restart(harness, run_lti_command, moodle):
    def fetch_key_ids():
        keys = moodle.create_session().get(f"{harness.url}/lti/jwks").json()["keys"]
        assert all(set(key) == {"kty", "kid", "use", "alg", "n", "e"} for key in keys)
        return [key["kid"] for key in keys]

    (first_id,) = fetch_key_ids()
    run_lti_command("rotate")
    second_id, previous_id = fetch_key_ids()
    assert previous_id == first_id != second_id
    run_lti_command("rotate", "--revoke")
    (third_id,) = fetch_key_ids()
    assert third_id not in (first_id, second_id)
    assert harness.create_scenario(moodle).teacher_page.status == 200
    directory = harness.tool.signing_keys.directory
    assert [stat.S_IMODE(path.stat().st_mode) for path in (directory, *directory.iterdir())] == [0o700, 0o600]


def test_disabled_platform_rejects_sessions_and_logins(harness, run_lti_command, moodle):
    course = moodle.add_course(ana=STUDENT)
    page = moodle.launch("ana", course)
    platform_id = str(harness.tool.platforms.find_by_issuer(moodle.issuer, None).id)
    run_lti_command("disable", platform_id)
    assert page.open("/lti/course").status == 403
    assert HtmlPage.get(page.session, moodle.build_login_url("ana", course)).status == 403
    run_lti_command("disable", platform_id, "--undo")
    assert page.open("/lti/course").status == 200


def test_blackboard_registers_although_its_issuer_has_another_origin(harness):
    lms = harness.add_platform("BlackboardLearn")
    assert lms.launch("tea", lms.add_course(tea=TEACHER)).status == 200


def test_canvas_dynamic_registration_sets_dialog_size_and_navigation_default(canvas):
    prefix = "https://canvas.instructure.com/lti/"
    selection, navigation = canvas.tool_metadata[TOOL_CONFIGURATION]["messages"]
    assert (selection[f"{prefix}launch_width"], selection[f"{prefix}launch_height"]) == (900, 700)
    assert navigation[f"{prefix}course_navigation/default_enabled"] is False
