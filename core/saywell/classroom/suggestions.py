"""Assignments that are generated from the built-in curriculum."""

from collections.abc import Mapping, Sequence

from saywell.classroom.errors import ClassroomError
from saywell.classroom.item_matching import assign_item_keys
from saywell.classroom.task_kinds import TaskDraft, parse_task
from saywell.curriculum.lessons import load_curriculum
from saywell.store.classroom.assignment_config import AssignmentConfig

_MAX_SOUNDS, _SENTENCES_PER_SOUND, _PAIRS_PER_SOUND = 3, 2, 1


def build_diagnostic_config() -> AssignmentConfig:
    """Return the placement test's sentences, in which each commonly missed sound occurs several times."""
    text = "\n".join(lesson.text for lesson in load_curriculum().placement_lessons)
    return _build_config([TaskDraft(text=text)], title="Diagnostic", attempts=1)


def build_remedial_config(substitutions: Mapping[str, str | None]) -> AssignmentConfig:
    """Return minimal pairs and sentences for the first phones of `substitutions`, which maps each to what is heard.

    Raises `ClassroomError` if it is empty.
    """
    if not (phones := list(substitutions)[:_MAX_SOUNDS]):
        raise ClassroomError("No sound has been flagged yet. Set the diagnostic first.")
    curriculum = load_curriculum()
    pairs, sentences = [], []
    for phone in phones:
        lessons = curriculum.list_minimal_pairs(
            phone, curriculum.select_contrast(phone, substitutions[phone])
        )
        pairs += [", ".join(lesson.words) for lesson in lessons[:_PAIRS_PER_SOUND]]
        sentences += [
            lesson.text for lesson in curriculum.list_practice_sentences(phone)[:_SENTENCES_PER_SOUND]
        ]
    drafts = [
        TaskDraft(kind, "\n".join(dict.fromkeys(lines)))
        for kind, lines in (("heard_pair", pairs), ("spoken_pair", pairs), ("read", sentences))
        if lines
    ]
    title = "Our hardest sounds: " + " ".join(f"/{curriculum.sounds[phone].ipa}/" for phone in phones)
    return _build_config(drafts, title=title, sounds=phones)


def _build_config(drafts: Sequence[TaskDraft], **options: object) -> AssignmentConfig:
    items = [item for index, draft in enumerate(drafts) for item in parse_task(draft, index)]
    return AssignmentConfig.model_validate({"items": assign_item_keys(items), **options})
