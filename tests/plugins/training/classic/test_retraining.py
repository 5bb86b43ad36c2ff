from statistics import fmean

import pytest

from saywell import Engine, Settings
from saywell.corpus.corpora import Corpora
from saywell.corpus.speechocean import read_speechocean
from saywell.engine.training import train_components
from saywell.errors import SaywellError

TRAINING_ORDER = (
    "mfcc-normalised",
    "gmm",
    "gmm-hmm",
    "gop",
    "vowel-svm",
    "svm",
    "forest",
    "gop-score",
    "fluency",
    "dtw",
    "svr",
)


def train_classic_components(names, corpus, output_directory):
    corpora = Corpora(corpus, [], [])
    return train_components(names, Settings(), corpora, preset="classic", output=output_directory, data=None)


def test_all_components_retrain_on_a_small_corpus_without_natives(data, tmp_path):
    corpus = read_speechocean(data / "speechocean762", "train")
    weight_directories = train_classic_components(TRAINING_ORDER, corpus[::42], tmp_path)
    options = {name: {"weights": directory} for name, directory in weight_directories.items()}
    engine = Engine(Settings(components=options), preset="classic")
    ranked = sorted(corpus[5::42], key=lambda utterance: utterance.overall)
    bottom_scores, top_scores = (
        [
            scores.overall
            for utterance in group
            if (scores := engine.assess(utterance.path, utterance.text).scores)
        ]
        for group in (ranked[:8], ranked[-8:])
    )
    assert len(top_scores) == 8
    assert fmean(top_scores) > fmean(bottom_scores) + 5


def test_empty_corpus_raises_an_error_that_names_the_component(tmp_path):
    with pytest.raises(SaywellError, match=r"'svm'.*requires learner recordings"):
        train_classic_components(["svm"], [], tmp_path)
