import re
import tomllib

import pytest
from pydantic import BaseModel

from saywell import Engine, SaywellError, Settings, load_settings
from saywell.settings import PipelineSettings


def test_example_config_lists_every_setting(engine, monkeypatch, pytestconfig):
    path = pytestconfig.rootpath / "config.example.toml"
    assert Engine(load_settings(path)).pipeline == engine.pipeline
    values = tomllib.loads(re.sub(r"(?m)^#(?=\w)", "", path.read_text(encoding="utf-8")))
    assert values.keys() == Settings.model_fields.keys()
    assert PipelineSettings(**values["pipeline"]) == engine.pipeline
    for name, section in Settings():
        if isinstance(section, BaseModel):
            assert values[name].keys() == type(section).model_fields.keys()
    monkeypatch.setenv("SAYWELL_ACCENT", "uk")
    assert load_settings(path).accent == "uk"


def test_telegram_token_is_stripped_and_an_invalid_one_is_not_echoed(monkeypatch):
    monkeypatch.setenv("SAYWELL_TELEGRAM_TOKEN", " 12:secret\r\n")
    assert load_settings().telegram.token.get_secret_value() == "12:secret"
    monkeypatch.setenv("SAYWELL_TELEGRAM_TOKEN", "secret/../x")
    with pytest.raises(SaywellError, match="BotFather") as exception_info:
        load_settings()
    assert "secret" not in str(exception_info.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_settings_file_loads_in_any_unicode_encoding(tmp_path, encoding):
    (path := tmp_path / "config.toml").write_bytes('[telegram]\r\noperator = "École"\r\n'.encode(encoding))
    assert load_settings(path).telegram.operator == "École"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (r'"C:\Users\Ana"', r"C:\Users\Ana"),
        (r'"D:\temp\new\"', "D:\\temp\\new\\"),
        (r'"C:\\data"', r"C:\data"),
    ],
)
def test_windows_path_in_double_quotes_is_read_literally(tmp_path, value, expected):
    (path := tmp_path / "config.toml").write_text(f"data_dir = {value}  # A comment.")
    assert load_settings(path).data_dir.name == expected


@pytest.mark.parametrize(
    ("content", "expected_advice"),
    [
        (rb'data_dir = "\\server\share"', "single quotes"),
        (rb'data_dir = "data\new"', "single quotes"),
        ('data_dir = "École"'.encode("cp1252"), "encoding UTF-8"),
    ],
)
def test_ambiguous_settings_file_gets_advice(tmp_path, content, expected_advice):
    (path := tmp_path / "config.toml").write_bytes(content)
    with pytest.raises(SaywellError, match=expected_advice):
        load_settings(path)
