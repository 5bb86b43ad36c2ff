"""Registers the lip tracking and audiovisual fusion components, and the `audiovisual` preset."""

from typing import Any

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_extractors() -> ComponentMap:
    return {"lip-points": "saywell_plugins.extractors.lip_points:LipPointExtractor"}


@hookimpl
def saywell_aligners() -> ComponentMap:
    return {"fused": "saywell_plugins.aligners.fused:FusedAligner"}


@hookimpl
def saywell_classifiers() -> ComponentMap:
    return {"fused-errors": "saywell_plugins.classifiers.fused_errors:FusedErrorClassifier"}


@hookimpl
def saywell_scorers() -> ComponentMap:
    return {
        "lips": "saywell_plugins.scorers.lips:LipScorer",
        "fused-scores": "saywell_plugins.scorers.fused_scores:FusedScorer",
    }


@hookimpl
def saywell_presets() -> dict[str, dict[str, Any]]:
    return {
        "audiovisual": {
            "aligner": "fused",
            "classifiers": ["detector", "verifier", "fused-errors", "truncation", "forest"],
            "scorers": [
                "rater",
                "calibrator",
                "free-calibrator",
                "fused-scores",
                "fluency",
                "dtw",
                "voicing",
                "lips",
            ],
        }
    }
