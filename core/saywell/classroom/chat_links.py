"""Links between chats and platform users. A chat is identified by the id of its own learner."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from saywell.classroom.errors import ClassroomError
from saywell.coach.progress import rebuild_progress
from saywell.store import Store
from saywell.store.classroom.chat_links import ChatLinkRepository
from saywell.store.classroom.courses import CourseRepository, MemberRepository
from saywell.store.classroom.records import STUDENT_ROLES, Member

LINK_CODE_LIFETIME_MINUTES = 10
#: Distinguishes a link code from a chat service's other start payloads.
LINK_CODE_PREFIX = "link-"


class ChatLinkService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._links = ChatLinkRepository(store.database)
        self._courses = CourseRepository(store.database)
        self._members = MemberRepository(store.database)

    def issue_code(self, member: Member) -> str:
        """Return a short-lived single-use code for `redeem_code`, invalidating the member's previous one."""
        code = LINK_CODE_PREFIX + secrets.token_urlsafe(24)
        self._links.save_code(code, member.id, time.time() + 60 * LINK_CODE_LIFETIME_MINUTES)
        return code

    def redeem_code(self, code: str, chat_learner_id: int) -> Member:
        """Link a chat to the member of `code`, replacing that user's previous link, and return the member.

        Idempotent for the same chat, because an update may be handled again after a crash.
        Raises `ClassroomError` if `code` is unknown, used or expired.
        """
        with self._store.transaction():
            link_code = self._links.find_code(code)
            member = link_code and self._members.get(link_code.member)
            if link_code and member and link_code.used and self.find_chat_learner(member) == chat_learner_id:
                return member
            if not link_code or not member or link_code.used or link_code.expires < time.time():
                raise ClassroomError.from_reason("old_code")
            self._links.mark_code_used(member.id)
            self.link_member(member, chat_learner_id)
        return member

    def link_member(self, member: Member, chat_learner_id: int) -> None:
        """Link a chat to the member's user. The user's graded work then counts towards the chat's plan."""
        with self._change_links(chat_learner_id, self.find_chat_learner(member)):
            self._links.save_link(self._courses.get(member.course).site, member.subject, chat_learner_id)

    def share_practice(self, chat_learner_id: int) -> None:
        """Count the chat's practice in its courses from now on. Call this when the chat is told so."""
        self._links.start_sharing(chat_learner_id, time.time())

    def list_members(self, chat_learner_id: int) -> list[Member]:
        """Return the active student memberships of the users that the chat is linked to."""
        members = self._links.list_active_members(chat_learner_id)
        return [member for member in members if member.role in STUDENT_ROLES]

    def find_chat_learner(self, member: Member) -> int | None:
        """Return the learner id of the member's linked chat, if there is one."""
        return self._links.find_chat_learner(member.id)

    def unlink_chat(self, chat_learner_id: int) -> bool:
        """Delete all links of a chat and return whether it had any. Graded work is kept."""
        with self._change_links(chat_learner_id):
            return self._links.delete_chat_links(chat_learner_id) > 0

    def unlink_member(self, member: Member) -> None:
        """Delete the member's link and any outstanding code."""
        with self._change_links(self.find_chat_learner(member)):
            self._links.delete_code(member.id)
            self._links.delete_member_link(member)

    @contextmanager
    def _change_links(self, *chat_learner_ids: int | None) -> Iterator[None]:
        """Open a transaction, and end it by rebuilding the progress of the chats and of their previous members."""
        chat_ids = list(filter(None, chat_learner_ids))
        with self._store.transaction():
            member_learner_ids = list(chain.from_iterable(map(self._links.list_member_learner_ids, chat_ids)))
            yield
            rebuild_progress(self._store, *chat_ids, *member_learner_ids)
