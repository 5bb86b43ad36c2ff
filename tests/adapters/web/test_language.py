import html

import pytest

from saywell.i18n.languages import get_language
from saywell_adapters.web.app import create_app
from tests.support.web_client import find_attribute_values, score_recording, submit_form


@pytest.fixture
def app(application):
    return create_app(application)


def create_client(app, accept_language):
    client = app.test_client()
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = accept_language
    return client


def get_page_language(client, url="/"):
    return find_attribute_values("<html lang", client.get(url).text)[0]


@pytest.mark.parametrize(
    ("accept_language", "expected"),
    [("es-MX,en;q=0.5", "es"), ("fr,en;q=0.2,ru;q=0.8", "ru"), ("ar;q=0,fr", "en"), (";;=,", "en")],
)
def test_browser_selects_the_language(app, accept_language, expected):
    assert get_page_language(create_client(app, accept_language)) == expected
    assert get_language() == "en"


def test_switch_overrides_the_browser_and_follows_the_learner(app, coach):
    client = create_client(app, "es")
    assert "?lang=ar" in find_attribute_values("href", client.get("/").text)
    assert '<html lang="ar" dir="rtl">' in client.get("/?lang=ar").text
    assert get_page_language(client, "/progress?lang=unknown") == "ar"
    assert coach.get_learner(1).language == "ar"
    coach.store.learners.update(1, language="zh")
    assert get_page_language(client) == "zh"
    assert get_page_language(create_client(app, "es")) == "es"


def test_stored_result_is_displayed_in_the_current_language(app):
    client = create_client(app, "es")
    submit_form(client, "/text", text="I think so")
    result = score_recording(client)
    assert "sonó como" in result["html"]
    assert "Pon la punta de la lengua entre los dientes." in result["html"]
    assert "Detener" in client.get("/?lang=es").text
    client.get("/?lang=ru")
    assert "прозвучал как" in client.get(result["url"]).json["html"]


def test_page_has_words_where_images_have_symbols(app):
    client = create_client(app, "zh")
    submit_form(client, "/text", text="I think so")
    result_html = score_recording(client)["html"]
    assert "流利度" in result_html
    assert "蓝色细线" in result_html


def test_rejected_text_is_explained_in_the_current_language(app):
    page = html.unescape(submit_form(create_client(app, "zh-CN"), "/text", text="你好"))
    assert "而我只能读英文" in page


def test_api_ignores_the_browser_language(app):
    english_error = create_client(app, "en").get("/api/unknown").json
    assert create_client(app, "es").get("/api/unknown").json == english_error
