"""Registers the GMM-HMM, SVM, random forest and DTW components, and the `classic` preset."""

from typing import Any

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_extractors() -> ComponentMap:
    return {
        "energy": "saywell_plugins.extractors.energy:EnergyExtractor",
        "spectral-subtraction": "saywell_plugins.extractors.spectral_subtraction:NoiseProfileExtractor",
        "mfcc": "saywell_plugins.extractors.mfcc:MfccExtractor",
        "mfcc-normalised": "saywell_plugins.extractors.mfcc_normalised:NormalisedMfccExtractor",
        "lpc": "saywell_plugins.extractors.lpc:LpcExtractor",
        "formants": "saywell_plugins.extractors.formants:FormantExtractor",
        "pitch": "saywell_plugins.extractors.pitch:PitchExtractor",
        "pyin": "saywell_plugins.extractors.pyin:PyinExtractor",
        "gmm": "saywell_plugins.extractors.gmm:GmmExtractor",
    }


@hookimpl
def saywell_aligners() -> ComponentMap:
    return {"gmm-hmm": "saywell_plugins.aligners.gmm_hmm:GmmHmmAligner"}


@hookimpl
def saywell_classifiers() -> ComponentMap:
    return {
        "gop": "saywell_plugins.classifiers.gop:GopClassifier",
        "vowel-svm": "saywell_plugins.classifiers.vowel_svm:VowelSvmClassifier",
        "svm": "saywell_plugins.classifiers.svm:GradeSvmClassifier",
        "forest": "saywell_plugins.classifiers.forest:VowelForestClassifier",
    }


@hookimpl
def saywell_scorers() -> ComponentMap:
    return {
        "gop-score": "saywell_plugins.scorers.gop_score:GopScorer",
        "fluency": "saywell_plugins.scorers.fluency:FluencyScorer",
        "dtw": "saywell_plugins.scorers.dtw:DtwIntonationScorer",
        "svr": "saywell_plugins.scorers.svr:SvrFusionScorer",
    }


@hookimpl
def saywell_presets() -> dict[str, dict[str, Any]]:
    return {
        "classic": {
            "aligner": "gmm-hmm",
            "classifiers": ["gop", "vowel-svm", "svm", "forest"],
            "scorers": ["gop-score", "fluency", "dtw", "svr", "voicing"],
        }
    }
