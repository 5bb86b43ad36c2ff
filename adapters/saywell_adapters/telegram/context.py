"""The state that handlers see: a private chat's learner, reading target and reminder."""

from collections.abc import Sequence
from functools import cached_property

from saywell.application import Application
from saywell.classroom.reminders import ReminderService
from saywell.coach import Turn
from saywell.store import Exercise, Learner
from saywell.store.telegram import ReadingTarget, TelegramChatRepository
from saywell_adapters.telegram.replies import Reply, RequestError


class ChatContext:
    """Created for one update."""

    def __init__(self, application: Application, chat_id: int) -> None:
        self.id = chat_id
        self.identity = f"telegram:{chat_id}"
        self.settings = application.settings
        self.store = application.store
        self.coach = application.coach
        self.classroom = application.classroom
        self.model_audio = application.model_audio
        #: The message whose button was pressed, if the update is a callback query.
        self.pressed_message_id: int | None = None
        #: The text of the message that the pressed one quotes.
        self.quoted_text: str | None = None
        self._repository = TelegramChatRepository(self.store.database)

    @cached_property
    def learner(self) -> Learner:
        """Created on first access, so that nothing is stored about a user who only sends `/help`."""
        if learner := self.find_learner():
            return learner
        with self.store.transaction():
            learner = self.store.learners.get_or_create(self.identity)
            self._repository.add(self.id, learner.id)
        return learner

    def find_learner(self) -> Learner | None:
        """Return the chat's learner without creating one."""
        record = self._repository.get(self.id)
        return self.store.learners.get(record.learner_id) if record else None

    def update_learner(self, **changes: object) -> None:
        self.store.learners.update(self.learner.id, **changes)
        self.reload_learner()

    def reload_learner(self) -> Learner:
        """Read the learner again, and register the chat if its identity has been linked to a learner."""
        vars(self).pop("learner", None)
        return self.learner

    def get_own_turn(self, attempt_id: int) -> Turn:
        """Raise `RequestError` unless the attempt belongs to this chat: callback data is untrusted input."""
        turn, learner = self.coach.get_turn(attempt_id), self.find_learner()
        if turn and learner:
            is_practice = turn.attempt.course is None
            if (
                turn.attempt.learner == learner.id
                if is_practice
                else self.classroom.find_chat_submission(learner.id, attempt_id)
            ):
                return turn
        raise RequestError("gone")

    def get_own_exercise(self, exercise_id: int | None) -> Exercise:
        """Raise `RequestError` unless the exercise belongs to this chat: callback data is untrusted input."""
        exercise, learner = self.store.exercises.get(exercise_id), self.find_learner()
        if not exercise or not learner or exercise.learner != learner.id:
            raise RequestError("gone")
        return exercise

    def get_message_target(self, message_id: int | None) -> ReadingTarget | None:
        return self._repository.get_message_target(self.id, message_id)

    def resolve_target(self, reply_to_id: int | None) -> ReadingTarget:
        """Return the target of the message `reply_to_id` if it has one, and otherwise the current target."""
        if (target := self.get_message_target(reply_to_id)) is not None:
            return target
        if (record := self._repository.get(self.id)) and record.item_id:
            return ReadingTarget(item_id=record.item_id)
        return ReadingTarget(self.learner.exercise)

    def set_current_target(self, target: ReadingTarget) -> None:
        """Set the target of recordings that are not replies."""
        with self.store.transaction():
            self._repository.set_item(self.id, target.item_id)
            if target.exercise_id:
                self.coach.set_current_exercise(self.get_own_exercise(target.exercise_id))

    def bind_messages(self, message_ids: Sequence[int], reply: Reply) -> None:
        """Store what an answer to `message_ids`, the messages of `reply`, refers to."""
        with self.store.transaction():
            if reply.target and reply.changes_exercise:
                self.set_current_target(reply.target)
            for message_id in message_ids:
                if reply.target:
                    self._repository.set_message_target(self.id, message_id, reply.target)
                if reply.transcript_attempt_id:
                    self._repository.add_transcript_prompt(self.id, message_id, reply.transcript_attempt_id)

    def find_prompted_attempt_id(self, message_id: int) -> int | None:
        """Return the attempt whose corrected transcript the bot's message `message_id` asks for."""
        return self._repository.find_prompted_attempt_id(self.id, message_id)

    def get_offered_text(self) -> str:
        record = self._repository.get(self.id)
        return record.offered_text if record else ""

    def set_offered_text(self, text: str) -> None:
        self.reload_learner()
        self._repository.set_offered_text(self.id, text)

    def get_reminder_time(self) -> float | None:
        """Return the Unix time of the next daily reminder, or None if reminders are off."""
        record = self._repository.get(self.id)
        return record.remind_at if record else None

    def set_reminder_time(self, remind_at: float | None) -> None:
        self._repository.set_reminder_time(self.id, remind_at)

    def disable_reminders(self) -> None:
        """Turn off the daily reminder, and those of due dates in linked courses."""
        self.set_reminder_time(None)
        if learner := self.find_learner():
            for member in self.classroom.chat_links.list_members(learner.id):
                ReminderService(self.store).set_reminders(member, False)
