import numpy as np
import pytest
from scipy.signal import resample_poly

from saywell.audio import decode_audio, encode_audio
from saywell.classroom import AssignmentConfig, AssignmentItem
from saywell.classroom.fingerprint import FingerprintQuery, compute_fingerprint
from tests.support.classroom import TEXT


def degrade_audio(audio):
    """Trim `audio`, halve its amplitude and re-encode it at a low bit rate."""
    return encode_audio(decode_audio(audio).samples[777:] * 0.5, bit_rate=16_000)


def test_reencoded_copy_of_another_submission_is_held(harness, classroom, ana, voice_note):
    bo, assignment = harness.add_member("bo"), harness.add_assignment()
    assert harness.submit_audio(ana, assignment, voice_note(TEXT)).hold_reason is None
    copy = harness.submit_audio(bo, assignment, degrade_audio(voice_note(TEXT)))
    assert copy.hold_reason == "copy"
    assert harness.get_grade(bo, assignment) is None
    assert harness.get_class_list(assignment)[0].review_flags == ["copy"]
    classroom.review.restore_submission(copy)
    assert harness.get_grade(bo, assignment) == 80
    classroom.review.discard_submission(copy)
    assert harness.get_grade(bo, assignment) is None
    assert harness.get_progress(bo, assignment).items[0].attempts_left == 3


@pytest.mark.parametrize("options", [{"format": "mp3"}, {"slow": True}])
def test_synthesized_model_audio_is_held(harness, classroom, ana, options):
    audio = degrade_audio(classroom.model_audio.get_text_audio(TEXT, **options))
    assert harness.submit_audio(ana, harness.add_assignment(), audio).hold_reason == "model"


def test_model_audio_is_still_held_after_forgetting_learner_who_typed_same_text(harness, classroom, ana):
    assignment = harness.add_assignment()
    audio = degrade_audio(classroom.model_audio.get_text_audio(TEXT))
    other_learner_id = harness.add_member("bo").learner
    harness.coach.start_custom_text(other_learner_id, TEXT.upper())
    harness.coach.forget_learner(other_learner_id)
    assert harness.submit_audio(ana, assignment, audio).hold_reason == "model"


def test_teacher_model_recording_is_held(harness, classroom, ana, voice_note):
    assignment = harness.add_assignment()
    digest = classroom.assignments.save_model_recording(harness.course.id, voice_note(TEXT))
    classroom.assignments.save_config(
        assignment.id, AssignmentConfig(items=(AssignmentItem(text=TEXT, model=digest),))
    )
    assert harness.submit_audio(ana, assignment, degrade_audio(voice_note(TEXT))).hold_reason == "model"


def test_copy_check_ignores_own_recordings_and_other_courses(harness, classroom, ana, voice_note):
    assignment, audio = harness.add_assignment(), voice_note(TEXT)
    first = harness.submit_audio(ana, assignment, audio)
    assert harness.submit_audio(harness.add_member("bo"), assignment, audio).hold_reason == "copy"
    classroom.review.discard_submission(first)
    assert harness.submit_audio(ana, assignment, audio).hold_reason is None
    course = harness.add_course("second")
    other_assignment = classroom.assignments.resolve_link(course, "link", assignment.token)
    assert (
        harness.submit_audio(harness.add_member("cy", course=course), other_assignment, audio).hold_reason
        is None
    )


def test_empty_short_and_silent_audio_match_nothing(say):
    for samples in (say(TEXT)[:0], say(TEXT)[4000:4500], say(TEXT) * 0):
        query = FingerprintQuery(samples)
        assert not query.matches_any([query.fingerprint, compute_fingerprint(say(TEXT))])
        assert not FingerprintQuery(say(TEXT)).matches_any([query.fingerprint])


@pytest.mark.parametrize(("speed_percent", "click_lead_seconds"), [(100, 1.5), (105, 0), (90, 4)])
def test_edited_copy_is_found_among_unrelated_fingerprints(say, speed_percent, click_lead_seconds):
    rng, samples = np.random.default_rng(0), say(TEXT)
    unrelated = [rng.bytes(4 * int(frame_count)) for frame_count in rng.integers(0, 800, 300)]
    unrelated.append(compute_fingerprint(say("She sells green shells")))
    prefix = np.zeros(int(16_000 * click_lead_seconds))
    prefix[:80] = 1
    edited = np.concatenate([prefix, resample_poly(samples, 100, speed_percent)])
    query = FingerprintQuery(decode_audio(encode_audio(edited, bit_rate=24_000)).samples)
    assert not query.matches_any(unrelated)
    assert query.matches_any([*unrelated, compute_fingerprint(samples), b""])
