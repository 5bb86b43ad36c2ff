"""Hook implementations that register the neural components and the `default` preset."""

from typing import Any

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_extractors() -> ComponentMap:
    return {
        "whisper": "saywell_plugins.extractors.whisper:WhisperExtractor",
        "posteriors": "saywell_plugins.extractors.posteriors:PosteriorExtractor",
        "phone-ctc": "saywell_plugins.extractors.phone_ctc:PhoneCtcExtractor",
    }


@hookimpl
def saywell_aligners() -> ComponentMap:
    return {"neural": "saywell_plugins.aligners.neural:NeuralAligner"}


@hookimpl
def saywell_classifiers() -> ComponentMap:
    return {
        "detector": "saywell_plugins.classifiers.detector:MispronunciationDetector",
        "verifier": "saywell_plugins.classifiers.verifier:PhoneVerifier",
        "truncation": "saywell_plugins.classifiers.truncation:TruncationClassifier",
    }


@hookimpl
def saywell_scorers() -> ComponentMap:
    return {
        "rater": "saywell_plugins.scorers.rater:Rater",
        "calibrator": "saywell_plugins.scorers.calibrator:ScoreCalibrator",
        "free-calibrator": "saywell_plugins.scorers.free_calibrator:FreeSpeechCalibrator",
        "voicing": "saywell_plugins.scorers.voicing:VoicingScorer",
    }


@hookimpl
def saywell_recognizers() -> ComponentMap:
    return {"whisper-decoder": "saywell_plugins.recognizers.whisper:WhisperRecognizer"}


@hookimpl
def saywell_presets() -> dict[str, dict[str, Any]]:
    return {
        "default": {
            "aligner": "neural",
            "classifiers": ["detector", "verifier", "truncation", "forest"],
            "scorers": ["rater", "calibrator", "free-calibrator", "fluency", "dtw", "voicing", "lips"],
            "lexicons": ["cmudict", "espeak"],
            "recognizer": "whisper-decoder",
            "voice": "piper",
            "policy": "qlearning",
        }
    }
