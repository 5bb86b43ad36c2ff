"""Predicts a word's part of speech and tense from its context, with a one-hidden-layer network.

The word itself is hidden, but for a final -s. The network therefore learns from every word of a corpus, and not only
from the few heteronyms in it.
"""

import functools
import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from saywell.text.word_classes import DATA_DIRECTORY, load_word_classes

if TYPE_CHECKING:
    import numpy as np

WEIGHTS_PATH = DATA_DIRECTORY / "tagger.safetensors"
#: `verb` is a base or present form, and `past` a past tense or past participle.
ROLES = ("noun", "adjective", "adverb", "verb", "past")
#: Items on each side of a word that its features depend on.
CONTEXT_LENGTH = 12

_OFFSETS = (-4, -3, -2, -1, 1, 2, 3)
_UNKNOWN_WORD_SUFFIX = re.compile(r"(?:ing|ed|ly|'s|(?<!s)s)$")
_VERB_CLASS = re.compile(r"(?:VB[DZ]?|MD|AUX\w*)\b")
_CLAUSE_BREAK = re.compile(r",|and|but|or|so|because|that|who|which|when|where|if|while|before|after|until")
_TIME_WORD = re.compile(
    r"yesterday|ago|last|every|always|usually|often|never|sometimes|now|tomorrow|already|to"
)


def extract_features(sentence: Sequence[str], index: int, word_classes: Mapping[str, str]) -> list[str]:
    """Return the features of `sentence[index]`. The items are lowercase words and the boundaries "," "." "?"."""

    def classify_word(word: str) -> str:
        if word_class := word_classes.get(word):
            return word_class
        if not word[0].isalpha():
            return "CD" if any(map(str.isdecimal, word)) else word
        return f"unknown-{suffix[0] if (suffix := _UNKNOWN_WORD_SUFFIX.search(word)) else ''}"

    features = [f"has_s={bool(re.search('[^s]s$', sentence[index]))}", f"is_question={sentence[-1] == '?'}"]
    for offset in _OFFSETS:
        word = sentence[index + offset] if 0 <= index + offset < len(sentence) else "."
        word_class = classify_word(word)
        features += [f"{offset}:{word}", f"{offset}={word_class}", f"{offset}~{word_class.partition('|')[0]}"]
    left = sentence[max(index - CONTEXT_LENGTH, 0) : index][::-1]
    for side, words in (("left", left), ("right", sentence[index + 1 : index + 1 + CONTEXT_LENGTH])):
        # The nearest verb shows whether the clause still needs one, and the tense of the sentence.
        scope, verb_feature = "clause", "none"
        for word in words:
            if _CLAUSE_BREAK.fullmatch(word):
                scope = "sentence"
            elif _VERB_CLASS.match(word_class := classify_word(word)):
                verb_feature = f"{scope} {word_class}"
                break
        features += [f"{side} verb={verb_feature}", f"{side} scope={verb_feature.split()[0]}"]
        features += [f"{side} has={word}" for word in dict.fromkeys(filter(_TIME_WORD.fullmatch, words))]
    return features


def predict_roles(sentence: Sequence[str], index: int) -> dict[str, float]:
    """Return the probability of each of `ROLES` for `sentence[index]`."""
    import numpy as np

    feature_indexes, weights = _load_model()
    features = extract_features(sentence, index, load_word_classes())
    rows = [feature_indexes[feature] for feature in features if feature in feature_indexes]
    hidden = np.maximum(weights["input"][rows].sum(axis=0, dtype=np.float32) + weights["input_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    probabilities = np.exp(logits - logits.max())
    return dict(zip(ROLES, (probabilities / probabilities.sum()).tolist(), strict=True))


@functools.cache
def _load_model() -> tuple[dict[str, int], dict[str, np.ndarray]]:
    from safetensors import safe_open

    with safe_open(WEIGHTS_PATH, framework="numpy") as file:
        feature_names = json.loads(file.metadata()["features"])
        weights = {name: file.get_tensor(name).astype("float32") for name in file.keys()}  # noqa: SIM118
    return {name: index for index, name in enumerate(feature_names)}, weights
