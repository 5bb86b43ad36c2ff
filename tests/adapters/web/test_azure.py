import base64
import json
import struct
import time

import itsdangerous
import pytest
import requests

from saywell import SaywellError
from saywell.audio import SAMPLE_RATE
from saywell.results import Assessment, Insertion, ProsodyIssue
from saywell_adapters.web.azure import MAX_BODY_BYTES
from tests.support.assessments import build_assessment
from tests.support.web_server import run_web_server

PATH = "/speech/recognition/conversation/cognitiveservices/v1"
API_KEY = "0123456789abcdef0123456789abcdef"
KEY_HEADER = {"Ocp-Apim-Subscription-Key": API_KEY}
COMPREHENSIVE = {"GradingSystem": "HundredMark", "Dimension": "Comprehensive"}


@pytest.fixture
def url(start_application):
    with run_web_server(start_application(server={"api_key": API_KEY})) as url:
        yield url


def post_audio(url, audio=b"sound", *, path=PATH, query="language=en-US", headers=KEY_HEADER, **parameters):
    default_headers = {
        "Content-Type": "audio/wav; codecs=audio/pcm; samplerate=16000",
        "Accept": "application/json;text/xml",
        "Pronunciation-Assessment": base64.b64encode(
            json.dumps({"ReferenceText": "so", **parameters}).encode()
        ),
    }
    return requests.post(f"{url}{path}?{query}", data=audio, headers=default_headers | headers, timeout=120)


def get_hypothesis(url, **parameters):
    [hypothesis] = post_audio(url, **parameters).json()["NBest"]
    return hypothesis


def get_values(entries, name):
    return [entry[name] for entry in entries]


def test_chunked_wav_with_zero_length_header_is_scored_by_the_engine(start_application, say):
    # A client that streams from a microphone does not know the chunk sizes when it sends the header.
    header = b"RIFF\0\0\0\0WAVEfmt " + struct.pack("<IHHIIHHH", 18, 1, 1, SAMPLE_RATE, 32_000, 2, 16, 0)
    samples = say("Good morning.")
    chunks = [header + b"data\0\0\0\0", (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()]
    application = start_application(use_engine=True)
    with run_web_server(application) as url:
        headers = {"Expect": "100-continue"}
        result = post_audio(
            url, iter(chunks), headers=headers, ReferenceText="Good morning.", **COMPREHENSIVE
        ).json()
        assert post_audio(url, b"junk").status_code == 400
    assert (result["RecognitionStatus"], result["DisplayText"]) == ("Success", "Good morning.")
    assert 0.3 < (result["Offset"] + result["Duration"]) / 1e7 <= len(samples) / SAMPLE_RATE
    [hypothesis] = result["NBest"]
    assert get_values(hypothesis["Words"], "Word") == ["good", "morning"]
    assert hypothesis["AccuracyScore"] > 70
    assert application.store.database.fetch_value("SELECT count(*) FROM attempts") == 0


def test_defaults_are_five_point_basic_and_sapi_phonemes(url):
    timing = {"Offset": 2_000_000, "Duration": 1_800_000}
    expected_word = {
        "Word": "who",
        **timing,
        "Confidence": 0,
        "AccuracyScore": 4.75,
        "Syllables": [{"Syllable": "huw", **timing, "AccuracyScore": 4.75}],
        "Phonemes": [
            {"Phoneme": "h", "Offset": 2_000_000, "Duration": 900_000, "AccuracyScore": 4.75},
            {"Phoneme": "uw", "Offset": 2_900_000, "Duration": 900_000, "AccuracyScore": 4.75},
        ],
    }
    texts = {"Lexical": "who", "ITN": "who", "MaskedITN": "who", "Display": "Who?"}
    assert post_audio(url, ReferenceText="Who?").json() == {
        "RecognitionStatus": "Success",
        **timing,
        "DisplayText": "Who?",
        "NBest": [{"Confidence": 1, **texts, "AccuracyScore": 3.9, "Words": [expected_word]}],
    }


def test_granularity_limits_the_nesting(url):
    assert "Words" not in get_hypothesis(url, Granularity="FullText")
    [word] = get_hypothesis(url, granularity="word", ScenarioId="", path=f"/stt{PATH}")["Words"]
    assert word.keys() == {"Word", "Offset", "Duration", "Confidence", "AccuracyScore"}


def test_pronunciation_score_follows_the_published_formulas(url, engine, worker):
    jobs = []
    worker.run = lambda job: jobs.append(job) or build_assessment(engine, "so").to_json()
    # The scripted scores are accuracy 78, prosody 81, fluency 90 and completeness 100.
    for text, has_prosody, expected_score in (
        ("so", "True", 0.4 * 78 + 0.2 * (81 + 90 + 100)),
        ("so", "False", 0.6 * 78 + 0.2 * (90 + 100)),
        ("", True, 0.6 * 78 + 0.2 * (81 + 90)),
        (None, False, 0.6 * 78 + 0.4 * 90),
    ):
        hypothesis = get_hypothesis(
            url, ReferenceText=text, EnableProsodyAssessment=has_prosody, **COMPREHENSIVE
        )
        assert hypothesis["PronScore"] == pytest.approx(expected_score)
        assert hypothesis.get("ProsodyScore") == (81 if str(has_prosody) == "True" else None)
    post_audio(url, query="language=en-GB&format=detailed&profanity=raw")
    assert [(job.text, job.accent) for job in jobs] == [
        *[("so", "us")] * 2,
        *[(None, "us")] * 2,
        ("so", "uk"),
    ]


def test_phonemes_and_syllables_use_the_requested_alphabet(url):
    words = get_hypothesis(url, ReferenceText="photosynthesis extra singer poet")["Words"]
    assert [get_values(word["Syllables"], "Syllable") for word in words] == [
        ["fow", "tow", "sihn", "thax", "sihs"],
        ["ehk", "strax"],
        ["sihng", "er"],
        ["pow", "axt"],
    ]
    think, see = get_hypothesis(
        url, ReferenceText="think see", phonemeAlphabet="IPA", nBestPhonemeCount=5, **COMPREHENSIVE
    )["Words"]
    assert (think["ErrorType"], see["ErrorType"]) == ("Mispronunciation", "None")
    assert get_values(see["Phonemes"], "Phoneme") == ["s", "i"]
    assert think["Phonemes"][0]["NBestPhonemes"] == [
        {"Phoneme": "s", "Score": 100},
        {"Phoneme": "θ", "Score": 20},
    ]


def test_omissions_and_insertions_need_enable_miscue(url, engine, worker):
    insertions = [
        Insertion(start=0, end=0.1, kind="filler", word=0),
        Insertion(start=0.1, end=0.2, kind="word", word=0),
        Insertion(start=5, end=6, kind="word"),
    ]
    assessment = build_assessment(engine, "We like tea.", omitted=[1], insertions=insertions)
    worker.run = lambda job: assessment.to_json()
    for enable_miscue, expected_error_types in (
        (True, ["Insertion", "None", "Omission", "None", "Insertion"]),
        (False, ["None", "Mispronunciation", "None"]),
    ):
        hypothesis = get_hypothesis(url, EnableMiscue=enable_miscue, **COMPREHENSIVE)
        assert get_values(hypothesis["Words"], "ErrorType") == expected_error_types
        assert (hypothesis["Display"], hypothesis["CompletenessScore"]) == ("We tea", 67)


def test_break_error_is_reported_on_the_word_after_the_pause(url, engine, worker):
    issues = [
        ProsodyIssue(kind="pause_in_phrase", start=0, end=1, word=0),
        ProsodyIssue(kind="flat_pitch", start=0, end=1),
    ]
    worker.run = lambda job: build_assessment(engine, "We like tea.", prosody_issues=issues).to_json()
    words = get_hypothesis(url, EnableProsodyAssessment=True)["Words"]
    feedback = [word["Feedback"]["Prosody"] for word in words]
    assert [item["Break"]["ErrorTypes"] for item in feedback] == [["None"], ["UnexpectedBreak"], ["None"]]
    assert feedback[1]["Break"]["UnexpectedBreak"] == {"Confidence": 1}
    assert [item["Intonation"]["ErrorTypes"] for item in feedback] == [["Monotone"]] * 3


def test_rejections_and_scoring_errors_map_to_recognition_statuses(url, worker):
    def run_job(job):
        if job.text == "crash":
            raise SaywellError("internal detail")
        return Assessment(status="rejected", reason=job.text, message="The cause.").to_json()

    worker.run = run_job
    for text, expected_status in (
        ("no_speech", "InitialSilenceTimeout"),
        ("poor_audio", "BabbleTimeout"),
        ("wrong_text", "NoMatch"),
        ("other_language", "NoMatch"),
        ("crash", "Error"),
    ):
        response = post_audio(url, ReferenceText=text)
        assert (response.status_code, response.json()["RecognitionStatus"]) == (200, expected_status)
        assert "internal detail" not in response.text
    for text in ("unreadable", "too_long", "bad_text"):
        assert post_audio(url, ReferenceText=text).json() == {
            "error": {"code": "400", "message": "The cause."}
        }


def test_unsupported_request_gets_400_that_names_the_cause(url, worker):
    def replace_header(value, name="Pronunciation-Assessment"):
        return {"headers": KEY_HEADER | {name: value}}

    for options, expected_text in (
        ({"query": ""}, "'language'"),
        ({"query": "language=de-DE"}, "en-US or en-GB"),
        ({"query": "language=en-US&format=xml"}, "'format'"),
        ({"query": "language=en-US&profanity=masked"}, "'profanity'"),
        ({"query": "language=en-US&cid=1"}, "'cid'"),
        ({"ScenarioId": "1"}, "ScenarioId"),
        ({"GradingSystem": "TenPoint"}, "GradingSystem: Input should be 'FivePoint' or 'HundredMark'"),
        ({"ReferenceText": ["so"]}, "ReferenceText"),
        ({"ReferenceText": "\ud800"}, "JSON"),
        (replace_header(None), "plain speech to text"),
        (replace_header("{é}"), "Base64"),
        (replace_header(base64.b64encode(b"[]")), "object"),
        (replace_header("multipart/form-data", "Content-Type"), "multipart"),
        ({"audio": bytes(MAX_BODY_BYTES + 1)}, "12 MB"),
    ):
        response = post_audio(url, **options)
        assert response.status_code == 400, options
        assert expected_text in response.json()["error"]["message"]
    assert not worker.received_audio


def test_missing_credential_gets_403_and_invalid_credential_gets_401(url):
    for path in (PATH, "/sts/v1.0/issueToken", "/sts/v1.0/issuetoken"):
        for headers, expected_status in (
            ({}, 403),
            ({"Ocp-Apim-Subscription-Key": "incorrect é"}, 401),
            ({"Ocp-Apim-Subscription-Key": ""}, 401),
            ({"Authorization": "Bearer incorrect.é.é"}, 401),
            (KEY_HEADER, 200),
            ({"Authorization": f"Bearer {API_KEY}"}, 200),
        ):
            assert post_audio(url, path=path, headers=headers).status_code == expected_status


def test_token_expires_and_authorizes_only_recognition(url, monkeypatch):
    token = requests.post(f"{url}/sts/v1.0/issueToken", headers=KEY_HEADER).text
    headers = {"Authorization": f"Bearer {token}"}
    assert post_audio(url, headers=headers).ok
    for path in ("/sts/v1.0/issueToken", "/api/assess"):
        assert post_audio(url, path=path, headers=headers).status_code == 401
    monkeypatch.setattr(itsdangerous.TimestampSigner, "get_timestamp", lambda _: int(time.time()) + 601)
    assert post_audio(url, headers=headers).status_code == 401


def test_public_server_without_a_key_refuses_both_routes(start_application):
    with run_web_server(start_application(public_url="https://saywell.example.org")) as url:
        for path in (PATH, "/sts/v1.0/issueToken"):
            response = post_audio(url, path=path)
            assert response.status_code == 401
            assert "server.api_key" in response.json()["error"]["message"]
