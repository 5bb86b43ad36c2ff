"""The clients of `FakeTelegramServer`: a simulated user, and the real `saywell bot` process."""

import itertools
import subprocess
import time
from pathlib import Path
from typing import Self

from tests.support.processes import SAYWELL_COMMAND, build_environment
from tests.support.telegram_server import BOT_TOKEN, BotMessage, FakeTelegramServer

_user_ids = itertools.count(1001)


class TelegramUser:
    """A user with one chat, whose id is `chat_id`. By default it is a private chat with a new id."""

    def __init__(
        self,
        telegram: FakeTelegramServer,
        *,
        in_group: bool = False,
        user_id: int | None = None,
        language_code: str = "en",
    ) -> None:
        user_id = user_id or next(_user_ids)
        self.chat_id = -user_id if in_group else user_id
        self._telegram = telegram
        self._user = {"id": user_id, "is_bot": False, "first_name": "Student", "language_code": language_code}
        self._chat = {"id": self.chat_id, "type": "group" if in_group else "private"}
        self._read_count = 0

    def send_message(self, *, reply_to: int | None = None, **content) -> int:
        """Send a message with the Bot API fields in `content`, and return its id."""
        message_id = self._telegram.allocate_id()
        message = {**self._build_message(message_id), "from": self._user, **content}
        if reply_to:
            message["reply_to_message"] = self._telegram.user_messages.get(reply_to) or self._build_message(
                reply_to
            )
        self._telegram.user_messages[message_id] = message
        self.last_update = self._telegram.push_update(message=message)
        return message_id

    def edit_message(self, update: dict, **changes) -> None:
        """Edit the message of `update`, an earlier value of `last_update`."""
        self._telegram.push_update(
            edited_message={**update["message"], "edit_date": int(time.time()), **changes}
        )

    def send_recording(self, audio: bytes, kind: str = "voice", *, metadata=None, **options) -> int:
        """Send `audio` in the message field `kind`. `metadata` overrides the attachment's fields."""
        file_id = f"file{self._telegram.allocate_id()}"
        self._telegram.files[file_id] = audio
        attachment = {"file_id": file_id, "file_unique_id": file_id, "file_size": len(audio), "duration": 1}
        dimensions = {"video_note": {"length": 240}, "video": {"width": 240, "height": 240}}.get(kind, {})
        return self.send_message(**{kind: {**attachment, **dimensions, **(metadata or {})}}, **options)

    def press_button(self, message: BotMessage, label_part: str) -> None:
        """Press the first button whose label contains `label_part`."""
        callback_data = next(data for label, data in message.buttons.items() if label_part in label)
        self.send_callback_data(callback_data, message.id)

    def send_callback_data(self, data: str, message_id: int = 1) -> None:
        query = {
            "id": str(self._telegram.allocate_id()),
            "from": self._user,
            "chat_instance": "1",
            "data": data,
        }
        message = self._build_message(message_id)
        for sent in self.received_messages:
            if sent.id == message_id and sent.reply_to_id in self._telegram.user_messages:
                message["reply_to_message"] = self._telegram.user_messages[sent.reply_to_id]
        self._telegram.push_update(callback_query={**query, "message": message})

    @property
    def received_messages(self) -> list[BotMessage]:
        return [message for message in self._telegram.messages if message.chat_id == self.chat_id]

    def read_message(self) -> BotMessage:
        """Wait for the next message, skipping queue position notices, which depend on the machine's load."""
        while True:
            self._telegram.wait_until(lambda: len(self.received_messages) > self._read_count)
            message = self.received_messages[self._read_count]
            self._read_count += 1
            if "in the queue" not in message.text:
                return message

    def skip_unread(self) -> None:
        self._read_count = len(self.received_messages)

    def read_until(self, predicate) -> BotMessage:
        return next(filter(predicate, iter(self.read_message, None)))

    def read_reply_to(self, message_id: int) -> BotMessage:
        return self.read_until(lambda message: message.reply_to_id == message_id)

    def send_and_read(self, text: str) -> BotMessage:
        self.send_message(text=text)
        return self.read_message()

    def start_custom_text(self, text: str) -> BotMessage:
        """Type `text`, accept the offer to practise it, and return the exercise."""
        return self.press_and_read(self.send_and_read(text), "Practise this")

    def record_and_read(self, audio: bytes, kind: str = "voice", **options) -> BotMessage:
        """Send a recording and return the reply that quotes it."""
        return self.read_reply_to(self.send_recording(audio, kind, **options))

    def press_and_read(self, message: BotMessage, label_part: str) -> BotMessage:
        self.press_button(message, label_part)
        return self.read_message()

    def _build_message(self, message_id: int) -> dict:
        return {"message_id": message_id, "date": int(time.time()), "chat": self._chat}


class BotProcess:
    """A restartable `saywell` subprocess, with its data and log in `directory`.

    `settings` are environment variables without the `SAYWELL_` prefix. The API URL is always that of `telegram`.
    """

    def __init__(
        self, telegram: FakeTelegramServer, directory: Path, *, command=("bot",), **settings: str
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.data_dir = directory / "data"
        self._log_path = directory / "log"
        self._api_url = telegram.url
        self._command = [*SAYWELL_COMMAND, *command]
        self._settings = {"data_dir": str(self.data_dir), "telegram_token": BOT_TOKEN, **settings}

    def update_settings(self, **settings: str) -> None:
        """The change takes effect at the next `start`."""
        self._settings |= settings

    def start(self) -> Self:
        environment = build_environment(**self._settings | {"telegram_api_url": self._api_url})
        with self._log_path.open("ab") as log_file:
            self.process = subprocess.Popen(self._command, env=environment, stdout=log_file, stderr=log_file)
        return self

    def kill(self) -> None:
        """Send SIGKILL to the main process only."""
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    __enter__ = start

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self._log_path.read_text()
