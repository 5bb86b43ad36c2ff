"""Rebuilds the tagger and the word classes: `python -m saywell.text.tagger_training SEMCOR_DIRECTORY`."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neural_network import MLPClassifier

from saywell.text.tagger import ROLES, WEIGHTS_PATH, extract_features
from saywell.text.word_classes import DATA_DIRECTORY, PROPER_NOUN, WORD_CLASSES_PATH

#: (lowercase word or boundary, Penn tag). The tag is empty where it is unknown.
type TaggedSentence = list[tuple[str, str]]

_ELEMENT = re.compile(r"<wf ([^>]*)>([^<]+)</wf>|<punc>([^<]+)</punc>")
_TAG_ROLES = {
    "NN": "noun",
    "NNS": "noun",
    "JJ": "adjective",
    "RB": "adverb",
    "VB": "verb",
    "VBZ": "verb",
    "VBD": "past",
}
_AUXILIARY_TAGS = {
    word: f"AUX{name}"
    for name, words in {
        "BE": "am is are be", "WAS": "was were", "BEEN": "been being", "HAVE": "have has", "HAD": "had",
        "DO": "do does don't doesn't", "DID": "did didn't",
    }.items()
    for word in words.split()
}  # fmt: skip
_CLASSROOM_TAGS = {"n": "NN", "j": "JJ", "r": "RB", "v": "VB", "p": "VBD"}
#: SemCor has few commands, questions and simple present sentences, so each classroom sentence counts this often.
_CLASSROOM_REPEAT_COUNT = 12
#: A word's second tag is part of its class if it has this share of the word's occurrences.
_MIN_TAG_SHARE = 0.08
_MIN_WORD_COUNT, _MIN_FEATURE_COUNT = 2, 60


def read_semcor(directory: Path) -> Iterator[TaggedSentence]:
    """Read SemCor 3.0 in NLTK's XML format."""
    for path in sorted(directory.glob("brown*/tagfiles/*.xml")):
        for markup in path.read_text(encoding="latin-1").split("</s>"):
            sentence: TaggedSentence = []
            for attributes, text, punctuation in _ELEMENT.findall(markup):
                if punctuation:
                    boundary = {"?": "?", ".": ".", "!": ".", ",": ",", ";": ",", ":": ",", "-": ","}.get(
                        punctuation
                    )
                    sentence += [(boundary, "")] if boundary and sentence and sentence[-1][1] else []
                elif sentence and text.startswith(("'", "n't")):
                    sentence[-1] = (sentence[-1][0] + text, "CLITIC")
                else:
                    sentence += _tag_expression(
                        text.lower(), dict(re.findall(r'(\w+)="([^"]*)"', attributes))
                    )
            if sentence:
                yield sentence


def _tag_expression(text: str, attributes: dict[str, str]) -> TaggedSentence:
    """Split a multi-word expression. SemCor tags every verb form as VB, so the form is found from the lemma."""
    words, tag = [word for word in text.split("_") if word], attributes.get("pos", "")
    if tag.startswith("NNP") or not words:
        return [(word, PROPER_NOUN) for word in words]
    head_index = 0 if tag.startswith("VB") else len(words) - 1
    head, lemma = words[head_index], attributes.get("lemma", "").partition("_")[0]
    has_s = bool(re.search("[^s]s$", head))
    if tag.startswith("VB"):
        is_past = head != lemma if lemma else tag in ("VBD", "VBN") or head.endswith("ed")
        tag = (
            "VBG"
            if head.endswith("ing") and head != lemma
            else "VBZ"
            if has_s
            else "VBD"
            if is_past
            else "VB"
        )
        # The tense of these verbs cannot be told from their spelling.
        tag = (
            "VB_"
            if re.fullmatch("read|put|set|cut|hit|shut|hurt|cost|spread|beat|come|become|run", head)
            else tag
        )
    elif tag.startswith("NN"):
        tag = "NNS" if has_s else "NN"
    elif len(words) > 1:
        tag = "_"
    return [
        (word, _AUXILIARY_TAGS.get(word, tag if index == head_index else "_"))
        for index, word in enumerate(words)
    ]


def read_classroom_sentences() -> Iterator[TaggedSentence]:
    """Read the model-written sentences, in which a word may have a role: `Birds/n sing/v.`"""
    for line in (DATA_DIRECTORY / "classroom_sentences.txt").read_text(encoding="utf-8").lower().splitlines():
        for text in re.findall(r"[^.?]+[.?]", "" if line.startswith("#") else line):
            yield [
                (
                    word,
                    _CLASSROOM_TAGS[role] + ("", "S" if role == "n" else "Z")[bool(re.search("[^s]s$", word))]
                    if role
                    else "",
                )
                for word, role in re.findall(r"([\w']+|[,.?])(?:/(\w))?", text)
            ]


def count_word_classes(sentences: Sequence[TaggedSentence]) -> dict[str, str]:
    tag_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word, tag in sentence:
            if tag.strip("_") and re.fullmatch("[a-z']+", word):
                tag_counts[word][tag.strip("_")] += 1
    return {
        word: "|".join(
            tag for tag, count in counts.most_common(2) if count >= _MIN_TAG_SHARE * counts.total()
        )
        for word, counts in sorted(tag_counts.items())
        if counts.total() >= _MIN_WORD_COUNT
    }


def train_tagger(semcor_directory: Path) -> None:
    sentences = list(read_semcor(semcor_directory))
    if not sentences:
        raise SystemExit(f"{semcor_directory} has no brown*/tagfiles/*.xml")
    classroom_sentences = list(read_classroom_sentences())
    word_classes = count_word_classes(sentences + classroom_sentences * _MIN_WORD_COUNT)
    features, labels = [], []
    for sentence in sentences + classroom_sentences * _CLASSROOM_REPEAT_COUNT:
        words = [word for word, _ in sentence]
        for index, (_, tag) in enumerate(sentence):
            if tag in _TAG_ROLES:
                features.append(extract_features(words, index, word_classes))
                labels.append(ROLES.index(_TAG_ROLES[tag]))
    vectorizer = CountVectorizer(analyzer=list, min_df=_MIN_FEATURE_COUNT, dtype=np.float32)
    network = MLPClassifier((64,), alpha=0.02, batch_size=512, learning_rate_init=0.002, random_state=0)
    inputs = vectorizer.fit_transform(features)
    for learning_rate in (0.002, 0.002, 0.002, 0.0005, 0.0002):
        network.set_params(learning_rate_init=learning_rate, warm_start=True, max_iter=1).fit(inputs, labels)
    weights = dict(
        zip(
            ("input", "output", "input_bias", "output_bias"),
            network.coefs_ + network.intercepts_,
            strict=True,
        )
    )
    save_file(
        {name: np.ascontiguousarray(array, np.float16) for name, array in weights.items()},
        WEIGHTS_PATH,
        metadata={"features": json.dumps(vectorizer.get_feature_names_out().tolist())},
    )
    words_by_class = defaultdict(list)
    for word, word_class in word_classes.items():
        words_by_class[word_class].append(word)
    lines = (f"{word_class} {' '.join(words)}\n" for word_class, words in sorted(words_by_class.items()))
    WORD_CLASSES_PATH.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    train_tagger(Path(sys.argv[1]))
