"""Handlers that share one learner between the chat and the practice page."""

from collections.abc import Iterator

from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import preferences
from saywell_adapters.telegram.replies import Reply, RequestError, build_button, build_notice, translate


def issue_link(chat: ChatContext) -> Iterator[Reply]:
    if not chat.settings.public_url:
        raise RequestError("link.no_page")
    url = f"{chat.settings.public_url}/me/{chat.coach.access.issue_personal_token(chat.learner.id)}"
    yield build_notice("link.issued", build_button("revoke", "revoke"), url=url)


def revoke_links(chat: ChatContext) -> Iterator[Reply]:
    if learner := chat.find_learner():
        chat.coach.access.revoke_other_access(learner.id, chat.identity)
    yield Reply([translate("link.revoked")], edit_message_id=chat.pressed_message_id)


def confirm_link(chat: ChatContext, token: str) -> Iterator[Reply]:
    """Ask first: following another person's link would give them this chat's recordings."""
    chat.coach.access.validate_token(token, "personal")
    yield build_notice("link.ask", build_button("join", "join", token), build_button("cancel", "cancel"))


def redeem_link(chat: ChatContext, token: str) -> Iterator[Reply]:
    with chat.store.transaction():
        chat.coach.access.link_identity(token, chat.identity)
        chat.reload_learner()
    lines = [translate("link.joined"), preferences.build_operator_notice(chat)]
    yield Reply(lines, [[build_button("practise", "practice")]], edit_message_id=chat.pressed_message_id)


def cancel_link(chat: ChatContext) -> Iterator[Reply]:
    yield Reply([translate("link.cancelled")], edit_message_id=chat.pressed_message_id)
