"""The Telegram bot: translates Bot API updates into calls on the coach and the classroom."""

from saywell_adapters.telegram.service import BotThread, start_bot

__all__ = ["BotThread", "start_bot"]
