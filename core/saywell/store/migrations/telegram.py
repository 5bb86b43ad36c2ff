"""Schema of the tables of the Telegram bot."""

from sqlite_utils import Database, Migrations

migrations = Migrations("telegram")

_FIRST_TABLES = """
CREATE TABLE telegram_bots (id INTEGER PRIMARY KEY, username TEXT NOT NULL, seen REAL NOT NULL);

-- An answered update loses its chat and body; its id stays a while, in case Telegram delivers it again.
-- A reminder is queued here too, with no update id.
CREATE TABLE telegram_updates (
    id INTEGER PRIMARY KEY,
    bot INTEGER NOT NULL,
    update_id INTEGER,
    chat INTEGER,
    body TEXT,
    tries INTEGER NOT NULL DEFAULT 0,
    received REAL NOT NULL,
    UNIQUE (bot, update_id)
);
CREATE INDEX telegram_updates_chat ON telegram_updates (chat) WHERE chat IS NOT NULL;
CREATE INDEX telegram_updates_received ON telegram_updates (received);

-- `item` is the assignment item that the next voice note reads, if it is not practice.
CREATE TABLE telegram_chats (
    chat INTEGER PRIMARY KEY,
    learner INTEGER NOT NULL UNIQUE REFERENCES learners ON DELETE CASCADE,
    item TEXT,
    remind_at REAL
);
CREATE INDEX telegram_chats_remind_at ON telegram_chats (remind_at) WHERE remind_at IS NOT NULL;

-- What a recording reads when it is sent as a reply to this message.
CREATE TABLE telegram_messages (
    chat INTEGER NOT NULL REFERENCES telegram_chats ON DELETE CASCADE,
    message INTEGER NOT NULL,
    exercise INTEGER REFERENCES exercises ON DELETE CASCADE,
    item TEXT,
    PRIMARY KEY (chat, message)
) WITHOUT ROWID;
CREATE INDEX telegram_messages_exercise ON telegram_messages (exercise);
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(_FIRST_TABLES)


_OFFERED_TEXTS_AND_TRANSCRIPTS = """
-- The last chat message, until the next exercise starts. A recording that matches it reads it.
ALTER TABLE telegram_chats ADD offered_text TEXT NOT NULL DEFAULT '';

-- The bot's requests for a corrected transcript.
CREATE TABLE telegram_transcript_prompts (
    chat INTEGER NOT NULL REFERENCES telegram_chats ON DELETE CASCADE,
    message INTEGER NOT NULL,
    attempt INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
    PRIMARY KEY (chat, message)
) WITHOUT ROWID;
CREATE INDEX telegram_transcript_prompts_attempt ON telegram_transcript_prompts (attempt);
"""


@migrations()
def add_offered_texts_and_transcript_prompts(db: Database) -> None:
    db.executescript(_OFFERED_TEXTS_AND_TRANSCRIPTS)
