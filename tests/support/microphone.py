"""Drives the recorder widget in Chromium, whose fake microphone plays a WAV file."""

# On a loaded machine the file starts late, so its end is detected from the level meter, not from its length.
_DETECT_END_OF_SPEECH = """meter => {
  let silentUpdateCount = null;
  window.speechEnded = new Promise((resolve) => new MutationObserver(() => {
    if (meter.value > 0.3) silentUpdateCount = 0;
    else if (silentUpdateCount !== null && ++silentUpdateCount > 25) resolve();
  }).observe(meter, {attributes: true}));
}"""


def record_fake_microphone(recorder):
    """Press Record by keyboard, and press Stop after the meter has shown speech and then 1.5 s of silence."""
    meter, button = (recorder.locator(f"[data-part={part}]") for part in ("level", "record"))
    meter.evaluate(_DETECT_END_OF_SPEECH)
    button.press("Enter")
    meter.evaluate(
        "() => Promise.race([speechEnded, new Promise((_, reject) => setTimeout(reject, 120000))])"
    )
    button.press("Enter")
