"""`truncation`: flags as omitted the syllables that are missing from the end of a word or a pair."""

from typing import override

from saywell.components import Classifier
from saywell.reading import Reading, Verdict
from saywell_plugins.decoding.truncation import count_unsaid_phones
from saywell_plugins.phone_features.verification_features import MAX_DRILL_WORDS

#: The null fields override those of earlier classifiers: the omission is certain.
_OMISSION = Verdict(error="omitted", heard=None, confidence=None)


class TruncationClassifier(Classifier):
    needs = ("posteriors",)

    @override
    def classify(self, reading: Reading) -> list[Verdict]:
        alignment = reading.alignment
        # At the end of a learner's sentence, a weak syllable that was said looks the same. `verifier` judges those.
        if len(alignment.words) > MAX_DRILL_WORDS:
            return [Verdict()] * len(alignment.phones)
        unsaid_count = count_unsaid_phones(reading.recording.feature("posteriors"), alignment.spoken[-1])
        return [Verdict()] * (len(alignment.phones) - unsaid_count) + [_OMISSION] * unsaid_count
