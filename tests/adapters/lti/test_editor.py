import numpy as np
import pytest

from saywell.audio import encode_audio
from saywell.classroom import AssignmentItem, ScoreWeights
from saywell.curriculum.lessons import load_curriculum
from saywell.text.phones import strip_stress
from tests.support.classroom import OTHER_TEXT, TEXT, THINK_AS_SINK
from tests.support.lti.harness import add_assignment
from tests.support.lti.platform_library import STUDENT, TEACHER


@pytest.fixture
def editor_page(moodle):
    return moodle.launch("tea", moodle.add_course(tea=TEACHER), deep_linking=True)


def test_defaults_and_all_options_round_trip(harness, moodle):
    config = harness.create_scenario(moodle).assignment.config
    assert (config.attempts, config.keep, config.hold, config.accent) == (3, "best", False, "any")
    assert config.weights is None

    fields = {"accent": "uk", "sound": ["TH", "R"], "attempts": 5, "keep": "latest", "hold": "on"}
    scenario = harness.create_scenario(
        moodle, "One.\n\nTwo.", passage="on", title="Week 1", weighted="on", prosody=0, **fields
    )
    config = scenario.assignment.config
    assert (config.attempts, config.keep, config.hold, config.accent) == (5, "latest", True, "uk")
    assert (config.sounds, len(config.items)) == (("TH", "R"), 1)
    assert config.weights == ScoreWeights(accuracy=60, fluency=20, prosody=0)
    content_item = scenario.course.links[scenario.link]
    assert (content_item["lineItem"]["scoreMaximum"], content_item["title"]) == (100, "Week 1")
    assert content_item["text"] and content_item["iframe"]

    scenario.open_editor().submit(action="save", sound=["TH", "R"])
    assert harness.classroom.assignments.get(scenario.assignment.id).config == config


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"text": " "}, "nothing to read"),
        ({"text": "Hello\n你好"}, "In “你好”"),
        ({"text": "think{Q}"}, "not an English sound"),
        ({"attempts": "0"}, "from 1 to 50"),
        ({"attempts": "many"}, "from 1 to 50"),
        ({"title": "x" * 201}, "at most 200"),
        ({"weighted": "on", "accuracy": ""}, "from 0 to 100"),
        ({"pass_grade": "0.5"}, "from 1 to 100"),
        ({"max_points": ""}, "maximum grade"),
        ({"weighted": "on", "accuracy": 0, "fluency": 0, "prosody": 0}, "above zero"),
    ],
)
def test_validation_error_names_cause_and_preserves_input(editor_page, fields, expected_message):
    page = editor_page.submit(action="save", **{"text": "Hello", "title": "Mine"} | fields)
    assert expected_message in page.text
    assert (page.fields["title"], page.fields.get("text")) == (
        fields.get("title", "Mine"),
        fields.get("text", "Hello"),
    )


def test_uploaded_list_and_lesson_are_appended_to_text(editor_page):
    page = editor_page.submit(text="First", files={"list": ("list.csv", b"Level;Text\n1;Second, please\n")})
    assert "before you save" in page.submit(action="save").text
    page = page.submit(action="add_list").submit(action="lesson", lesson="V", level="2")
    lesson_texts = [lesson.text for lesson in load_curriculum().list_sentences("V", 2)]
    assert page.fields["text"].splitlines() == ["First", "Second, please", *lesson_texts]
    assert page.fields["sound"] == "V"


def test_preview_lists_and_synthesizes_numbers_names_and_heteronyms(editor_page):
    page = editor_page.submit(text="In 1998 I saw Nguyen wind the clock.")
    labels = [
        attributes["aria-label"]
        for tag, attributes in page.tags
        if tag == "select" and "aria-label" in attributes
    ]
    assert labels[1:] == [f"Reading of {word}" for word in ("1998", "Nguyen", "wind")]
    assert "nineteen ninety" in page.text
    synthesis_text = page.list_attribute_values("data-speak")[-1]
    assert page.post("/lti/speak", text=synthesis_text).response.headers["Content-Type"] == "audio/mpeg"


@pytest.mark.parametrize("typed_text", ["win", "W IH1 N", "/wɪn/"])
def test_pronunciation_can_be_typed_as_respelling_arpabet_or_ipa(editor_page, engine, typed_text):
    item = AssignmentItem(text="Ask Nguyen")
    page = editor_page.submit(text=item.text).submit(**{f"sounds-{item.key}-1": typed_text})
    pronunciations = engine.parse_text(page.fields["text"], accent="any").words[1].pronunciations
    assert {" ".join(map(strip_stress, pronunciation.phones)) for pronunciation in pronunciations} == {
        "W IH N"
    }
    assert page.submit().fields["text"] == page.fields["text"]


def test_model_recording_is_played_to_students_and_used_as_reference(harness, moodle, voice_note):
    scenario = harness.create_scenario(moodle)
    teacher_page, item_key = scenario.teacher_page, scenario.assignment.config.items[0].key
    silence, noise = encode_audio(np.zeros(32_000, np.float32)), harness.worker.make_recording()
    for audio in (b"not sound", silence, noise):
        assert teacher_page.post(f"/lti/models/{item_key}", files={"audio": audio}).status == 422
    upload = teacher_page.post(f"/lti/models/{item_key}", files={"audio": voice_note(TEXT)})
    digest = upload.response.json()["html"].partition('value="')[2][:64]
    scenario.open_editor().submit(action="save", **{f"model-{item_key}": digest})

    student_page = scenario.launch("ana")
    model_audio_url = student_page.resolve(student_page.list_attribute_values("data-play")[0])
    expected_audio = teacher_page.open(f"/lti/models/{digest}.mp3").response.content
    assert student_page.session.get(model_audio_url).content == expected_audio
    assert harness.store.attempts.get(scenario.submit_reading("ana")).reference == digest

    for text, warning, expected_model in (
        ("I think this helps", "its words have changed", digest),
        ("Something else", "will not be kept", None),
    ):
        editor_page = scenario.open_editor().submit(action="save", text=text)
        assert warning in editor_page.text and scenario.get_progress("ana").items[0].item.text != text
        editor_page.submit(action="save")
        item = scenario.get_progress("ana").items[0].item
        assert (item.text, item.model) == (text, expected_model)


def test_course_copy_gets_edited_text_and_own_line_item(harness, lms):
    scenario = harness.create_scenario(lms)
    scenario.submit_reading("ana")
    scenario.open_editor().submit(action="save", text="A newer text")
    assert "Ana (80 → –)" in scenario.launch("tea").text
    copied_course = lms.copy_course(scenario.course, "2" if lms.is_canvas else "1", ana=STUDENT)
    (copied_link,) = copied_course.links
    page = lms.launch("ana", copied_course, copied_link)
    assert "A newer text" in page.text and "0 of 1 done" in page.text
    assert copied_link in harness.classroom.assignments.get(scenario.assignment.id + 1).line_item_url

    add_assignment(lms, scenario.course, link=scenario.link, text="Other content")
    assert "Other content" in scenario.launch("bo").text
    assert scenario.get_progress("ana").grade == 80


def test_user_input_is_html_escaped_on_every_page(harness, moodle):
    markup = "<img src=x>"
    scenario = harness.create_scenario(moodle, f"I think {markup}", title=markup)
    scenario.course.names["ana"] = markup
    scenario.submit_reading("ana", heard_phones=THINK_AS_SINK)
    scenario.post_student_action("ana", "team", team=markup)
    pages = [
        scenario.post_student_action("ana", "save", comment=markup),
        scenario.launch("ana"),
        scenario.open_editor(),
    ]
    pages += [
        scenario.teacher_page.open(path)
        for path in ("/lti/insight", "/lti/course", "/lti/students", "/lti/report", "/lti/library")
    ]
    for page in pages:
        assert markup in page.text
        assert "x" not in page.list_attribute_values("src")


def test_uploaded_table_is_shown_whole_and_selection_can_be_changed(editor_page):
    page = editor_page.submit(files={"list": ("a.csv", b"word\r\nworld\r\nwork\r\n")})
    assert "looks like a heading" in page.text and page.fields["row"] == ["1", "2"]
    assert page.submit(action="add_list").fields["text"].split() == ["world", "work"]
    assert page.submit(action="add_list", row=[0, 1, 2]).fields["text"].split() == ["word", "world", "work"]
    page = editor_page.submit(files={"list": ("a.csv", b"ship,sheep\r\nfull,fool\r\n")})
    assert page.submit(action="add_list", column=1).fields["text"].split() == ["sheep", "fool"]
    unsplit_page = page.submit(delimiter="none").submit(action="add_list")
    assert unsplit_page.fields["text"].split() == ["ship,sheep", "full,fool"]


def test_texts_that_differ_only_in_case_are_separate_items(harness, moodle):
    scenario = harness.create_scenario(moodle, "Polish\npolish")
    for overall in (60, 80):
        scenario.submit_reading("ana", overall)
    assert [item.grade for item in scenario.get_progress("ana").items] == [60, 80]


def test_preview_greys_optional_words_and_offers_no_choice_for_them(editor_page):
    page = editor_page.submit(text="Tom: Hello [waves]\nAnn: Hi", passage="on", every_word="on")
    assert page.list_attribute_values("class").count("optional-token") == 3
    labels = [label for label in page.list_attribute_values("aria-label") if label.startswith("Reading of")]
    assert labels == ["Reading of Hello", "Reading of Hi"]


def test_saving_outdated_editor_requires_confirmation(harness, moodle):
    scenario = harness.create_scenario(moodle)
    outdated_page = scenario.open_editor()
    scenario.open_editor().submit(action="save", attempts=9)
    conflict_page = outdated_page.submit(action="preview").submit(action="save")
    assert "has been changed since" in conflict_page.text
    assert harness.classroom.assignments.get(scenario.assignment.id).config.attempts == 9
    assert "handed in" in conflict_page.submit(action="save").text


def test_selecting_content_again_keeps_texts_and_maximum_grade(harness, moodle):
    scenario = harness.create_scenario(moodle, title="Week 1")
    scenario.open_editor().submit(action="save", text=OTHER_TEXT, attempts=5)
    moodle.gradebook.max_points[scenario.link] = 20
    add_assignment(moodle, scenario.course, link=scenario.link)
    assert moodle.gradebook.max_points[scenario.link] == 20
    student_text = scenario.launch("ana").text
    assert OTHER_TEXT in student_text and "Attempts left: 5" in student_text


def test_course_copy_of_edited_duplicate_gets_its_own_texts(harness, lms):
    scenario = harness.create_scenario(lms)
    duplicate = harness.open_scenario(
        lms, scenario.course, lms.duplicate_link(scenario.course, scenario.link)
    )
    duplicate.open_editor().submit(action="save", text=OTHER_TEXT)
    course = lms.copy_course(scenario.course, tea=TEACHER, ana=STUDENT)
    for link, expected_text in zip(course.links, (TEXT, OTHER_TEXT), strict=True):
        assert expected_text in lms.launch("ana", course, link).text

    course = lms.copy_course(scenario.course, tea=TEACHER, ana=STUDENT)
    _, link = course.links
    course.links[link]["title"] = "Renamed"
    assert "teacher needs to open" in lms.launch("ana", course, link).text
    choice_page = lms.launch("tea", course, link)
    assert TEXT in choice_page.text and OTHER_TEXT in choice_page.text
    choice_page.submit(source=duplicate.assignment.id)
    assert OTHER_TEXT in lms.launch("ana", course, link).text
