"""Rejection messages are translated by matching, so `rejections.toml` must agree with the code."""

import ast
import re
from pathlib import Path

import pytest

import saywell
import saywell_plugins
from saywell.audio import decode_audio
from saywell.errors import Rejection
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.languages import use_language
from saywell.i18n.messages import format_text

#: Only teachers see this module's rejection.
TEACHER_MODULE_NAME = "model_recordings.py"


def assert_fully_translated(message):
    with use_language("ru"):
        translation = translate_engine_message(message)
    # Placeholder values and examples remain, but no two consecutive lowercase English words.
    assert not re.search("[a-z] [a-z]", translation) and re.search("[а-я]", translation), translation


def list_literal_rejection_messages():
    """Return the messages of the `Rejection` calls that pass a string literal or a module constant."""
    messages = []
    for package in (saywell, saywell_plugins):
        for path in Path(package.__file__).parent.rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            if "Rejection(" not in source or path.name == TEACHER_MODULE_NAME:
                continue
            module = ast.parse(source)
            constants = {
                ast.unparse(node.targets[0]): node.value
                for node in module.body
                if isinstance(node, ast.Assign)
            }
            for node in ast.walk(module):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "Rejection":
                    argument = constants.get(ast.unparse(node.args[1]), node.args[1])
                    if isinstance(argument, ast.Constant):
                        messages.append(argument.value)
    return messages


def test_every_literal_rejection_message_is_translated():
    messages = list_literal_rejection_messages()
    assert len(messages) > 10
    for message in messages:
        assert_fully_translated(message)


@pytest.mark.parametrize(
    "text",
    [
        *("你好", "a\ufffdb", "...", "a" * 500, "a " * 9000, "b " * 100_000),
        *("think{QQ}", "think{}", "think{TH", "{TH", "think}", "}", "think {TH}", "{TH} think"),
    ],
    ids=lambda text: text[:12],
)
def test_rejection_of_a_text_is_translated(engine, text):
    with pytest.raises(Rejection) as error:
        engine.parse_text(text)
    assert_fully_translated(error.value.message)


@pytest.mark.parametrize("data", [b"", b"not a recording"])
def test_rejection_of_a_file_is_translated(data):
    with pytest.raises(Rejection) as error:
        decode_audio(data)
    assert_fully_translated(error.value.message)


def test_stored_lip_advice_keeps_its_values():
    advice = format_text("lips.advice.closure", ipa="m", word="map")
    with use_language("es"):
        assert translate_engine_message(advice) == "No cerraste los labios para /m/ en «map». Júntalos."


def test_unknown_sentence_stays_in_english():
    with use_language("es"):
        assert (
            translate_engine_message("My plugin failed. Record it again.")
            == "My plugin failed. Graba de nuevo."
        )
