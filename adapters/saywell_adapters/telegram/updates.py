"""The fields of a Bot API `Update` that the bot uses.

All others are ignored, so that a new or malformed field elsewhere in an update cannot make it unreadable.
"""

from typing import Any

from pydantic import BaseModel, Field

#: Fields that hold something a user sent, as opposed to a service message such as `pinned_message`.
_UNSUPPORTED_CONTENT_FIELDS = frozenset(
    [
        "animation",
        "checklist",
        "contact",
        "dice",
        "game",
        "location",
        "paid_media",
        "photo",
        "poll",
        "sticker",
        "story",
        "venue",
    ]
)


class Chat(BaseModel):
    id: int = Field(gt=-(2**63), lt=2**63)
    type: str = "private"


class User(BaseModel):
    id: int
    first_name: str = ""
    last_name: str = ""


class Attachment(BaseModel):
    """`file_size` and `mime_type` are the sender's claims."""

    file_id: str
    file_size: int | None = None
    mime_type: str | None = None


class MessageReference(BaseModel):
    id: int = Field(alias="message_id")
    sender: User | None = Field(None, alias="from")
    text: str | None = None


class ButtonMessage(MessageReference):
    """The bot's message that carries a pressed button."""

    reply_to_message: MessageReference | None = None


class IncomingMessage(MessageReference, extra="allow"):
    caption: str | None = None
    voice: Attachment | None = None
    audio: Attachment | None = None
    video_note: Attachment | None = None
    video: Attachment | None = None
    document: Attachment | None = None
    reply_to_message: MessageReference | None = None
    forward_origin: Any = None
    #: A GIF. It also sets `document`, and never has audio.
    animation: Any = None

    @property
    def attachment(self) -> Attachment | None:
        """The attachment that may hold a recording."""
        document = None if self.animation else self.document
        return self.voice or self.audio or self.video_note or self.video or document

    @property
    def is_service_message(self) -> bool:
        has_other_content = _UNSUPPORTED_CONTENT_FIELDS.intersection(self.model_extra or ())
        return not (self.text or self.attachment or self.animation or has_other_content)


class CallbackQuery(BaseModel):
    id: str
    data: str = ""
    message: ButtonMessage | None = None


class ChatMember(BaseModel):
    status: str


class MembershipChange(BaseModel):
    new_chat_member: ChatMember


class Update(BaseModel):
    update_id: int
    message: IncomingMessage | None = None
    edited_message: IncomingMessage | None = None
    callback_query: CallbackQuery | None = None
    my_chat_member: MembershipChange | None = None


#: The update types to request.
UPDATE_TYPES = tuple(name for name in Update.model_fields if name != "update_id")


def find_language_code(update: dict[str, Any] | None) -> str | None:
    """Return the language tag of the sender's client, from a raw update or from None for a reminder."""
    try:
        code = next(update[name] for name in UPDATE_TYPES if update and name in update)["from"][
            "language_code"
        ]
    except StopIteration, KeyError, TypeError:
        return None
    return code if isinstance(code, str) else None


def find_chat(update: dict[str, Any]) -> Chat | None:
    """Return the chat of a raw update, or None if it has none or its type is not in `UPDATE_TYPES`."""
    try:
        update_type = next(name for name in UPDATE_TYPES if name in update)
        content = update[update_type]
        return Chat.model_validate(
            (content["message"] if update_type == "callback_query" else content)["chat"]
        )
    except StopIteration, KeyError, TypeError, ValueError:
        return None
