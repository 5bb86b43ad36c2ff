"""Presents the steps of a lesson that take no recording, the placement report and the plan."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.coach.evidence import WordRef
from saywell.coach.progress import get_local_date
from saywell.coach.wording import format_date, format_topic, format_topic_guide
from saywell.i18n.messages import Message
from saywell.rendering.audio_clips import AudioFormat, encode_for_playback, extract_word_samples
from saywell.rendering.images import render_mouth_image
from saywell.results import Assessment
from saywell.store import Exercise
from saywell.store.telegram import ReadingTarget
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.replies import (
    Reply,
    build_button,
    build_labelled_button,
    translate,
)

_CLIP_PAUSE_SECONDS = 0.6


def format_position(chat: ChatContext, exercise: Exercise) -> list[Message]:
    """Return the lesson's title and the step, or nothing outside a lesson."""
    if not (position := chat.coach.get_lesson_position(exercise)):
        return []
    if not position.topic:
        return [position.label]
    return [translate(f"lesson.{position.kind}", topic=format_topic(position.topic)), position.label]


def present_guide(chat: ChatContext, exercise: Exercise) -> Iterator[Reply]:
    assert exercise.sound
    sounds, target = chat.coach.curriculum.sounds, ReadingTarget(exercise.id)
    lines = [*format_position(chat, exercise), None, format_topic_guide(exercise.sound)]
    buttons = [[build_button("continue", "skip", exercise.id)]]
    if not (sound := sounds.get(exercise.sound)):
        yield Reply(lines, buttons, target=target)
        return
    yield Reply(lines, photo=render_mouth_image(sound.phone, exercise.contrast), target=target)
    render_audio = partial(chat.model_audio.get_text_audio, sound.example, accent=chat.learner.accent)
    yield Reply([translate("lesson.example", word=sound.example)], buttons, voice=render_audio, target=target)


def present_listening(chat: ChatContext, exercise: Exercise) -> Iterator[Reply]:
    choices = [
        build_labelled_button(word, "heard", exercise.id, index)
        for index, word in enumerate(exercise.choices)
    ]
    yield Reply(
        [*format_position(chat, exercise), None, translate("lesson.listen")],
        [choices, [build_button("skip", "skip", exercise.id)]],
        voice=partial(chat.coach.get_listening_audio, exercise),
        target=ReadingTarget(exercise.id),
    )


def present_summary(chat: ChatContext, exercise: Exercise) -> Iterator[Reply]:
    summary = chat.coach.get_lesson_summary(exercise.run)
    before, after = (_load_clip(chat, clip) for clip in (summary.before_clip, summary.after_clip))
    if before and after:
        words = [assessment.words[index].text for _, assessment, index in (before, after)]
        clips = [extract_word_samples(*before), extract_word_samples(*after)]
        heading = translate("lesson.before_after", before=words[0], after=words[1])
        yield Reply([heading], voice=partial(_join_clips, clips))
    buttons = [build_button("next_lesson", "skip", exercise.id), build_button("plan", "plan")]
    yield Reply(
        [translate("lesson.finished"), None, *summary.messages], [buttons], target=ReadingTarget(exercise.id)
    )


def present_report(chat: ChatContext, exercise: Exercise) -> Iterator[Reply]:
    report = chat.coach.get_placement_report(exercise.run)
    yield Reply(report.messages, target=ReadingTarget(exercise.id))
    for problem in report.sounds:
        comparisons = (build_comparison(chat, clip, problem.message) for clip in problem.clips)
        yield next(filter(None, comparisons), Reply([problem.message]))
    yield from show_plan(chat)


def show_plan(chat: ChatContext) -> Iterator[Reply]:
    lines: list[Message | None] = [translate("plan.heading")]
    for number, item in enumerate(chat.coach.get_plan(chat.learner.id), 1):
        key = (
            "lesson"
            if not item.due
            else "review"
            if item.due > get_local_date(chat.learner)
            else "review_due"
        )
        date = item.due and format_date(item.due)
        lines.append(translate(f"plan.{key}", number=number, topic=format_topic(item.topic), date=date))
    yield Reply([*lines, None, translate("plan.footer")], [[build_button("practise", "practice")]])


def build_comparison(chat: ChatContext, clip: WordRef, *headings: Message) -> Reply | None:
    """Build a voice message of the learner's word and then the model's. None if the recording is gone."""
    if not (source := _load_clip(chat, clip)):
        return None
    _, assessment, word_index = source
    attempt = chat.store.attempts.get(clip.attempt_id)
    render_audio = partial(
        chat.model_audio.build_comparison_audio, *source, accent=attempt.accent if attempt else None
    )
    return Reply(
        [*headings, translate("compare", word=assessment.words[word_index].text)], voice=render_audio
    )


def _load_clip(chat: ChatContext, clip: WordRef | None) -> tuple[bytes, Assessment, int] | None:
    """Return the recording, assessment and word index of `clip`, if it still has audio."""
    if not clip:
        return None
    assessment = chat.store.attempts.get_assessment(clip.attempt_id)
    if not assessment or clip.word_index >= len(assessment.words):
        return None
    recording = chat.store.recordings.read(clip.attempt_id)
    is_spoken = assessment.words[clip.word_index].error != "omitted"
    return (recording, assessment, clip.word_index) if recording and is_spoken else None


def _join_clips(clips: list[Samples], *, format: AudioFormat) -> bytes:
    pause = np.zeros(int(_CLIP_PAUSE_SECONDS * SAMPLE_RATE), np.float32)
    return encode_for_playback(np.concatenate([part for clip in clips for part in (clip, pause)]), format)
