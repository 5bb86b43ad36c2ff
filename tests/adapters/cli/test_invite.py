import pytest
from click.testing import CliRunner

from saywell import load_settings
from saywell.coach.access import AccessError, AccessService
from saywell.store import Store
from saywell_adapters.cli import main


def test_invite_prints_a_valid_link_until_it_is_revoked(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYWELL_DATA_DIR", str(tmp_path / "data"))
    assert "SAYWELL_PUBLIC_URL" in CliRunner().invoke(main, ["invite"]).output
    monkeypatch.setenv("SAYWELL_PUBLIC_URL", "https://saywell.example.org")
    output = CliRunner().invoke(main, ["invite", "--qr", str(tmp_path / "code.png")]).output
    token = output.strip().removeprefix("https://saywell.example.org/join/")
    access = AccessService(load_settings(), Store(tmp_path / "data"))
    assert access.redeem_invitation(token, "web:1").identity == "web:1"
    assert (tmp_path / "code.png").read_bytes()[1:4] == b"PNG"
    assert CliRunner().invoke(main, ["invite", "--revoke"]).output == "Invitations ended: 1\n"
    with pytest.raises(AccessError):
        access.validate_token(token, "invitation")
