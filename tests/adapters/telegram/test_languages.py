"""The language of the bot's messages."""

import pytest

from saywell.i18n.languages import get_language_name, list_languages, use_language
from saywell_adapters.telegram.replies import translate
from tests.support.telegram_clients import TelegramUser


def get_stop_message(language):
    with use_language(language):
        return translate("stopped").plain


@pytest.mark.parametrize("language", list_languages()[1:])
def test_client_language_applies_until_another_is_chosen(telegram, user, language):
    speaker = TelegramUser(telegram, language_code=language.replace("_", "-").lower())
    assert speaker.send_and_read("/stop").text == get_stop_message(language) != get_stop_message("en")
    assert user.send_and_read("/stop").text == get_stop_message("en")
    menu, _ = speaker.send_and_read("/language"), speaker.read_message()
    assert f"✓ {get_language_name(language)}" in menu.buttons
    assert speaker.press_and_read(menu, "English").text == "Language: English"
    assert speaker.send_and_read("/stop").text == get_stop_message("en")
    assert language[:2] in {call.get("language_code") for call in telegram.get_calls("setMyCommands")}
