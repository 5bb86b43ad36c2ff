"""Who may practise: invitations, personal links, course launches, and the limits on guests."""

import secrets
import time

from saywell.coach.progress import rebuild_progress
from saywell.errors import SaywellError
from saywell.i18n.messages import format_text
from saywell.settings import Settings
from saywell.store import Learner, Store
from saywell.store.access import TokenKind
from saywell.store.revocations import RevocationRepository

#: Distinguishes a personal token from a chat service's other start payloads.
PERSONAL_TOKEN_PREFIX = "me-"
_LAUNCH_TOKEN_LIFETIME_SECONDS = 300
_HOUR_SECONDS, _DAY_SECONDS = 3600, 86_400
_MAX_GUEST_PENDING_ATTEMPTS = 3
_MAX_GUEST_CREDENTIALS = 30
#: A lesson creates about 15 exercises, and takes about five minutes.
_MAX_GUEST_EXERCISES_PER_HOUR = 1000


class AccessError(SaywellError):
    """A token is not valid. The message is for the student."""


class GuestLimitError(SaywellError):
    """A limit in `server.guests` has been reached. The message is for the student."""


class AccessService:
    """An `identity` is an adapter's name for a browser or a chat, in the form `scheme:id`."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._store, self._limits = store, settings.server.guests
        self._retention_days = settings.retention.recording_days

    def issue_invitation(self, *, lifetime_days: float, max_uses: int) -> str:
        return self._issue_token(
            "invitation", lifetime_seconds=lifetime_days * _DAY_SECONDS, max_uses=max_uses
        )

    def issue_personal_token(self, learner_id: int) -> str:
        """Return a token that identifies the learner until `revoke_other_access` is called."""
        self._enforce_credential_limit(learner_id)
        return self._issue_token("personal", PERSONAL_TOKEN_PREFIX, learner_id=learner_id)

    def issue_launch_token(self, learner_id: int) -> str:
        """Return a short-lived single-use token that identifies the learner."""
        return self._issue_token(
            "launch", learner_id=learner_id, lifetime_seconds=_LAUNCH_TOKEN_LIFETIME_SECONDS, max_uses=1
        )

    def revoke_invitations(self) -> int:
        """Invalidate all invitations and return their number. Learners who have joined keep their access."""
        return self._store.access.delete_tokens(None)

    def revoke_other_access(self, learner_id: int, current_identity: str) -> None:
        """Invalidate the learner's tokens, and unlink their other browsers and any linked chat."""
        with self._store.transaction():
            self._store.access.delete_tokens(learner_id)
            primary, *linked = self._store.learners.list_identities(learner_id)
            # A chat or a course membership that created the learner remains its owner.
            is_same_scheme = _get_scheme(primary) == _get_scheme(current_identity)
            for identity in (*linked, primary) if is_same_scheme else linked:
                if identity != current_identity:
                    self._store.learners.unlink_identity(identity)

    def validate_token(self, token: str, kind: TokenKind) -> int | None:
        """Return the id of the token's learner, or None for an invitation. Raises `AccessError`."""
        if not (record := self._store.access.find_token(token, kind)):
            raise AccessError(format_text(f"turns.access.invalid_{kind}"))
        return record.learner_id

    def redeem_invitation(self, token: str, identity: str) -> Learner:
        """Create a learner for `identity`, or exempt its existing one from the guest limits."""
        with self._store.transaction():
            self.validate_token(token, "invitation")
            self._store.access.record_token_use(token)
            learner = self._store.learners.get_or_create(identity)
            self._store.learners.update(learner.id, is_guest=False)
            return learner

    def register_guest(self, identity: str) -> Learner:
        """Raises `GuestLimitError` if too many guests have registered in the last hour."""
        with self._store.transaction():
            guest_count = self._store.access.count_guests(created_after=time.time() - _HOUR_SECONDS)
            if guest_count >= self._limits.registrations_per_hour:
                raise GuestLimitError(format_text("turns.access.server_busy"))
            learner = self._store.learners.get_or_create(identity)
            self._store.learners.update(learner.id, is_guest=True)
            return learner

    def link_identity(self, token: str, identity: str, *, kind: TokenKind = "personal") -> Learner:
        """Make `identity` resolve to the token's learner. Idempotent. Raises `AccessError`.

        If `identity` has created a learner of its own, that learner's history is merged in.
        """
        learners = self._store.learners
        with self._store.transaction():
            target = learners.get(self.validate_token(token, kind) or 0)
            assert target
            self._store.access.record_token_use(token)
            source = learners.find_by_identity(identity)
            if source and source.id == target.id:
                return target
            self._enforce_credential_limit(target.id)
            schemes = map(_get_scheme, learners.list_identities(target.id))
            if _get_scheme(identity) == "telegram" and "telegram" in schemes:
                raise AccessError(format_text("turns.access.other_chat"))
            if source and source.identity == identity:
                self.merge_learners(source, target)
            elif source:
                learners.unlink_identity(identity)
            learners.link_identity(target.id, identity)
            return target

    def merge_learners(self, source: Learner, target: Learner) -> None:
        """Move the history and the identities of `source`, which must not be a course member, to `target`."""
        learners = self._store.learners
        if learners.is_course_member(source.id):
            raise AccessError(format_text("turns.access.course_member"))
        with self._store.transaction():
            RevocationRepository(self._store.database).record_merged_learner(source.id, target.id)
            learners.merge_into(source, target.id)
            preferences = ("accent", "level", "language", "first_language")
            learners.update(
                target.id, **{name: getattr(target, name) or getattr(source, name) for name in preferences}
            )
            rebuild_progress(self._store, target.id, *self._store.evidence.list_dependent_ids(target.id))

    def enforce_recording_limits(self, learner: Learner, size_bytes: int) -> None:
        """Raise `GuestLimitError` if `learner` is a guest who may not store `size_bytes` more."""
        if not learner.is_guest:
            return
        now, limits = time.time(), self._limits
        own, total = (
            self._store.access.get_guest_usage(
                learner_id,
                recent_after=now - _HOUR_SECONDS,
                stored_after=now - self._retention_days * _DAY_SECONDS if self._retention_days else 0,
            )
            for learner_id in (learner.id, None)
        )
        for is_exceeded, message_key in (
            (own.stored_bytes + size_bytes > limits.storage_megabytes << 20, "storage_full"),
            (own.recent_attempt_count >= limits.recordings_per_hour, "too_fast"),
            (own.pending_attempt_count >= _MAX_GUEST_PENDING_ATTEMPTS, "too_fast"),
            (total.stored_bytes + size_bytes > limits.total_storage_megabytes << 20, "server_busy"),
            (total.recent_attempt_count >= limits.total_recordings_per_hour, "server_busy"),
        ):
            if is_exceeded:
                raise GuestLimitError(format_text(f"turns.access.{message_key}"))

    def enforce_exercise_limit(self, learner: Learner) -> None:
        """Raise `GuestLimitError` if `learner` is a guest who has created too many exercises in the last hour."""
        if learner.is_guest:
            exercise_count = self._store.exercises.count_created_after(
                learner.id, time.time() - _HOUR_SECONDS
            )
            if exercise_count >= _MAX_GUEST_EXERCISES_PER_HOUR:
                raise GuestLimitError(format_text("turns.access.too_fast"))

    def _enforce_credential_limit(self, learner_id: int) -> None:
        learner = self._store.learners.get(learner_id)
        if (
            learner
            and learner.is_guest
            and self._store.access.count_credentials(learner_id) >= _MAX_GUEST_CREDENTIALS
        ):
            raise GuestLimitError(format_text("turns.access.too_many_links"))

    def _issue_token(
        self,
        kind: TokenKind,
        prefix: str = "",
        *,
        learner_id: int | None = None,
        lifetime_seconds: float | None = None,
        max_uses: int | None = None,
    ) -> str:
        token = prefix + secrets.token_urlsafe(18)
        self._store.access.add_token(
            token, kind, learner_id=learner_id, lifetime_seconds=lifetime_seconds, max_uses=max_uses
        )
        return token


def _get_scheme(identity: str) -> str:
    return identity.partition(":")[0]
