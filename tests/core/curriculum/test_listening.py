from collections import Counter

from saywell.curriculum.lessons import load_curriculum
from saywell.curriculum.listening import list_listening_trials, load_verified_words


def test_every_common_contrast_has_balanced_trials():
    curriculum = load_curriculum()
    for target in (*curriculum.contrasts, ("finals",), ("endings",), ("clusters",)):
        trials = list_listening_trials(*target)
        answer_counts = Counter(trial.lesson.words.index(trial.word) for trial in trials)
        assert answer_counts[0] == answer_counts[1] >= 3, target
        assert all(trial.word in load_verified_words()[trial.voice] for trial in trials)


def test_every_verified_word_belongs_to_a_pair():
    pair_words = {word for pair in load_curriculum().list_lessons("pair") for word in pair.words}
    assert all(words <= pair_words for words in load_verified_words().values())
