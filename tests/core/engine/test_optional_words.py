"""Optional words through the engine, with the default aligner and with components that know nothing of them."""

import numpy as np
import pytest

from saywell import Engine, Settings, hookimpl
from saywell.components import Aligner, Voice
from saywell.reading import AlignedPhone, AlignedWord, Alignment
from saywell.results import Insertion
from saywell.text.phones import strip_stress

DIALOGUE = "A: Where is the bank?\nB: It is ____ today."


class UniformAligner(Aligner):
    """Gives every word of the script 0.1 s per phone, after an inserted word."""

    def align(self, recording, script):
        words, time = [], 0.3
        for word in script.words:
            pronunciation = word.pronunciations[0]
            phones = [
                AlignedPhone(strip_stress(phone), None, time + 0.1 * index, time + 0.1 * (index + 1))
                for index, phone in enumerate(pronunciation.phones)
            ]
            words.append(AlignedWord(word, pronunciation, tuple(phones)))
            time = phones[-1].end
        return Alignment(tuple(words), (Insertion(start=0, end=0.3, kind="word", word=0),))


class WordCountVoice(Voice):
    def speak(self, script, *, accent, speed):
        return np.zeros(len(script.words), np.float32)


class Plugin:
    @hookimpl
    def saywell_aligners(self):
        return {"uniform": UniformAligner}

    @hookimpl
    def saywell_voices(self):
        return {"word-count": WordCountVoice}


def test_unaware_aligner_and_voice_get_only_the_required_words():
    engine = Engine(Settings(pipeline={"aligner": "uniform", "voice": "word-count"}), plugins=[Plugin()])
    recording = engine.create_recording(np.zeros(64_000, np.float32))
    alignment = engine.align_recording(recording, engine.parse_text(DIALOGUE)).alignment
    assert [word.word.text for word in alignment.words if not word.phones] == ["A", "B", "____"]
    assert not alignment.insertions
    assert len(engine.speak(DIALOGUE)) == 7


@pytest.mark.parametrize(
    "spoken", ["Where is the bank? It is closed today.", "A, Where is the bank? B, It is very busy today."]
)
def test_optional_words_cost_nothing_whether_or_not_they_are_read(engine, voice_note, spoken):
    assessment = engine.assess(voice_note(spoken), DIALOGUE)
    assert [word.text for word in assessment.words if word.optional] == ["A", "B", "____"]
    assert assessment.scores.completeness == 100
    assert not assessment.insertions
