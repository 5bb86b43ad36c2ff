"""Tables for learners, exercises, attempts, results, turns and progress. Times are Unix seconds."""

from sqlite_utils import Database, Migrations

migrations = Migrations("practice")

# Ids appear in buttons and URLs that outlive their rows, so AUTOINCREMENT prevents their reuse.
# Every foreign key has an index, or deleting its parent would scan the table.
_FIRST_TABLES = """
CREATE TABLE learners (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL UNIQUE,
    accent TEXT,
    level INTEGER,
    utc_offset INTEGER NOT NULL DEFAULT 0,
    exercise INTEGER REFERENCES exercises ON DELETE SET NULL,
    created REAL NOT NULL
);
CREATE INDEX learners_exercise ON learners (exercise);

CREATE TABLE exercises (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    text TEXT NOT NULL,
    kind TEXT NOT NULL,
    sound TEXT,
    note TEXT NOT NULL DEFAULT '',
    step INTEGER,
    parent INTEGER REFERENCES exercises ON DELETE SET NULL,
    chosen INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL
);
CREATE INDEX exercises_learner ON exercises (learner);
CREATE INDEX exercises_parent ON exercises (parent);

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    exercise INTEGER REFERENCES exercises ON DELETE SET NULL,
    course INTEGER,
    key TEXT UNIQUE,
    text TEXT NOT NULL,
    accent TEXT NOT NULL,
    reference TEXT,
    sha256 TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    tries INTEGER NOT NULL DEFAULT 0,
    reason TEXT,
    created REAL NOT NULL,
    finished REAL,
    duration REAL,
    overall INTEGER,
    accuracy INTEGER,
    fluency INTEGER,
    prosody INTEGER,
    completeness INTEGER,
    words_correct INTEGER
);
CREATE INDEX attempts_learner ON attempts (learner);
CREATE INDEX attempts_exercise ON attempts (exercise);
CREATE INDEX attempts_course ON attempts (course) WHERE course IS NOT NULL;
CREATE INDEX attempts_sha256 ON attempts (sha256);
CREATE INDEX attempts_pending ON attempts (created) WHERE status = 'pending';

-- Apart from the attempts, so that lists and reports never read past a result's JSON.
CREATE TABLE results (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    json TEXT NOT NULL
);

CREATE TABLE attempt_sounds (
    attempt INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
    phone TEXT NOT NULL,
    said INTEGER NOT NULL,
    wrong INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (attempt, phone)
) WITHOUT ROWID;

-- Recordings still to be removed from the disk. A file cannot be deleted inside a transaction.
CREATE TABLE discarded (attempt INTEGER PRIMARY KEY);
CREATE TRIGGER attempts_discard AFTER DELETE ON attempts BEGIN
    INSERT OR IGNORE INTO discarded VALUES (old.id);
END;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    attempt INTEGER NOT NULL UNIQUE REFERENCES attempts ON DELETE CASCADE,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    observation TEXT,
    action TEXT,
    thumb INTEGER NOT NULL DEFAULT 0,
    feedback TEXT NOT NULL,
    next INTEGER REFERENCES exercises ON DELETE SET NULL
);
CREATE INDEX turns_learner ON turns (learner);
CREATE INDEX turns_next ON turns (next);

CREATE TABLE mastery (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    phone TEXT NOT NULL,
    said INTEGER NOT NULL,
    recent REAL NOT NULL,
    usual REAL NOT NULL,
    due TEXT,
    interval INTEGER NOT NULL,
    PRIMARY KEY (learner, phone)
) WITHOUT ROWID;

CREATE TABLE days (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    day TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (learner, day)
) WITHOUT ROWID;

-- How many tips on a sound a learner has had, so that the next one is different.
CREATE TABLE tips_given (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    sound TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (learner, sound)
) WITHOUT ROWID;

CREATE TABLE policy_values (
    policy TEXT NOT NULL,
    key TEXT NOT NULL,
    action TEXT NOT NULL,
    value REAL NOT NULL,
    updates INTEGER NOT NULL,
    PRIMARY KEY (policy, key, action)
) WITHOUT ROWID;
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(_FIRST_TABLES)


_LESSONS_AND_ACCESS = """
CREATE TABLE lesson_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    kind TEXT NOT NULL,
    topic TEXT,
    level INTEGER NOT NULL,
    step INTEGER NOT NULL DEFAULT 1,
    created REAL NOT NULL,
    finished REAL,
    outcome TEXT,
    due TEXT,
    interval_days INTEGER NOT NULL DEFAULT 0,
    result TEXT
);
CREATE INDEX lesson_runs_learner ON lesson_runs (learner);

ALTER TABLE exercises ADD run INTEGER REFERENCES lesson_runs ON DELETE SET NULL;
ALTER TABLE exercises ADD stage TEXT;
ALTER TABLE exercises ADD item TEXT;
ALTER TABLE exercises ADD contrast TEXT;
ALTER TABLE exercises ADD choices TEXT NOT NULL DEFAULT '[]';
ALTER TABLE exercises ADD voice TEXT;
ALTER TABLE exercises ADD answer INTEGER;
ALTER TABLE exercises ADD retry_of INTEGER REFERENCES attempts ON DELETE SET NULL;
ALTER TABLE exercises ADD retry_word INTEGER;
CREATE INDEX exercises_run ON exercises (run);
CREATE INDEX exercises_retry_of ON exercises (retry_of);

ALTER TABLE attempts ADD mode TEXT NOT NULL DEFAULT 'read';
ALTER TABLE attempts ADD question TEXT;
ALTER TABLE attempts ADD transcript TEXT;
ALTER TABLE attempts ADD strictness TEXT;
ALTER TABLE attempts ADD first_language TEXT;
ALTER TABLE attempts ADD size_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD retry_of INTEGER REFERENCES attempts ON DELETE SET NULL;
ALTER TABLE attempts ADD retry_word INTEGER;
CREATE INDEX attempts_retry_of ON attempts (retry_of);

ALTER TABLE learners ADD language TEXT;
ALTER TABLE learners ADD first_language TEXT;
ALTER TABLE learners ADD is_guest INTEGER NOT NULL DEFAULT 0;
CREATE INDEX learners_guests ON learners (created) WHERE is_guest;

-- Identities in addition to learners.identity: other browsers, and a chat.
CREATE TABLE linked_identities (
    identity TEXT PRIMARY KEY,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX linked_identities_learner ON linked_identities (learner);

CREATE TABLE access_tokens (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    learner INTEGER REFERENCES learners ON DELETE CASCADE,
    expires REAL,
    remaining_uses INTEGER
) WITHOUT ROWID;
CREATE INDEX access_tokens_learner ON access_tokens (learner);
"""


@migrations()
def add_lessons_and_access(db: Database) -> None:
    db.executescript(_LESSONS_AND_ACCESS)


_PRACTICE_TIME_AND_SUCCESSORS = """
ALTER TABLE days ADD practice_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE learners ADD successor INTEGER REFERENCES learners ON DELETE CASCADE;
CREATE INDEX learners_successor ON learners (successor);
"""


@migrations()
def add_practice_time_and_successors(db: Database) -> None:
    db.executescript(_PRACTICE_TIME_AND_SUCCESSORS)
