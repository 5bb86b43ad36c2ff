import random

import pytest

from saywell.curriculum.lessons import load_curriculum
from saywell.feedback.advice import Advice, build_advice, get_drill_text, list_word_corrections
from saywell.results import Assessment, Insertion, ProsodyIssue
from saywell.text.phones import PHONES
from tests.support.assessments import build_assessment, build_intonation, make_phone_error, make_substitution

SENTENCE = "I think this ship is very good"
FILLER = Insertion(start=1, end=1.2, kind="filler")
INSERTED_VOWEL = Insertion(start=0, end=0.1, kind="vowel", word=0)


def list_problems(assessment):
    return [correction.problem.plain for correction in build_advice(assessment).corrections]


def test_substitution_names_the_confusable_word(engine):
    assessment = build_assessment(engine, "I think so", {(1, 0): make_substitution("S", 40)})
    (correction,) = build_advice(assessment).corrections
    assert (
        correction.problem.html
        == "The <em>th</em> /θ/ in “<em>th</em>ink” sounded like the <em>s</em> /s/ in “<em>s</em>ink”."
    )
    assert correction.tip.plain == "Put the tip of your tongue between your teeth."
    assert (correction.word, correction.phone, correction.sound, correction.heard) == (1, 0, "TH", "S")


@pytest.mark.parametrize(
    ("text", "phone_index", "heard"),
    [("this", 0, "Z"), ("sheet", 1, "IH"), ("beach", 1, "IH"), ("sit", 0, "SH"), ("piece", 1, "IH"),
     ("can't", 1, "AH"), ("coke", 1, "AA"), ("folk", 1, "AH"), ("lap", 1, "EY")],
)  # fmt: skip
def test_substitution_names_the_standard_example_instead_of_a_nonword_or_an_offensive_word(
    engine, text, phone_index, heard
):
    (problem,) = list_problems(build_assessment(engine, text, {(0, phone_index): make_substitution(heard)}))
    assert problem.endswith(f"“{load_curriculum().sounds[heard].example}”.")


def test_mostly_flagged_word_is_not_named_as_another_word(engine):
    errors = {
        (0, 0): make_phone_error("omitted", 0),
        (0, 1): make_substitution("N"),
        (0, 2): make_substitution("AH"),
    }
    (problem,) = list_problems(build_assessment(engine, "small", errors))
    assert problem.startswith("I could not make out “small”.")


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("I have 30 cats", (2, 0), "<em>th</em>irty"),
        ("It is $3.50", (2, 0), "<em>th</em>ree"),
        ("laughed", (0, 2), "lau<em>gh</em>ed"),
        ("laughed", (0, 3), "laugh<em>ed</em>"),
        ("six", (0, 3), "si<em>x</em>"),
        ("Nation", (0, 2), "Na<em>ti</em>on"),
        ("Xyz{W AH1 N}", (0, 0), "In “Xyz”, the sound /w/, as in “<em>w</em>e”"),
    ],
)
def test_problem_marks_the_letters_in_the_spoken_word(engine, text, position, expected):
    assessment = build_assessment(engine, text, {position: make_phone_error("distorted")})
    assert expected in build_advice(assessment).corrections[0].problem.html


def update_scores(assessment, **scores):
    return assessment.model_copy(update={"scores": assessment.scores.model_copy(update=scores)})


@pytest.mark.parametrize(
    ("errors", "scores", "expected_kind", "expected_sound"),
    [
        ({(5, 0): {"score": 62}}, {}, "distorted", "V"),
        ({(1, 0): make_substitution("S", 40, 0.3), (5, 0): {"score": 30}}, {}, "distorted", "TH"),
        ({}, {"fluency": 65}, "fluency", None),
        ({}, {"prosody": 65}, "intonation", None),
    ],
)
def test_reading_under_80_gets_a_suggestion(engine, errors, scores, expected_kind, expected_sound):
    assessment = build_assessment(engine, SENTENCE, errors)
    assert build_advice(update_scores(assessment, overall=80, **scores)).corrections == ()
    advice = build_advice(update_scores(assessment, overall=79, **scores))
    (correction,) = advice.corrections
    assert (correction.kind, correction.sound, correction.heard) == (expected_kind, expected_sound, None)
    assert correction.tentative
    assert "no wrong sounds" not in advice.praise.plain


@pytest.mark.parametrize(
    ("text", "kind", "word_index", "expected_tip"),
    [
        ("Ready?", "wrong_tune", 0, "rise on “Ready”"),
        ("I am ready. Are you?", "wrong_tune", 2, "fall on “ready”"),
        (SENTENCE, "pause_in_phrase", 2, "“this ship” together"),
        ("I came. I saw.", "missing_pause", 1, "after “came”"),
        (SENTENCE, "flat_pitch", None, "higher"),
    ],
)
def test_prosody_issue_produces_a_correction(engine, text, kind, word_index, expected_tip):
    issue = ProsodyIssue(kind=kind, start=0, end=1, word=word_index)
    (correction,) = build_advice(build_assessment(engine, text, prosody_issues=[issue])).corrections
    assert expected_tip in correction.tip.plain


def test_whisper_ranks_first_and_suppresses_voicing_errors(engine):
    errors = {(1, 0): make_substitution("S"), (4, 1): make_substitution("S")}
    issues = [ProsodyIssue(kind="whispered", start=0, end=1)]
    advice = build_advice(build_assessment(engine, SENTENCE, errors, prosody_issues=issues), topic="TH")
    assert [item.sound or item.kind for item in advice.corrections] == ["whispered", "TH"]


@pytest.mark.parametrize(("topic", "expected_sound"), [(None, "IH"), ("DH", "DH"), ("finals", "D")])
def test_lesson_topic_ranks_first(engine, topic, expected_sound):
    errors = {
        (2, 0): make_substitution("D", 40),
        (3, 1): make_substitution("IY", 10),
        (6, 2): make_phone_error("omitted", 0),
    }
    advice = build_advice(build_assessment(engine, SENTENCE, errors), topic=topic, limit=1)
    assert [correction.sound for correction in advice.corrections] == [expected_sound]


def test_corrections_are_ranked_filtered_by_confidence_and_limited_to_three(engine):
    errors = {
        (1, 0): make_substitution("S", confidence=0.3),
        (2, 0): make_substitution("D", 40),
        (3, 1): make_substitution("IY", 10),
        (5, 0): make_substitution("W", 30),
        (6, 1): make_phone_error("distorted", 44, 0.6),
    }
    assessment = build_assessment(engine, SENTENCE, errors)
    assert [correction.sound for correction in build_advice(assessment).corrections] == ["IH", "V", "DH"]
    assert [correction.sound for correction in list_word_corrections(assessment, 1)] == ["TH"]


def test_corrections_are_deduplicated_by_phone(engine):
    errors = {(word_index, 0): make_substitution("S") for word_index in range(3)}
    assert len(list_problems(build_assessment(engine, "think thin thick", errors))) == 1


def test_variant_rotates_tips(engine):
    assessment = build_assessment(engine, "think", {(0, 0): make_substitution("S")})
    assert len({build_advice(assessment, variant=variant).corrections[0].tip for variant in range(5)}) == 5


@pytest.mark.parametrize(
    ("text", "options", "expected_kind", "expected_text"),
    [
        (
            "Two bugs",
            {"errors": {(1, 3): make_phone_error("omitted", 0)}},
            "omitted",
            "the s /z/ in “bugs”, so it sounded like “bug”",
        ),
        (
            "ship",
            {"errors": {(0, 1): make_phone_error("distorted", diagnosis="too_high")}},
            "distorted",
            "too high",
        ),
        ("street", {"insertions": [INSERTED_VOWEL]}, "added_vowel", "extra"),
        ("banana", {"misstressed": [0]}, "stress", "“banAna”"),
        (
            SENTENCE,
            {"omitted": [4, 5, 6]},
            "unread",
            "3 of the words, starting at “is”. Read right to the end",
        ),
        (SENTENCE, {"omitted": [0]}, "unread", "from the first word"),
        (SENTENCE, {"omitted": [3]}, "unread", "say every word"),
        ("I have 30 cats", {"omitted": [2]}, "unread", "read “30” as “thirty”"),
        (
            "pace",
            {"insertions": [Insertion(start=0, end=1, kind="consonant", word=0, heard="L")]},
            "added_consonant",
            "l /l/ in “light”",
        ),
        (
            SENTENCE,
            {"insertions": [Insertion(start=0, end=1, kind="word", word=3, heard="B IH G")]},
            "added_word",
            "“big”, before “ship”",
        ),
        (SENTENCE, {"insertions": [Insertion(start=0, end=1, kind="word")]}, "added_word", "after the end"),
        (SENTENCE, {"fluency": 40, "insertions": [FILLER, FILLER]}, "fluency", "started again"),
        (SENTENCE, {"intonation": build_intonation(2, amplitude=0.2, score=30)}, "intonation", "one note"),
        (SENTENCE, {"intonation": build_intonation(2, score=55)}, "intonation", "A small point"),
    ],
)
def test_each_fault_kind_produces_a_serializable_correction(
    engine, text, options, expected_kind, expected_text
):
    advice = build_advice(build_assessment(engine, text, **options))
    (correction,) = advice.corrections
    assert correction.kind == expected_kind
    assert expected_text in f"{correction.problem} {correction.tip}"
    assert "street" not in advice.praise.plain
    assert Advice.model_validate_json(advice.model_dump_json()) == advice


def test_single_word_gets_no_fluency_or_intonation_correction(engine):
    assessment = build_assessment(engine, "ship", fluency=10, intonation=build_intonation(1, score=5))
    assert list_problems(assessment) == []


def test_praise_excludes_flagged_phones_and_words(engine):
    assert "no wrong sounds" in build_advice(build_assessment(engine, SENTENCE)).praise.plain
    assessment = build_assessment(engine, "think three very", {(0, 0): make_substitution("S")})
    for variant in range(6):
        praise = build_advice(assessment, variant=variant).praise.plain
        assert "θ" not in praise
        assert "think" not in praise


@pytest.mark.parametrize(
    ("lip_results", "expected"),
    [
        ({"advice": ["Round *your* {lips}."], "message": "Seen."}, "Round *your* {lips}."),
        ({"seen": False, "message": "No face."}, "No face."),
    ],
)
def test_lip_messages_are_passed_through_verbatim(engine, lip_results, expected):
    advice = build_advice(build_assessment(engine, "soon", lips=lip_results))
    assert [message.plain for message in advice.lips] == [expected]


def test_rejected_assessment_gets_empty_advice():
    assert build_advice(Assessment(status="rejected", reason="no_speech", message="Nothing.")) == Advice()


def test_drill_text_includes_the_pronunciation_override(engine):
    assert get_drill_text(build_assessment(engine, "I read{R EH1 D} it."), 1) == "read{R EH1 D}"


def test_random_errors_produce_well_formed_advice(engine):
    rng = random.Random(0)
    for lesson in rng.sample(list(load_curriculum().lessons.values()), 60):
        candidates = [
            make_phone_error("omitted", 0),
            make_phone_error("distorted", confidence=None),
            make_substitution(rng.choice(PHONES)),
        ]
        errors = {(rng.randrange(6), rng.randrange(4)): rng.choice(candidates) for _ in range(8)}
        assessment = build_assessment(engine, lesson.text, errors, misstressed=[rng.randrange(9)])
        advice = build_advice(assessment, variant=rng.randrange(99))
        assert bool(advice.corrections) == any(word.error for word in assessment.words)
        assert len({correction.word for correction in advice.corrections}) == len(advice.corrections) <= 3
        output = " ".join(f"{correction.problem} {correction.tip}" for correction in advice.corrections)
        assert not any(artifact in output + advice.praise.plain for artifact in ("{", "*", "None"))
