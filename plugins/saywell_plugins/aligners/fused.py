"""`fused`: forced alignment on joint audio and video posteriors.

It falls back to the `neural` aligner if the lips were not tracked or the recognised phones do not match the text.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Aligner, Options
from saywell.engine import Engine
from saywell.reading import Alignment, Recording
from saywell.text.phones import INDEX
from saywell.text.script import Script
from saywell_plugins.aligners.neural import NeuralAligner
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.fused_alignment import FusedAlignment
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.phone_recognition import compare_phones, recognise_phones
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.vision.frames import MAX_VIDEO_SECONDS
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.recognisers import HOP_SECONDS, AudioStreamSource, AudiovisualRecogniser
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: Above this, a recognition failure is more likely than that many mispronunciations.
_MAX_PHONE_ERROR_RATE = 0.25


class FusedOptions(Options):
    #: The gate's audio stream: the paper's LSTM over MFCCs, or the default pipeline's posteriors.
    audio: AudioStreamSource = "lstm"


class FusedAligner(Aligner):
    needs = ("lip-points", "mfcc", "posteriors")
    packaged_weights = WEIGHTS_DIRECTORY / "fused"
    options_type = FusedOptions
    options: FusedOptions
    aligns_optional_words = True
    experiment_note = (
        "The LSTMs and gates learnt from one speaker, 51 words and one sentence pattern; the other faces "
        "were never trained on. Errors are planted in the expected phones, not spoken."
    )

    @override
    def align(self, recording: Recording, script: Script) -> Alignment:
        has_usable_video = recording.video and 0.1 < recording.duration <= MAX_VIDEO_SECONDS
        track = recording.feature("lip-points") if has_usable_video else None
        alignment = self._align_with_video(recording, track, script) if isinstance(track, LipTrack) else None
        return alignment or self._fallback_aligner.align(recording, script)

    def _align_with_video(
        self, recording: Recording, track: LipTrack, script: Script
    ) -> FusedAlignment | None:
        recogniser, source, samples = self._recogniser, self.options.audio, recording.samples
        audio = recogniser.compute_audio_stream(recording, source)
        video, is_visible = recogniser.compute_video_stream(track, samples)
        joint, video_weights = recogniser.fuse_streams(audio, video, is_visible, samples, source)
        posteriors, recognised = Posteriors(np.exp(joint), HOP_SECONDS), recognise_phones(joint)
        alignment = force_align(posteriors, script, Costs())
        heard, error_count, phone_count = compare_phones(
            recognised, [phone.phone for phone in alignment.phones]
        )
        # A word outside the recogniser's training vocabulary must not be reported as omitted.
        has_omission = any(not (word.phones or word.word.optional) for word in alignment.words)
        if has_omission or error_count > _MAX_PHONE_ERROR_RATE * phone_count:
            return None
        spans = [posteriors.frames(phone.start, phone.end) for phone in alignment.phones]
        return FusedAlignment(
            alignment.words,
            alignment.insertions,
            heard=heard,
            peak_posteriors=[
                float(posteriors.phones[span, INDEX[phone.phone]].max())
                for phone, span in zip(alignment.phones, spans, strict=True)
            ],
            recognised_phones=recognised,
            video_weight=float(video_weights[spans[0].start : spans[-1].stop].mean()),
        )

    @cached_property
    def _recogniser(self) -> AudiovisualRecogniser:
        return AudiovisualRecogniser(self.weights)

    @cached_property
    def _fallback_aligner(self) -> NeuralAligner:
        return NeuralAligner(Options())

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.audiovisual.recognisers import train_recognisers

        train_recognisers(job)

    def experiment(self, corpus: Path, noise: Sequence[float]) -> list[dict[str, str | float]]:
        """Return the rows that `saywell compare` prints for the GRID directory `corpus`. `noise` is SNRs in dB."""
        from saywell_plugins.training.audiovisual.experiment import run_experiment

        return run_experiment(self._recogniser, Engine(), corpus, noise)
