"""Builds the `lips` field of an assessment, whose format is described in docs/lips.md."""

import base64

import numpy as np
from pydantic import JsonValue

from saywell.i18n import messages
from saywell.reading import Reading
from saywell.text.phones import IPA
from saywell_plugins.vision.articulation import LipFault, LipGesture, find_lip_faults
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.rendering import render_lip_fault
from saywell_plugins.vision.tracking import FailureReason


def build_lips_report(track: LipTrack | FailureReason, reading: Reading) -> dict[str, JsonValue]:
    """Report the worst fault of each gesture, excluding words whose pronunciation was guessed."""
    if not isinstance(track, LipTrack):
        return {"seen": False, "reason": track, "message": messages.format_text(f"lips.unseen.{track}")}
    words, phones = reading.alignment.words, reading.alignment.phones
    positions = [
        (word_index, index_in_word)
        for word_index, word in enumerate(words)
        for index_in_word in range(len(word.phones))
    ]
    faults = find_lip_faults(track, phones)
    worst_faults: dict[LipGesture, LipFault] = {}
    for fault in faults or ():
        if not words[positions[fault.phone_index][0]].word.guessed:
            worst_faults.setdefault(fault.gesture, fault)

    advice: list[JsonValue] = []
    details: list[JsonValue] = []
    for gesture, fault in worst_faults.items():
        (word_index, index_in_word), phone = positions[fault.phone_index], phones[fault.phone_index].phone
        word_text = words[word_index].word.text
        advice.append(messages.format_text(f"lips.advice.{gesture}", ipa=IPA[phone], word=word_text))
        details.append({"kind": gesture, "word": word_index, "phone": index_in_word, "sound": phone})
    tracked_seconds = float(track.times[-1])
    if worst_faults:
        outcome = "faults"
    elif faults is None:
        outcome = "unsure"
    else:
        outcome = "fine_at_first" if phones[-1].end > tracked_seconds + 1 else "fine"
    report: dict[str, JsonValue] = {
        "seen": True,
        "message": messages.format_text(f"lips.{outcome}", seconds=round(tracked_seconds)),
        "advice": advice,
        "faults": details,
    }
    if worst := next(iter(worst_faults.values()), None):
        png = render_lip_fault(worst, IPA[phones[worst.phone_index].phone])
        report["picture"] = base64.b64encode(png).decode()
    coordinates = np.stack([track.points.real, track.points.imag], axis=-1)
    return report | {"track": {"times": _pack_array(track.times), "points": _pack_array(coordinates)}}


def _pack_array(values: np.ndarray) -> str:
    """Return `values` * 1000 as base64 little-endian int16. A JSON list would dominate the result's size."""
    return base64.b64encode(np.round(values * 1000).astype("<i2").tobytes()).decode()
