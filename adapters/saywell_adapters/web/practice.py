"""The routes of the practice widget: upload a recording, poll for its result, and fetch audio and images.

The practice pages and the LTI tool each mount them with their own `PracticeHost`.
"""

import io
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack
from importlib.util import find_spec

from flask import Blueprint, Response, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from saywell.coach import Coach, Turn
from saywell.feedback.advice import list_word_corrections
from saywell.i18n.messages import format_text
from saywell.rendering import images
from saywell.rendering.audio_clips import extract_word_clip, transcode_recording
from saywell.rendering.markup import annotate_words
from saywell.rendering.model_audio import LONG_TEXT_CHARACTERS, STREAMING_CHARACTERS
from saywell.store import Attempt
from saywell.text.script import Accent

#: How long a request waits for a score before it responds with the queue position.
_LONG_POLL_TIMEOUT_SECONDS = 1.0
#: A URL converter for integers that fit in a SQLite column.
ID_CONVERTER = f"int(max={2**63 - 1})"


class PracticeHost(ABC):
    """Identifies and authorizes the requester. Methods run in a request context, and abort to deny access.

    An `item` is a host-defined integer id of a text to read.
    """

    def __init__(self, coach: Coach) -> None:
        self.coach = coach

    @abstractmethod
    def get_learner_id(self) -> int | None:
        """Return the requester's learner id, or None if the requester is not a learner."""

    @abstractmethod
    def get_item_text(self, item: int) -> tuple[str, Accent | None]:
        """Return the text of `item` and the accent of its model audio."""

    @abstractmethod
    def submit_attempt(self, item: int, audio: bytes, key: str | None) -> Attempt:
        """Store a recording of `item`. Pass the idempotency `key` on to `Coach.submit_attempt`."""

    def can_view_attempt(self, attempt: Attempt) -> bool:
        return attempt.learner == self.get_learner_id()

    def get_turn(self, attempt: Attempt) -> Turn | None:
        return self.coach.get_turn(attempt.id)

    def get_model_audio(self, item: int, *, slow: bool) -> bytes | Iterator[bytes]:
        """Return the model pronunciation of `item` as MP3; for a long text, in chunks as they are synthesized."""
        text, accent = self.get_item_text(item)
        if len(text) > STREAMING_CHARACTERS:
            return self.coach.model_audio.stream_text_audio(text, accent=accent, slow=slow, format="mp3")
        return self.coach.model_audio.get_text_audio(text, accent=accent, slow=slow, format="mp3")

    def render_footer(self, turn: Turn) -> str:
        """Return HTML to append to a result, such as a grade or a button for the next exercise."""
        return ""


def is_lip_scoring_available(coach: Coach) -> bool:
    is_installed = find_spec("dlib") and find_spec("face_recognition_models")
    return bool(is_installed) and "lips" in coach.engine.pipeline.scorers


def create_practice_blueprint(name: str, host: PracticeHost) -> Blueprint:
    """All URLs in the responses come from `url_for`, so a host can add a token with `url_defaults`."""
    blueprint, views = Blueprint(name, __name__), _PracticeViews(host)
    item_rule = f"/items/<{ID_CONVERTER}:item>"
    attempt_rule = f"/attempts/<{ID_CONVERTER}:attempt_id>"
    word_rule = f"{attempt_rule}/words/<int:word>"
    for method, rule, endpoint, view in (
        ("GET", f"{item_rule}/model.mp3", "model", views.get_item_model_audio),
        ("POST", f"{item_rule}/attempts", "submit", views.submit_attempt),
        ("GET", attempt_rule, "result", views.get_result),
        ("GET", f"{attempt_rule}/yours.mp3", "recording", views.get_recording),
        ("GET", f"{attempt_rule}/<any(sentence, pitch, lips):kind>.png", "picture", views.get_image),
        ("POST", f"{attempt_rule}/thumb", "thumb", views.rate_feedback),
        ("POST", f"{attempt_rule}/cancel", "cancel", views.cancel_attempt),
        ("POST", f"{attempt_rule}/transcript", "transcript", views.correct_transcript),
        ("GET", "/mouths/<sound>.png", "mouth", views.get_mouth_image),
        ("GET", word_rule, "word", views.get_word_dialog),
        ("GET", f"{word_rule}/yours.mp3", "own_word", views.get_word_clip),
        ("GET", f"{word_rule}/model.mp3", "model_word", views.get_word_model_audio),
        ("GET", f"{word_rule}/<int:phone>.png", "vowel", views.get_vowel_chart),
        ("POST", f"{word_rule}/attempts", "submit_word", views.submit_word_attempt),
    ):
        blueprint.route(rule, endpoint=endpoint, methods=[method])(view)
    return blueprint


class _PracticeViews:
    """The URL variables `word` and `phone` are indexes into `Assessment.words` and that word's phones."""

    def __init__(self, host: PracticeHost) -> None:
        self._host, self._coach = host, host.coach
        # Each kind of blocking request may use a quarter of the server's threads. Under load, further
        # result requests return immediately and poll again, and other requests get status 429.
        self._slot_count = host.coach.settings.server.threads // 4
        self._long_poll_slots = threading.Semaphore(self._slot_count)
        self._synthesis_slots = threading.Semaphore(self._slot_count)
        self._rescoring_learner_ids: set[int] = set()
        self._rescoring_lock = threading.Lock()

    def submit_attempt(self, item: int) -> ResponseReturnValue:
        return self._make_result_response(self._host.submit_attempt(item, *self._read_upload()))

    def submit_word_attempt(self, attempt_id: int, word: int) -> ResponseReturnValue:
        self._require_owner(self._get_scored_turn(attempt_id, word).attempt)
        audio, key = self._read_upload()
        return self._make_result_response(self._coach.submit_word_retry(attempt_id, word, audio, key=key))

    def get_result(self, attempt_id: int) -> ResponseReturnValue:
        return self._make_result_response(self._get_attempt(attempt_id))

    def cancel_attempt(self, attempt_id: int) -> ResponseReturnValue:
        self._require_owner(self._get_attempt(attempt_id))
        return {"cancelled": self._coach.cancel_attempt(attempt_id)}

    def correct_transcript(self, attempt_id: int) -> ResponseReturnValue:
        attempt = self._require_owner(self._get_scored_turn(attempt_id).attempt)
        if attempt.mode != "free" or attempt.course is not None:
            abort(403)
        self._read_recording(attempt)
        transcript = request.form["transcript"].strip()
        if self._coach.queue.startup_error:
            abort(503)
        with self._rescoring_lock:
            if (
                attempt.learner in self._rescoring_learner_ids
                or len(self._rescoring_learner_ids) >= self._slot_count
            ):
                abort(429, format_text("page.transcript.busy"))
            self._rescoring_learner_ids.add(attempt.learner)
        try:
            self._coach.rescore_attempt(attempt_id, transcript).result()
        finally:
            self._rescoring_learner_ids.discard(attempt.learner)
        return self._make_result_response(attempt)

    def get_word_dialog(self, attempt_id: int, word: int) -> ResponseReturnValue:
        turn = self._get_scored_turn(attempt_id, word)
        retry_url = self._is_owner(turn.attempt) and url_for(".submit_word", attempt_id=attempt_id, word=word)
        if retry_url and (retry := turn.retried_words.get(word)):
            turn, word = self._get_scored_turn(retry.attempt_id), 0
        html = self._render_turn(
            "_word.html",
            turn,
            annotated=annotate_words(turn.assessment)[word],
            corrections=list_word_corrections(turn.assessment, word),
            retry_url=retry_url,
        )
        return {"html": html}

    def rate_feedback(self, attempt_id: int) -> ResponseReturnValue:
        self._require_owner(self._get_scored_turn(attempt_id).attempt)
        self._coach.rate_feedback(attempt_id, request.form["up"] == "1")
        return {}

    def get_item_model_audio(self, item: int) -> Response:
        text, _ = self._host.get_item_text(item)
        with ExitStack() as stack:
            if len(text) > LONG_TEXT_CHARACTERS:
                if not self._synthesis_slots.acquire(blocking=False):
                    abort(429)
                stack.callback(self._synthesis_slots.release)
            audio = self._host.get_model_audio(item, slow="slow" in request.args)
            if isinstance(audio, bytes):
                return make_mp3_response(audio)
            response = Response(audio, mimetype="audio/mpeg")
            response.call_on_close(stack.pop_all().close)
            return response

    def get_recording(self, attempt_id: int) -> Response:
        recording = self._read_recording(self._get_attempt(attempt_id))
        return make_mp3_response(transcode_recording(recording, format="mp3"))

    def get_word_clip(self, attempt_id: int, word: int) -> Response:
        turn = self._get_scored_turn(attempt_id, word)
        recording = self._read_recording(turn.attempt)
        return make_mp3_response(extract_word_clip(recording, turn.assessment, word, format="mp3"))

    def get_word_model_audio(self, attempt_id: int, word: int) -> Response:
        turn = self._get_scored_turn(attempt_id, word)
        audio = self._coach.model_audio.get_word_audio(
            turn.assessment, word, accent=turn.attempt.accent, slow="slow" in request.args, format="mp3"
        )
        return make_mp3_response(audio)

    def get_image(self, attempt_id: int, kind: str) -> Response:
        renderers = {
            "sentence": images.render_sentence_image,
            "pitch": images.render_pitch_image,
            "lips": images.get_lips_image,
        }
        response = make_png_response(renderers[kind](self._get_scored_turn(attempt_id).assessment))
        # With `<a download>`, Chromium omits an iframe's cookies. `<img>` ignores this header.
        response.headers["Content-Disposition"] = f"attachment; filename={kind}.png"
        return response

    def get_vowel_chart(self, attempt_id: int, word: int, phone: int) -> Response:
        assessment = self._get_scored_turn(attempt_id, word).assessment
        if phone >= len(assessment.words[word].phones):
            abort(404)
        return make_png_response(images.render_vowel_chart(assessment, word, phone))

    def get_mouth_image(self, sound: str) -> Response:
        heard, sounds = request.args.get("heard"), self._coach.curriculum.sounds
        if sound not in sounds or heard not in (None, *sounds):
            abort(404)
        return make_png_response(images.render_mouth_image(sound, heard))

    def _read_upload(self) -> tuple[bytes, str | None]:
        """Return the uploaded audio and its idempotency key."""
        key = request.form.get("key", "")[:64]
        # The key is namespaced by learner id, so that it cannot match another learner's attempt.
        return request.files["audio"].read(), f"page:{self._host.get_learner_id()}:{key}" if key else None

    def _make_result_response(self, attempt: Attempt) -> ResponseReturnValue:
        """Return the rendered result, or status 202 if it is pending."""
        queue = self._coach.queue
        if attempt.status == "pending":
            future = self._coach.score_attempt(attempt.id)
            if not queue.startup_error and self._long_poll_slots.acquire(blocking=False):
                wait([future], _LONG_POLL_TIMEOUT_SECONDS)
                self._long_poll_slots.release()
            if future.done():
                future.result()  # Propagates a scoring or storage error.
        url = url_for(".result", attempt_id=attempt.id)
        if turn := self._host.get_turn(attempt):
            if attempt.retry_word is not None and attempt.exercise is None:
                html = self._render_turn("_retry.html", turn)
            else:
                exercise = self._coach.store.exercises.get(attempt.exercise)
                html = self._render_turn(
                    "_result.html", turn, exercise=exercise, footer=self._host.render_footer(turn)
                )
            return {"status": turn.assessment.status, "url": url, "html": html}
        position = self._coach.get_queue_position(attempt.id)
        if queue.startup_error:
            key = "unavailable"
        else:
            key = "starting" if not queue.ready.is_set() else "place" if position else "scoring"
        can_cancel = attempt.course is None and self._is_owner(attempt)
        return {
            "status": "pending",
            "url": url,
            "cancel_url": url_for(".cancel", attempt_id=attempt.id) if can_cancel else None,
            "place": position,
            "message": format_text(f"page.queue.{key}", place=position),
        }, 202

    def _render_turn(self, template: str, turn: Turn, **context: object) -> str:
        return render_template(
            template, turn=turn, is_owner=self._is_owner(turn.attempt), images=images, **context
        )

    def _get_attempt(self, attempt_id: int) -> Attempt:
        attempt = self._coach.store.attempts.get(attempt_id)
        return attempt if attempt and self._host.can_view_attempt(attempt) else abort(404)

    def _get_scored_turn(self, attempt_id: int, word_index: int = 0) -> Turn:
        turn = self._host.get_turn(self._get_attempt(attempt_id))
        return turn if turn and word_index < len(turn.assessment.words) else abort(404)

    def _is_owner(self, attempt: Attempt) -> bool:
        return attempt.learner == self._host.get_learner_id()

    def _require_owner(self, attempt: Attempt) -> Attempt:
        return attempt if self._is_owner(attempt) else abort(403)

    def _read_recording(self, attempt: Attempt) -> bytes:
        return self._coach.store.recordings.read(attempt.id) or abort(410)


def make_png_response(data: bytes | None) -> Response:
    """Return `data` as a PNG response, or abort with 404 if it is empty."""
    return Response(data or abort(404), mimetype="image/png")


def make_mp3_response(data: bytes | None) -> Response:
    """Return `data` as an MP3 response, or abort with 404 if it is empty."""
    # `send_file` supports range requests, which Safari requires for playback.
    response = send_file(io.BytesIO(data or abort(404)), "audio/mpeg")
    response.cache_control.no_store = True
    return response
