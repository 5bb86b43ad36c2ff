"""Runs `strip_video` in a subprocess, for files that may have crashed the scoring workers."""

import signal
import subprocess
import sys

from saywell.errors import SaywellError
from saywell.store.privacy import strip_video
from saywell.store.recordings import detect_file_suffix

_COMMAND = (sys.executable, "-P", "-m", __name__)
_TIMEOUT_SECONDS = 120
#: The subprocess writes this just before it opens the file. An earlier failure is not caused by the file.
_READY_MARKER = b"!"


def strip_video_in_subprocess(data: bytes) -> bytes:
    """Like `strip_video`, but return `b""` if `data` crashes or hangs the demuxer, as it may contain video.

    Raises `SaywellError` if the subprocess fails to start or is interrupted.
    """
    if _is_audio_only_format(data):
        return data
    try:
        process = subprocess.run(_COMMAND, input=data, capture_output=True, timeout=_TIMEOUT_SECONDS)
        output, exit_status = process.stdout, process.returncode
    except subprocess.TimeoutExpired as error:
        output, exit_status = error.stdout or b"", 1
    if not output.startswith(_READY_MARKER) or -exit_status in (signal.SIGINT, signal.SIGTERM):
        raise SaywellError("The recording could not be checked for a picture.")
    audio = b"" if exit_status else output.removeprefix(_READY_MARKER)
    return data if audio == data else audio


def _is_audio_only_format(data: bytes) -> bool:
    # AVI shares the RIFF magic number with WAV. In Ogg, a video stream's header would precede OpusHead.
    is_wav, is_ogg_opus = data[8:12] == b"WAVE", data[28:36] == b"OpusHead"
    return detect_file_suffix(data) in (".flac", ".amr", ".mp3") or is_wav or is_ogg_opus


if __name__ == "__main__":
    recording = sys.stdin.buffer.read()
    sys.stdout.buffer.write(_READY_MARKER)
    sys.stdout.buffer.flush()
    sys.stdout.buffer.write(strip_video(recording))
