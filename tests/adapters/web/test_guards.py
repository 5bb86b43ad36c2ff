import io

import pytest
from pydantic import ValidationError

from saywell import Settings
from saywell_adapters.web.app import create_app

PUBLIC_URL = "https://saywell.example.org"


@pytest.fixture
def create_client(start_application):
    return lambda **settings: create_app(start_application(**settings)).test_client()


def post_recording(client, **headers):
    return client.post("/api/assess", data={"audio": (io.BytesIO(b"x"), "a"), "text": "so"}, headers=headers)


def test_default_settings_accept_only_loopback_host_headers(create_client):
    client = create_client()
    for host in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000", "LOCALHOST"):
        assert post_recording(client, Host=host).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:8000"):
        for path in ("/", "/healthz", "/lti/jwks"):
            assert client.get(path, headers={"Host": host}).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Origin": "http://localhost:9"},
     {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}],
)  # fmt: skip
def test_cross_site_requests_are_rejected_except_get_navigation(create_client, headers):
    client = create_client()
    assert post_recording(client, **headers).status_code == 403
    assert client.post("/forget", headers={**headers, "Sec-Fetch-Dest": "document"}).status_code == 403
    assert client.get("/", headers={**headers, "Sec-Fetch-Dest": "image"}).status_code == 403
    assert client.get("/", headers={**headers, "Sec-Fetch-Dest": "document"}).status_code == 200


@pytest.mark.parametrize("settings", [{"public_url": PUBLIC_URL}, {"server": {"host": "0.0.0.0"}}])
def test_public_server_refuses_strangers_and_disables_the_keyless_api(create_client, settings):
    client = create_client(**settings)
    assert client.get("/").status_code == 403
    assert [client.get(path).status_code for path in ("/lessons", "/attempts/1", "/export.zip")] == [403] * 3
    assert post_recording(client, Authorization="Bearer ").status_code == 401
    assert client.get("/healthz", headers={"Host": "saywell-container:8000"}).status_code == 200
    assert client.get("/static/practice.js").status_code == 200


@pytest.mark.parametrize("public_url", [PUBLIC_URL, None])
def test_api_requires_the_configured_bearer_token(create_client, public_url):
    client = create_client(public_url=public_url, server={"api_key": "a-long-secret"})
    assert post_recording(client, Authorization="Bearer a-long-secret").status_code == 200
    for invalid_header in ("", "Bearer a-long-secre", "Bearer é", "Basic a-long-secret"):
        assert post_recording(client, Authorization=invalid_header).status_code == 401
    response = post_recording(client, Authorization="Bearer a-long-secret", Host="saywell.example.org")
    assert response.status_code == (200 if public_url else 400)


def test_only_lti_routes_allow_framing_and_cross_site_posts(application):
    app = create_app(application)
    app.post("/lti/launch")(lambda: "launched")
    response = app.test_client().post("/lti/launch", headers={"Origin": "https://lms.example"})
    assert response.text == "launched"
    assert "frame-ancestors" not in response.headers["Content-Security-Policy"]
    policy = app.test_client().get("/").headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("url", ["https://Saywell.Example.org/", f"{PUBLIC_URL}:443", f" {PUBLIC_URL} "])
def test_public_url_is_normalized(url):
    assert Settings(public_url=url).public_url == PUBLIC_URL


@pytest.mark.parametrize(
    "url", ["example.org", "ftp://example.org", f"{PUBLIC_URL}/a", "https://a:b@example.org"]
)
def test_invalid_public_url_is_rejected(url):
    with pytest.raises(ValidationError):
        Settings(public_url=url)
