"""Grapheme-to-phoneme prediction for out-of-vocabulary words, with the eSpeak NG bundled in Piper."""

import functools
import re
import threading
from collections.abc import Sequence
from typing import Any, override

from saywell.components import Lexicon
from saywell.text.ipa import parse_ipa
from saywell.text.script import Accent, Pronunciation

# eSpeak is not thread-safe: its voice and buffers are global state.
_LOCK = threading.Lock()
_VOICES: dict[Accent, str] = {"us": "en-us", "uk": "en"}
_FOREIGN_SYMBOL_REPLACEMENTS = str.maketrans(
    {"ç": "h", "β": "v", "ɣ": "ɡ", "ʁ": "ɹ", "ɲ": "n", "ʎ": "l", "ø": "ɜ", "œ": "ɜ"}
)


@functools.cache
def _load_phonemizer() -> Any:
    from piper_tts.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


@functools.lru_cache(maxsize=8192)
def phonemize_word(word: str, voice: str) -> str:
    """Return the IPA transcription of `word` by the eSpeak voice named `voice`."""
    # eSpeak strips suffixes recursively, and a long chain of them ("a's's's...") crashes the process.
    chunks = " ".join(re.findall(r"[a-z]{1,24}(?:'[a-z]{1,2})?", word))
    with _LOCK:
        return "".join("".join(sentence) for sentence in _load_phonemizer().phonemize(voice, chunks)).strip()


class EspeakLexicon(Lexicon):
    guesses = True

    @override
    def pronounce(self, word: str) -> Sequence[Pronunciation]:
        pronunciations = []
        for accent, voice in _VOICES.items():
            ipa = re.sub("ɹ+", "ɹ", phonemize_word(word, voice).translate(_FOREIGN_SYMBOL_REPLACEMENTS))
            if accent == "uk":
                ipa = ipa.replace("ɹ", ".ɹ")  # British vowels are never r-coloured.
            if phones := parse_ipa(re.sub(r"[^\w\s.\u0329]|[\d_]", "", ipa)):
                pronunciations.append(Pronunciation(phones, word, accent=accent))
        return pronunciations
