import jwt
import pytest

from tests.support.lti.platform_library import CLAIM_PREFIX


@pytest.fixture
def scenario(harness, moodle):
    return harness.create_scenario(moodle)


def launch_with_locale(scenario, user, locale):
    form = scenario.lms.open_launch_form(user, scenario.course, scenario.link)
    claims = jwt.decode(form.fields["id_token"], options={"verify_signature": False})
    claims[f"{CLAIM_PREFIX}launch_presentation"] = {"locale": locale}
    return form.submit(id_token=scenario.lms.sign_claims(claims))


def follow_link(page, substring):
    return page.open(next(url for url in page.list_attribute_values("href") if substring in url))


def test_launch_locale_applies_to_a_student_until_they_use_the_switch(scenario):
    page = launch_with_locale(scenario, "ana", "es_mx")
    assert "Intentos restantes" in page.text
    assert "Tareas" in follow_link(page, "locale=es").text
    assert "Осталось попыток" in follow_link(page, "lang=ru").text
    assert "Осталось попыток" in launch_with_locale(scenario, "ana", "es").text


@pytest.mark.parametrize(("user", "locale"), [("tea", "es"), ("ana", "fr"), ("ana", ["es"])])
def test_teacher_or_unavailable_locale_gets_english(scenario, user, locale):
    assert launch_with_locale(scenario, user, locale).list_attribute_values("lang")[0] == "en"
