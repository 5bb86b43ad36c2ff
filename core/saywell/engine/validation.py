"""Validation of components' return values. Each function returns its value or raises `ValueError`."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from saywell.audio import Samples
from saywell.components import RecognizedWord
from saywell.reading import Alignment, Rating, Reading, Recording, Verdict
from saywell.results import Insertion
from saywell.text.phones import INDEX, strip_stress
from saywell.text.script import Pronunciation, Script

#: The last feature frame may extend this far past the last sample.
_END_TOLERANCE_SECONDS = 0.05
_PHONE_SYMBOLS = frozenset(phone + stress for phone in INDEX for stress in ("", "0", "1", "2"))


def _check_type(value: object, expected_type: type) -> None:
    if not isinstance(value, expected_type):
        raise ValueError(f"expected {expected_type.__name__}, got {type(value).__name__}")


def _check_length(values: Sized | None, expected: Sized, description: str) -> None:
    if values is not None and len(values) != len(expected):
        raise ValueError(f"got {len(values)} {description}, expected {len(expected)}")


def validate_features(features: Any) -> Any:
    if features is None:
        raise ValueError("extract() returned None")
    return features


def validate_recognized_words(words: Sequence[RecognizedWord]) -> Sequence[RecognizedWord]:
    _check_type(words, Sequence)
    for word in words:
        _check_type(word, RecognizedWord)
    return words


def validate_alignment(alignment: Alignment, recording: Recording, script: Script) -> Alignment:
    _check_type(alignment, Alignment)
    _check_length(alignment.words, script.words, "words")
    for insertion in alignment.insertions:
        _check_type(insertion, Insertion)
    for word in alignment.spoken:
        aligned_phones = [phone.phone for phone in word.phones]
        if aligned_phones != [strip_stress(phone) for phone in word.pronunciation.phones]:
            raise ValueError(f"the aligned phones of '{word.word.text}' do not match its pronunciation")
    previous_end = 0.0
    for phone in alignment.phones:
        if not previous_end - 1e-6 <= phone.start < phone.end <= recording.duration + _END_TOLERANCE_SECONDS:
            raise ValueError(f"{phone.phone} at {phone.start}-{phone.end} s is out of order or out of range")
        previous_end = phone.end
    return alignment


def validate_verdicts(verdicts: Sequence[Verdict], reading: Reading) -> Sequence[Verdict]:
    _check_type(verdicts, Sequence)
    _check_length(verdicts, reading.alignment.phones, "verdicts")
    for verdict in verdicts:
        _check_type(verdict, Verdict)
    return verdicts


def validate_rating(rating: Rating, reading: Reading) -> Rating:
    _check_type(rating, Rating)
    _check_length(rating.phones, reading.alignment.phones, "phone scores")
    _check_length(rating.words, reading.alignment.spoken, "word scores")
    _check_length(rating.stress, reading.alignment.spoken, "stress scores")
    return rating


def validate_pronunciations(pronunciations: Sequence[Pronunciation]) -> Sequence[Pronunciation]:
    _check_type(pronunciations, Sequence)
    for pronunciation in pronunciations:
        _check_type(pronunciation, Pronunciation)
        phones = pronunciation.phones
        if not phones or not _PHONE_SYMBOLS.issuperset(phones):
            raise ValueError(f"{phones} is not a non-empty sequence of ARPAbet phones")
    return pronunciations


def validate_speech(samples: Samples) -> Samples:
    _check_type(samples, np.ndarray)
    if samples.ndim != 1 or not samples.size or not np.isfinite(samples).all():
        raise ValueError(f"expected a non-empty 1-D array of finite samples, got shape {samples.shape}")
    return samples
