"""A fake Telegram Bot API server on loopback, which enforces the documented rules.

It redelivers updates until they are acknowledged, terminates a long poll when another starts, validates HTML and
every size limit, and returns HTTP 429 above the rate limits. `violations` lists the rules that the bot broke.
"""

import contextlib
import io
import itertools
import json
import logging
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from PIL import Image
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

BOT_TOKEN = "7012345678:AAFsecret-secret_secret0123456789xyz"
BOT_USERNAME = "saywell_test_bot"
MB = 1 << 20
_BOT_USER = {
    "id": int(BOT_TOKEN.split(":")[0]),
    "is_bot": True,
    "first_name": "Saywell",
    "username": BOT_USERNAME,
}
_MEDIA_FIELD_BY_METHOD = {"sendPhoto": "photo", "sendVoice": "voice", "sendDocument": "document"}


class ApiError(Exception):
    def __init__(self, status: int, description: str, **parameters: int) -> None:
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}


@dataclass
class BotMessage:
    """A message from the bot, as the user sees it."""

    chat_id: int
    id: int
    #: `text`, `photo`, `voice` or `document`.
    kind: str
    text: str
    #: Callback data by button label.
    buttons: dict[str, str]
    file: bytes | None
    reply_to_id: int | None
    #: A `time.monotonic` value.
    sent_at: float = field(default_factory=time.monotonic)


class ParsedHtml(HTMLParser):
    """`text` is the visible text of `markup`, and `is_valid` is whether Telegram would accept its tags."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.text, self._open_tags = "", []
        self.is_valid = markup.count("<") == markup.count(">")
        self.feed(markup)
        self.close()
        self.is_valid &= not self._open_tags

    def handle_starttag(self, tag, attrs):
        self.is_valid &= tag in ("b", "strong", "i", "em", "u", "s", "a", "code", "pre", "blockquote")
        self._open_tags.append(tag)

    def handle_endtag(self, tag):
        self.is_valid &= bool(self._open_tags) and self._open_tags.pop() == tag

    def handle_data(self, data):
        self.text += data


class FakeTelegramServer:
    def __init__(self, *, enforce_rate_limits: bool = True) -> None:
        self._enforce_rate_limits = enforce_rate_limits
        #: Guards the state below, and is notified when it changes.
        self.condition = threading.Condition()
        #: The unacknowledged updates.
        self.updates: list[dict[str, Any]] = []
        self.messages: list[BotMessage] = []
        #: `(method, parameters)` of every request. The parameter `time` is added, from `time.monotonic`.
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.violations: list[str] = []
        #: Content by file id.
        self.files: dict[str, bytes] = {}
        self.blocked_chats: set[int] = set()
        #: Chats that no longer exist.
        self.deleted_chats: set[int] = set()
        #: If set, the server is in local mode: it stores files here, has no size limit, and serves no downloads.
        self.local_directory: Path | None = None
        #: The path of `local_directory` as the server sees it, if that differs, as in a container.
        self.reported_directory: str | None = None
        self._allowed_updates: list[str] = []
        self._expiry_times: dict[int, float] = {}
        self.voice_forbidden_chats: set[int] = set()
        self.has_webhook = False
        self.descriptions = {"description": "", "short_description": ""}
        #: The users' messages by id, in their latest form.
        self.user_messages: dict[int, dict[str, Any]] = {}
        #: While true, every connection is dropped.
        self.is_down = False
        #: A queue of callbacks for each method name and for `download`. Each request first pops and calls one,
        #: which may block or raise. None is a no-op.
        self.request_hooks: dict[str, list[Any]] = defaultdict(list)
        self._ids, self._update_ids = itertools.count(1), itertools.count(900_000)
        #: By chat id, and under None for all chats.
        self._send_times: dict[int | None, list[float]] = defaultdict(list)
        self._latest_poll_id = 0
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, Request.application(self._handle_request), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> FakeTelegramServer:
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def allocate_id(self) -> int:
        return next(self._ids)

    def skip_ids(self, count: int) -> None:
        """Advance the message ids and the update ids by `count`."""
        for _ in range(count):
            next(self._ids)
            next(self._update_ids)

    def push_update(self, **update: Any) -> dict[str, Any]:
        """Queue an update. Passing a previous `update_id` simulates a redelivery."""
        with self.condition:
            update = {"update_id": next(self._update_ids), **update}
            if not self._allowed_updates or update.keys() & self._allowed_updates:
                self.updates.append(update)
            lifetime_seconds = 150 if "callback_query" in update else 24 * 3600
            self._expiry_times[update["update_id"]] = time.monotonic() + lifetime_seconds
            self.condition.notify_all()
        return update

    def wait_until(self, predicate, timeout: float = 120):
        with self.condition:
            if not (result := self.condition.wait_for(predicate, timeout)):
                last_texts = [message.text for message in self.messages[-3:]]
                raise TimeoutError(f"Timed out after {timeout} s. The bot's last messages: {last_texts}")
            return result

    def get_calls(self, method: str) -> list[dict[str, Any]]:
        return [parameters for name, parameters in self.calls if name == method]

    def fail_next_call(self, method: str, status: int, description: str, **parameters: int) -> None:
        def raise_error() -> None:
            raise ApiError(status, description, **parameters)

        self.request_hooks[method].append(raise_error)

    def _handle_request(self, request: Request) -> Response:
        request.max_form_memory_size = None
        if self.is_down:
            with contextlib.suppress(OSError):
                request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            return Response(status=502)
        try:
            if request.path.startswith(f"/file/bot{BOT_TOKEN}/"):
                self._record_call_and_run_hook("download", {})
                content = None if self.local_directory else self.files.get(request.path.rsplit("/", 1)[1])
                return Response(content, 404 if content is None else 200)
            token, _, method = request.path.removeprefix("/bot").partition("/")
            if token != BOT_TOKEN:
                raise ApiError(401, "Unauthorized")
            parameters = {**request.values, **{name: file.read() for name, file in request.files.items()}}
            self._record_call_and_run_hook(method, parameters)
            with self.condition:
                body, status = {"ok": True, "result": self._dispatch_method(method, parameters)}, 200
                self.condition.notify_all()
        except ApiError as error:
            body, status = error.body, error.status
        return Response(json.dumps(body), status, mimetype="application/json")

    def _record_call_and_run_hook(self, method: str, parameters: dict[str, Any]) -> None:
        with self.condition:
            self.calls.append((method, {**parameters, "time": time.monotonic()}))
            hook = self.request_hooks[method].pop(0) if self.request_hooks[method] else None
            self.condition.notify_all()
        if hook:
            hook()

    def _dispatch_method(self, method: str, parameters: dict[str, Any]) -> Any:
        if method == "getMe":
            return _BOT_USER
        if method == "getUpdates":
            if "allowed_updates" in parameters:
                self._allowed_updates = json.loads(parameters["allowed_updates"])
            return self._get_updates(int(parameters.get("offset", 0)), float(parameters.get("timeout", 0)))
        if method == "getFile":
            file_id = parameters["file_id"]
            if file_id not in self.files:
                raise ApiError(400, "Bad Request: wrong file_id or the file is temporarily unavailable")
            if self.local_directory:
                path = self.local_directory / (relative_path := f"{BOT_TOKEN}/voice/{file_id}")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self.files[file_id])
                file_path = f"{self.reported_directory or self.local_directory}/{relative_path}"
                return {"file_id": file_id, "file_unique_id": file_id, "file_path": file_path}
            if len(self.files[file_id]) > 20 * MB:
                raise ApiError(400, "Bad Request: file is too big")
            return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"voice/{file_id}"}
        if method in ("sendMessage", "editMessageText", *_MEDIA_FIELD_BY_METHOD):
            return self._accept_message(method, parameters)
        if method.endswith("Description"):
            name, max_length = ("short_description", 120) if "Short" in method else ("description", 512)
            if method.startswith("get"):
                return {name: self.descriptions[name]}
            self._enforce_rule(len(parameters[name]) <= max_length, "BOT_DESC_INVALID")
            if not parameters.get("language_code"):
                self.descriptions[name] = parameters[name]
        elif method == "deleteWebhook":
            self.has_webhook = False
        elif method not in ("setMyCommands", "answerCallbackQuery", "sendChatAction"):
            self._enforce_rule(False, f"unknown method {method}", 404)
        return True

    def _get_updates(self, offset: int, timeout: float) -> list[dict[str, Any]]:
        if self.has_webhook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
        self.updates[:] = [
            update
            for update in self.updates
            if update["update_id"] >= offset and self._expiry_times[update["update_id"]] > time.monotonic()
        ]
        self._latest_poll_id = poll_id = self._latest_poll_id + 1
        self.condition.notify_all()
        self.condition.wait_for(lambda: self.updates or self._latest_poll_id != poll_id, timeout)
        if self._latest_poll_id != poll_id:
            raise ApiError(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:100]

    def _enforce_rule(
        self, is_satisfied: object, violation: str, status: int = 400, **parameters: int
    ) -> None:
        if not is_satisfied:
            self.violations.append(violation)
            raise ApiError(status, f"Bad Request: {violation}", **parameters)

    def _accept_message(self, method: str, parameters: dict[str, Any]) -> dict[str, Any]:
        chat_id, kind = int(parameters["chat_id"]), _MEDIA_FIELD_BY_METHOD.get(method, "text")
        file = parameters[kind] if kind != "text" else None
        if chat_id in self.blocked_chats:
            raise ApiError(403, "Forbidden: bot was blocked by the user")
        if chat_id in self.deleted_chats:
            raise ApiError(400, "Bad Request: chat not found")
        if self._enforce_rate_limits:
            self._check_rate_limits(chat_id)
        if chat_id in self.voice_forbidden_chats and file and (kind == "voice" or file.startswith(b"OggS")):
            raise ApiError(400, "Bad Request: VOICE_MESSAGES_FORBIDDEN")
        text = parameters.get("text" if file is None else "caption", "")
        if parameters.get("parse_mode") == "HTML":
            parsed = ParsedHtml(text)
            self._enforce_rule(parsed.is_valid, "can't parse entities")
            text = parsed.text
        self._enforce_rule(len(text.encode("utf-16-le")) // 2 <= (1024 if file else 4096), "text is too long")
        self._enforce_rule(file or text.strip(), "message text is empty")
        buttons = self._parse_keyboard(parameters.get("reply_markup", "{}"))
        if file is not None:
            self._validate_file(kind, file)
        reply_to_id = json.loads(parameters.get("reply_parameters", "{}")).get("message_id")
        message_id = int(parameters.get("message_id") or self.allocate_id())
        message = BotMessage(chat_id, message_id, kind, text, buttons, file, reply_to_id)
        if method == "editMessageText":
            self._validate_edit(message)
        self.messages.append(message)
        return {
            "message_id": message_id,
            "date": int(time.time()),
            "chat": {"id": chat_id, "type": "private"},
        }

    def _parse_keyboard(self, reply_markup: str) -> dict[str, str]:
        buttons = [button for row in json.loads(reply_markup).get("inline_keyboard", []) for button in row]
        self._enforce_rule(len(buttons) <= 100, "reply markup is too long")
        for button in buttons:
            self._enforce_rule(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
        return {button["text"]: button["callback_data"] for button in buttons}

    def _validate_edit(self, edited: BotMessage) -> None:
        key = edited.chat_id, edited.id
        previous = next(
            (message for message in self.messages[::-1] if (message.chat_id, message.id) == key), None
        )
        if not previous or previous.kind != "text":
            raise ApiError(400, "Bad Request: there is no text in the message to edit")
        if (previous.text, previous.buttons) == (edited.text, edited.buttons):
            raise ApiError(400, "Bad Request: message is not modified")

    def _validate_file(self, kind: str, file: bytes) -> None:
        max_bytes = (10 if kind == "photo" else 50) * MB
        self._enforce_rule(0 < len(file) <= max_bytes, "Request Entity Too Large", 413)
        if kind == "voice":
            self._enforce_rule(file.startswith(b"OggS") and b"OpusHead" in file[:64], "voice is not Ogg/Opus")
            self._enforce_rule(len(file) <= MB, "a voice message above 1 MB arrives as a file")
        if kind == "photo":
            short_side, long_side = sorted(Image.open(io.BytesIO(file)).size)
            is_valid = short_side + long_side <= 10_000 and long_side <= 20 * short_side
            self._enforce_rule(is_valid, "PHOTO_INVALID_DIMENSIONS")

    def _check_rate_limits(self, chat_id: int) -> None:
        """Allow 30 messages/s in total, 1/s with short bursts in a private chat, and 20/min in a group."""
        now = time.monotonic()
        limits = [(None, 30, 1), (chat_id, 20, 60) if chat_id < 0 else (chat_id, 9, 5)]
        for key, max_count, window_seconds in limits:
            self._send_times[key] = [
                sent_at for sent_at in self._send_times[key] if sent_at > now - window_seconds
            ]
            self._enforce_rule(
                len(self._send_times[key]) < max_count, "Too Many Requests", 429, retry_after=1
            )
        for key, _, _ in limits:
            self._send_times[key].append(now)
