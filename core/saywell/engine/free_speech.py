"""The rules of free speech: what counts as a word, what may be flagged, and the measures."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

from saywell.engine.marking import build_assessment
from saywell.engine.transcripts import Doubts
from saywell.errors import Rejection, build_no_speech_rejection, build_other_language_rejection
from saywell.reading import AlignedWord, Alignment, Reading, Verdict
from saywell.results import (
    PHONE_INSERTION_KINDS,
    Assessment,
    Insertion,
    InsertionKind,
    SpeechMeasures,
    Vocabulary,
)
from saywell.text.script import Script, Word

#: The length of the runs of words over which `Vocabulary.diversity` is averaged.
DIVERSITY_WINDOW_WORDS = 25

_FILLER = re.compile(r"[Uu]+h*m+|[Uu]+h+|[Ee]r|[Ee]+r*h*m+|[AaEe]h+|[HhMm]m+")
#: Saying one of these twice is emphasis or grammar, not a disfluency.
_REPEATABLE_WORDS = frozenset(
    {"very", "really", "so", "no", "yes", "many", "long", "bye", "had", "that", "is", "do", "her", "far"}
)


@contextmanager
def reject_unintelligible_speech() -> Iterator[None]:
    """Reword the rejection of a recognised transcript, which the speaker did not write."""
    try:
        yield
    except Rejection as rejection:
        if rejection.reason not in ("wrong_text", "bad_text"):
            raise
        raise build_other_language_rejection() from rejection


def remove_disfluencies(reading: Reading, doubts: Doubts, *, keep_omitted: bool) -> tuple[Reading, Doubts]:
    """Return a `free` reading in which the transcript's fillers and repeated words are insertions, not words.

    Unless `keep_omitted`, words that the aligner did not find are removed too: the recogniser invented them.
    `doubts` is returned with the new word indices. Raises `Rejection` if no spoken word remains.
    """
    words = reading.alignment.words
    insertions, kept_indices = list(reading.alignment.insertions), []
    kinds = _classify_disfluencies(words)
    for index, word in enumerate(words):
        if kind := kinds.get(index):
            start, end = round(word.phones[0].start, 3), round(word.phones[-1].end, 3)
            insertions.append(Insertion(start=start, end=end, kind=kind, word=index))
        elif word.phones or keep_omitted:
            kept_indices.append(index)
    if not any(words[index].phones for index in kept_indices):
        raise build_no_speech_rejection()

    script = _select_words(reading.script, set(kept_indices))
    renumbered = []
    for insertion in sorted(insertions, key=lambda insertion: insertion.start):
        if insertion.kind in PHONE_INSERTION_KINDS and insertion.word in kinds:
            continue
        index = len(kept_indices) if insertion.word is None else bisect_left(kept_indices, insertion.word)
        renumbered.append(insertion.model_copy(update={"word": index if index < len(kept_indices) else None}))
    aligned_words = (
        replace(words[index], word=word) for index, word in zip(kept_indices, script.words, strict=True)
    )
    return (
        Reading(reading.recording, script, Alignment(tuple(aligned_words), tuple(renumbered)), mode="free"),
        {new_index: doubts[index] for new_index, index in enumerate(kept_indices) if index in doubts},
    )


def _classify_disfluencies(words: Sequence[AlignedWord]) -> dict[int, InsertionKind]:
    """Return the kind of each spoken word that is a filler, or that is said again straight away, by index."""
    kinds: dict[int, InsertionKind] = {}
    previous_index = None
    for index, aligned in enumerate(words):
        if not aligned.phones:
            continue
        spelling = aligned.word.text.lower()
        if _FILLER.fullmatch(aligned.word.text):
            kinds[index] = "filler"
            continue
        if previous_index is not None and spelling.isalpha() and spelling not in _REPEATABLE_WORDS:
            previous = words[previous_index].word
            if previous.text.lower() == spelling and previous.boundary in ("", ","):
                kinds[previous_index] = "repetition"
        previous_index = index
    return kinds


def _select_words(script: Script, kept_indices: Collection[int]) -> Script:
    """Remove the other words from `script` and its text.

    Between two kept words, the end of a sentence survives, but not the commas that set off a removed word.
    """
    text = ""
    words: list[Word] = []
    previous_index = -1
    for index in [*sorted(kept_indices), len(script.words)]:
        start, end = script.words[index].span if index < len(script.words) else (len(script.text),) * 2
        gap = script.text[script.words[previous_index].span[1] if words else 0 : start]
        if index > previous_index + 1:
            sentence_end = match[0] if words and (match := re.search(r"[.?!](?=\s|$)", gap)) else ""
            # A symbol such as "$" may precede the word's span.
            gap = sentence_end + (" " if words else "") + re.split(r"[\s\w.,?!]", gap)[-1]
            if words:
                words[-1] = replace(
                    words[-1], boundary="?" if sentence_end == "?" else "." if sentence_end else ""
                )
        text += gap
        if index < len(script.words):
            words.append(replace(script.words[index], span=(len(text), len(text) + end - start)))
            text += script.text[start:end]
        previous_index = index
    return replace(script, text=text.rstrip(), words=tuple(words))


def build_free_assessment(reading: Reading, doubts: Doubts, *, models: dict[str, str]) -> Assessment:
    """Apply the marking rules to a classified and scored `reading`, flagging nothing in an uncertain word."""
    alignment = reading.alignment
    phone_word_indices = [index for index, word in enumerate(alignment.words) for _ in word.phones]

    def filter_insertions(insertions: Sequence[Insertion]) -> tuple[Insertion, ...]:
        return tuple(i for i in insertions if i.kind not in PHONE_INSERTION_KINDS or i.word not in doubts)

    reading.alignment = Alignment(alignment.words, filter_insertions(alignment.insertions))
    reading.verdicts = [
        Verdict(grade="correct")
        if index in doubts
        else verdict.model_copy(update={"insertions": filter_insertions(verdict.insertions)})
        for index, verdict in zip(phone_word_indices, reading.verdicts, strict=True)
    ]
    assessment = build_assessment(reading, models=models)
    words = tuple(
        word.model_copy(update={"uncertain": True, "alternatives": doubts[index]})
        if index in doubts
        else word
        for index, word in enumerate(assessment.words)
    )
    assessment = assessment.model_copy(update={"mode": "free", "words": words})
    return assessment.model_copy(update={"speech": compute_speech_measures(assessment)})


def compute_speech_measures(assessment: Assessment) -> SpeechMeasures:
    spoken_words = [word for word in assessment.words if word.end > word.start]
    insertion_kinds = [insertion.kind for insertion in assessment.insertions]
    issue_kinds = [issue.kind for issue in assessment.prosody_issues]
    return SpeechMeasures(
        words_per_minute=round(60 * len(spoken_words) / (spoken_words[-1].end - spoken_words[0].start), 1),
        pauses_in_phrases=issue_kinds.count("pause_in_phrase"),
        fillers=insertion_kinds.count("filler"),
        repetitions=insertion_kinds.count("repetition"),
        flat_pitch="flat_pitch" in issue_kinds,
        # A misrecognised word would count as a new one.
        vocabulary=measure_vocabulary([word.text.lower() for word in spoken_words if not word.uncertain]),
    )


def measure_vocabulary(spellings: Sequence[str]) -> Vocabulary:
    """Count the words, and compute the moving-average type-token ratio (Covington and McFall, 2010)."""
    ratios = [
        len(set(spellings[start : start + DIVERSITY_WINDOW_WORDS])) / DIVERSITY_WINDOW_WORDS
        for start in range(len(spellings) - DIVERSITY_WINDOW_WORDS + 1)
    ]
    return Vocabulary(
        word_count=len(spellings),
        distinct_word_count=len(set(spellings)),
        diversity=round(fmean(ratios), 2) if ratios else None,
    )
