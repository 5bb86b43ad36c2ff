from click.testing import CliRunner

from saywell_adapters.cli import main


def run_phones(*arguments):
    return CliRunner().invoke(main, ["phones", *arguments])


def test_plain_output_is_first_pronunciation():
    assert run_phones("I think{S IH NG K} so", "--plain").output == "AY1 S IH1 NG K S OW1\n"
    assert run_phones("bath", "--plain", "--accent", "uk").output == "B AA1 TH\n"
    assert run_phones("-5", "--plain").output == "M AY1 N AH0 S F AY1 V\n"


def test_default_output_has_readings_ipa_and_guessed_flag():
    output = run_phones("Kyiv $3.50").output
    assert "guessed" in output and '"three fifty"' in output and "θɹiː" in output


def test_rejected_text_exits_with_cause():
    result = run_phones("你好")
    assert result.exit_code == 1 and "Chinese" in result.output
