"""Matches edited texts with an assignment's previous items, so that an item keeps its key through an edit."""

import operator
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from saywell.classroom.task_kinds import TASK_KINDS
from saywell.store.classroom.assignment_config import AssignmentItem, compute_item_key, normalize_words

#: A text is an edit of an item if either similarity reaches its threshold. The second detects a corrected typo.
_MIN_WORD_SIMILARITY, _MIN_CHARACTER_SIMILARITY = 0.5, 0.85
_MAX_WORDS_FOR_CHARACTER_SIMILARITY = 3


def assign_item_keys(
    items: Sequence[AssignmentItem], previous_items: Sequence[AssignmentItem] = ()
) -> list[AssignmentItem]:
    """Return `items` with unique keys: that of the matching previous item if there is one, or a new one."""
    keys_by_index: dict[int, str] = {}
    unmatched = {item.key: item for item in previous_items}
    words_by_text = {item.text: normalize_words(item.text) for item in (*items, *previous_items)}
    similarity_functions: tuple[Callable[[str, str], float], ...] = (
        operator.eq,
        lambda first, second: words_by_text[first] == words_by_text[second],
        lambda first, second: _compute_similarity(words_by_text[first], words_by_text[second]),
    )
    for compute_similarity in similarity_functions:
        pairs = [
            (compute_similarity(item.text, previous.text), index, key)
            for index, item in enumerate(items)
            if index not in keys_by_index
            for key, previous in unmatched.items()
            if _can_share_results(item, previous)
        ]
        for similarity, index, key in sorted(pairs, key=lambda pair: -pair[0]):
            if similarity and index not in keys_by_index and key in unmatched:
                keys_by_index[index] = key
                del unmatched[key]

    used_keys = {item.key for item in previous_items}
    for index, item in enumerate(items):
        if index not in keys_by_index:
            key = compute_item_key(item.text)
            while key in used_keys:
                key = compute_item_key(key)
            used_keys.add(key)
            keys_by_index[index] = key
    return [item.model_copy(update={"key": keys_by_index[index]}) for index, item in enumerate(items)]


def _can_share_results(first: AssignmentItem, second: AssignmentItem) -> bool:
    return TASK_KINDS[first.kind].response == TASK_KINDS[second.kind].response and first.topic == second.topic


def _compute_similarity(first_words: Sequence[str], second_words: Sequence[str]) -> float:
    """Return a similarity in (0, 1], or 0 if it is too low for one text to be an edit of the other."""
    matcher, threshold = SequenceMatcher(None, first_words, second_words), _MIN_WORD_SIMILARITY
    if matcher.quick_ratio() >= threshold and (similarity := matcher.ratio()) >= threshold:
        return similarity
    if len(first_words) > _MAX_WORDS_FOR_CHARACTER_SIMILARITY:
        return 0
    similarity = SequenceMatcher(None, " ".join(first_words), " ".join(second_words)).ratio()
    return similarity if similarity >= _MIN_CHARACTER_SIMILARITY else 0
