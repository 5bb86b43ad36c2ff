"""The `PracticeHost` of the practice pages, which identifies a learner by a cookie."""

import hashlib
import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import override

from flask import Response, abort, g, render_template, request

from saywell.coach import Coach, Turn
from saywell.store import Attempt, Exercise, Learner
from saywell.text.script import Accent
from saywell_adapters.web.practice import PracticeHost

COOKIE_NAME = "saywell"
#: The maximum that browsers allow. Each visit renews it.
_COOKIE_MAX_AGE = timedelta(days=400)
#: Marks a cookie that expires with the browser session. A course launch may be on a shared computer.
_SESSION_TOKEN_PREFIX = "session."
_MAX_UTC_OFFSET_MINUTES = 14 * 60


class CookieHost(PracticeHost):
    """An `item` is an exercise id. Unless `is_public` is set, any visitor becomes a learner."""

    def __init__(self, coach: Coach, *, is_public: bool) -> None:
        super().__init__(coach)
        self.is_public = is_public

    def get_identity(self) -> str | None:
        """Return the identity that the request's cookie claims, which may belong to no learner."""
        token = g.get("learner_token") or request.cookies.get(COOKIE_NAME)
        return _derive_identity(token) if token else None

    def find_learner(self) -> Learner | None:
        identity = self.get_identity()
        return self.coach.store.learners.find_by_identity(identity) if identity else None

    def get_or_create_learner(self) -> Learner:
        """Return the requester's learner, and make `set_cookie` issue or renew their cookie."""
        if learner := self.find_learner():
            g.setdefault("learner_token", request.cookies.get(COOKIE_NAME))
            return learner
        if self.is_public:
            abort(403)
        return self.coach.store.learners.get_or_create(self.issue_identity())

    def issue_identity(self, *, is_persistent: bool = True) -> str:
        """Return a new identity, and make `set_cookie` issue its cookie unless the request fails."""
        g.learner_token = ("" if is_persistent else _SESSION_TOKEN_PREFIX) + secrets.token_urlsafe(24)
        return _derive_identity(g.learner_token)

    def set_cookie(self, response: Response) -> Response:
        if "learner_token" in g and response.status_code < 400:
            response.set_cookie(
                COOKIE_NAME,
                g.learner_token,
                max_age=None if g.learner_token.startswith(_SESSION_TOKEN_PREFIX) else _COOKIE_MAX_AGE,
                secure=request.is_secure,
                httponly=True,
                samesite="Lax",
            )
        return response

    def get_exercise(self, item: int) -> Exercise:
        exercise = self.coach.store.exercises.get(item)
        return exercise if exercise and exercise.learner == self.get_learner_id() else abort(404)

    def get_attempt(self, attempt_id: int) -> Attempt:
        attempt = self.coach.store.attempts.get(attempt_id)
        return attempt if attempt and self.can_view_attempt(attempt) else abort(404)

    @override
    def get_learner_id(self) -> int | None:
        learner = self.find_learner()
        return learner.id if learner else None

    @override
    def can_view_attempt(self, attempt: Attempt) -> bool:
        # Graded work is shown by the course, which applies the teacher's corrections.
        return attempt.course is None and super().can_view_attempt(attempt)

    @override
    def get_item_text(self, item: int) -> tuple[str, Accent | None]:
        exercise = self.get_exercise(item)
        return exercise.text or abort(404), self.coach.get_learner(exercise.learner).accent

    @override
    def get_model_audio(self, item: int, *, slow: bool) -> bytes | Iterator[bytes]:
        exercise = self.get_exercise(item)
        if not slow and self.coach.has_verified_audio(exercise):
            return self.coach.get_listening_audio(exercise, format="mp3")
        return super().get_model_audio(item, slow=slow)

    @override
    def submit_attempt(self, item: int, audio: bytes, key: str | None) -> Attempt:
        exercise, utc_offset = self.get_exercise(item), request.form.get("utc_offset", type=int)
        if not exercise.is_recordable:
            abort(400)
        with self.coach.store.transaction():
            if utc_offset is not None and abs(utc_offset) <= _MAX_UTC_OFFSET_MINUTES:
                self.coach.store.learners.update(exercise.learner, utc_offset=utc_offset)
            return self.coach.submit_attempt(exercise.learner, audio, exercise=exercise, key=key)

    @override
    def render_footer(self, turn: Turn) -> str:
        attempt = turn.attempt
        attempts = self.coach.store.attempts.list_for_exercise(attempt.exercise) if attempt.exercise else []
        scored_ids = [other.id for other in attempts if other.status == "scored" and other.id < attempt.id]
        return render_template("_next.html", turn=turn, previous_attempt_id=max(scored_ids, default=None))


def _derive_identity(token: str) -> str:
    # Hashed, so that the cookie cannot be recovered from a copy of the store or from an export.
    return f"web:{hashlib.sha256(token.encode()).hexdigest()}"
