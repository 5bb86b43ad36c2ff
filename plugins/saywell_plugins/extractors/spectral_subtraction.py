"""`spectral-subtraction`: the noise profile that `mfcc` subtracts from its spectra."""

from typing import override

from pydantic import Field

from saywell.components import Extractor, Options
from saywell.reading import Recording
from saywell_plugins.dsp.spectrum import NoiseProfile, estimate_noise_spectrum, frame_with_preemphasis


class SpectralSubtractionOptions(Options):
    #: The over-subtraction factor applied to the noise spectrum; 0 disables subtraction.
    factor: float = Field(1.5, ge=0)
    #: The minimum fraction of its power that a frequency bin retains. Lower values leave more musical noise.
    floor: float = Field(0.1, gt=0, le=1)


class NoiseProfileExtractor(Extractor):
    needs = ("energy",)
    options_type = SpectralSubtractionOptions
    options: SpectralSubtractionOptions

    @override
    def extract(self, recording: Recording) -> NoiseProfile:
        energy_db = recording.feature("energy")
        spectrum = estimate_noise_spectrum(frame_with_preemphasis(recording.samples), energy_db)
        return NoiseProfile(self.options.factor * spectrum, self.options.floor)
