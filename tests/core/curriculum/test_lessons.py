from collections import Counter

import pytest

from saywell.curriculum.lessons import LEVELS, PATTERN_TOPICS, Lesson, load_curriculum
from saywell.text.phones import CONFUSIONS, PHONES, strip_stress


@pytest.fixture(scope="module")
def curriculum():
    return load_curriculum()


def transcribe_words(engine, text):
    """Return each word's primary US pronunciation, as phones without stress digits."""
    words = engine.parse_text(text, accent="us").words
    return [[strip_stress(phone) for phone in word.pronunciations[0].phones] for word in words]


def test_every_word_is_in_the_lexicon(engine, curriculum):
    texts = [lesson.text for lesson in curriculum.lessons.values()]
    texts += [guide.example for guide in curriculum.sounds.values()]
    assert [word.text for text in texts for word in engine.parse_text(text).words if word.guessed] == []


def test_sentences_are_unique_and_cover_every_phone_and_level(curriculum):
    texts = [lesson.text for lesson in curriculum.list_sentences()]
    assert len(set(texts)) == len(texts) >= 300
    assert all(len(curriculum.list_sentences(phone, level)) >= 3 for phone in PHONES for level in LEVELS)


def test_sentences_and_examples_contain_their_target_phone(engine, curriculum):
    for lesson in curriculum.list_sentences():
        occurrence_count = sum(word.count(lesson.sounds[0]) for word in transcribe_words(engine, lesson.text))
        assert occurrence_count >= min(lesson.level, 2), lesson.text
    for guide in curriculum.sounds.values():
        assert guide.phone in transcribe_words(engine, guide.example)[0], guide.example


def test_minimal_pairs_differ_only_in_their_target_phones(engine, curriculum):
    assert curriculum.lessons["th-s.1"].get_word("S") == "sink"
    for lesson in curriculum.list_minimal_pairs():
        phone_pairs = zip(*transcribe_words(engine, lesson.text), strict=True)
        assert [(first, second) for first, second in phone_pairs if first != second] == [lesson.sounds], (
            lesson.text
        )


def test_every_common_confusion_has_minimal_pairs_and_specific_tips(curriculum):
    assert set(curriculum.sounds) == set(PHONES)
    for phone, confusable_phones in CONFUSIONS.items():
        for heard in confusable_phones:
            tips = curriculum.list_tips(phone, heard)
            assert len(set(tips)) == len(tips) >= 5
            assert tips[0] not in curriculum.list_tips(phone)
            assert curriculum.list_minimal_pairs(phone, heard), (phone, heard)


def test_placement_lessons_cover_every_phone(engine, curriculum):
    lessons = curriculum.placement_lessons
    counts = Counter(
        phone for lesson in lessons for word in transcribe_words(engine, lesson.text) for phone in word
    )
    assert set(counts) == set(PHONES)
    assert [phone for contrast in curriculum.contrasts for phone in contrast if counts[phone] < 4] == []


def test_each_common_contrast_has_enough_distinct_material_in_both_directions(engine, curriculum):
    for contrast in curriculum.contrasts:
        pairs = curriculum.list_minimal_pairs(*contrast)
        assert len({pair.text for pair in pairs}) == len(pairs) >= 10
        assert {pair.level for pair in pairs} == set(LEVELS)
        for sound, other in (contrast, contrast[::-1]):
            sentences = curriculum.list_practice_sentences(sound, other)
            assert len({lesson.text for lesson in sentences}) >= 15
            for lesson in sentences:
                assert any(sound in word for word in transcribe_words(engine, lesson.text)), lesson.text


@pytest.mark.parametrize(("heard", "expected"), [("S", "S"), ("F", "F"), ("K", "T"), (None, "T")])
def test_selected_contrast_is_the_heard_phone_if_it_has_pairs(curriculum, heard, expected):
    assert curriculum.select_contrast("TH", heard) == expected


@pytest.mark.parametrize("topic", PATTERN_TOPICS)
def test_pattern_topic_has_sentences_and_pairs_that_differ_by_a_deletion(engine, curriculum, topic):
    assert len(curriculum.list_practice_sentences(topic)) >= 15
    pairs = curriculum.list_minimal_pairs(topic)
    assert len(pairs) >= 10 or topic in ("weak_forms", "linking")
    for pair in pairs:
        full_form, reduced_form = transcribe_words(engine, pair.text)
        assert len(full_form) > len(reduced_form) and Counter(full_form) > Counter(reduced_form), pair.text


def test_lesson_ids_are_short_and_stable(curriculum):
    assert all(lesson_id.isascii() and len(lesson_id) <= 12 for lesson_id in curriculum.lessons)
    assert curriculum.lessons["th.1.1"].text == "I think so."
    assert curriculum.lessons["th-s.1"].text == "think, sink"
    assert curriculum.lessons["stress.5"].display_text == "a record, to record"


def test_display_text_omits_pronunciation_overrides():
    lesson = Lesson(id="test", kind="sentence", text="I read{R EH1 D} it, Nguyen{wɪn}.")
    assert lesson.display_text == "I read it, Nguyen."
