"""Schema of courses, assignments, graded work and the grade outbox. Timestamps are Unix seconds."""

import hashlib
import json
import re
import unicodedata

from sqlite_utils import Database, Migrations

migrations = Migrations("classroom")

_FIRST_TABLES = """
-- `site` names a platform's registration; `roster` is where the platform lists the course's members.
CREATE TABLE courses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site TEXT NOT NULL,
    deployment TEXT NOT NULL,
    context TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    roster TEXT,
    roster_read REAL,
    roster_error TEXT,
    UNIQUE (site, deployment, context)
);

-- Each member is a learner of their own, so that deleting them from one course touches no other.
CREATE TABLE members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    course INTEGER NOT NULL REFERENCES courses,
    subject TEXT NOT NULL,
    learner INTEGER NOT NULL UNIQUE REFERENCES learners ON DELETE CASCADE,
    role TEXT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    team TEXT NOT NULL DEFAULT '',
    active INTEGER NOT NULL DEFAULT 1,
    fluency_exempt INTEGER NOT NULL DEFAULT 0,
    UNIQUE (course, subject)
);
CREATE INDEX members_subject ON members (subject);

-- A plan as it was first made. Its token travels in the platform's link, through every copy of the course.
CREATE TABLE originals (
    token TEXT PRIMARY KEY,
    course INTEGER NOT NULL REFERENCES courses,
    plan TEXT NOT NULL,
    created REAL NOT NULL
);

-- `gradebook` is where its marks are posted.
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    course INTEGER NOT NULL REFERENCES courses,
    link TEXT NOT NULL,
    token TEXT NOT NULL REFERENCES originals,
    title TEXT NOT NULL,
    gradebook TEXT,
    opened INTEGER NOT NULL DEFAULT 0,
    closed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (course, link)
);
CREATE INDEX assignments_token ON assignments (token);

-- An assignment's newest version is the one that it sets.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    plan TEXT NOT NULL,
    created REAL NOT NULL
);
CREATE INDEX versions_assignment ON versions (assignment);

-- The teachers' model recordings that a course may use.
CREATE TABLE model_recordings (
    course INTEGER NOT NULL REFERENCES courses,
    digest TEXT NOT NULL,
    PRIMARY KEY (course, digest)
) WITHOUT ROWID;

-- One member on one assignment. `standing` is worked out from the rest, and kept for the class screen.
CREATE TABLE work (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    member INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    version INTEGER NOT NULL REFERENCES versions,
    extra_attempts INTEGER NOT NULL DEFAULT 0,
    override REAL,
    comment TEXT NOT NULL DEFAULT '',
    checked INTEGER NOT NULL DEFAULT 0,
    standing TEXT NOT NULL DEFAULT '{}',
    UNIQUE (assignment, member)
);
CREATE INDEX work_member ON work (member);
CREATE INDEX work_version ON work (version);

CREATE TABLE submissions (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    work INTEGER NOT NULL REFERENCES work ON DELETE CASCADE,
    item TEXT NOT NULL,
    held TEXT,
    discarded INTEGER NOT NULL DEFAULT 0,
    asked INTEGER NOT NULL DEFAULT 0,
    given REAL,
    overturned TEXT NOT NULL DEFAULT '[]',
    stale INTEGER NOT NULL DEFAULT 0,
    tally TEXT
);
CREATE INDEX submissions_work ON submissions (work);
CREATE INDEX submissions_stale ON submissions (attempt) WHERE stale;

CREATE TABLE fingerprints (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    item TEXT NOT NULL,
    bits BLOB NOT NULL
);
CREATE INDEX fingerprints_item ON fingerprints (item);

-- The newest mark for each piece of work. `due` is null when there is nothing to send.
CREATE TABLE outbox (
    work INTEGER PRIMARY KEY REFERENCES work ON DELETE CASCADE,
    mark REAL,
    comment TEXT NOT NULL,
    attempt INTEGER,
    submitted REAL,
    revision INTEGER NOT NULL,
    changed REAL NOT NULL,
    stamp REAL NOT NULL DEFAULT 0,
    unsure INTEGER NOT NULL DEFAULT 0,
    due REAL,
    tries INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    delivered INTEGER NOT NULL DEFAULT 0,
    delivered_comment TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_due ON outbox (due) WHERE due IS NOT NULL;

CREATE TABLE chat_codes (
    digest TEXT PRIMARY KEY,
    member INTEGER NOT NULL UNIQUE REFERENCES members ON DELETE CASCADE,
    expires REAL NOT NULL,
    used INTEGER NOT NULL DEFAULT 0
);

-- `learner` is the chat's own learner.
CREATE TABLE chat_links (
    site TEXT NOT NULL,
    subject TEXT NOT NULL,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    PRIMARY KEY (site, subject),
    UNIQUE (learner, site)
);
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(_FIRST_TABLES)


_SINGLE_CONFIG_COLUMNS = """
ALTER TABLE assignments ADD COLUMN plan TEXT NOT NULL DEFAULT '';
ALTER TABLE assignments ADD COLUMN source_candidates TEXT NOT NULL DEFAULT '[]';
ALTER TABLE assignments ADD COLUMN gradebook_scopes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE assignments ADD COLUMN grades_imported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE assignments ADD COLUMN synced REAL NOT NULL DEFAULT 0;
UPDATE assignments SET grades_imported = gradebook IS NOT NULL,
    plan = (SELECT plan FROM versions WHERE assignment = assignments.id ORDER BY id DESC LIMIT 1);

ALTER TABLE work ADD COLUMN minimum_grade REAL;
ALTER TABLE work ADD COLUMN access_expires REAL;
ALTER TABLE work ADD COLUMN gradebook_differs INTEGER NOT NULL DEFAULT 0;
ALTER TABLE work ADD COLUMN gradebook_grade REAL;
CREATE INDEX work_access_expires ON work (access_expires);
-- Work on an earlier version keeps the grade that it had there.
UPDATE work SET minimum_grade = json_extract(standing, '$.mark')
WHERE version != (SELECT max(id) FROM versions WHERE assignment = work.assignment);
-- A student with a submission keeps access for one day, as after a launch.
UPDATE work SET access_expires = strftime('%s', 'now') + 86400 WHERE id IN (SELECT work FROM submissions);

ALTER TABLE submissions ADD COLUMN accepted TEXT NOT NULL DEFAULT '[]';
ALTER TABLE submissions ADD COLUMN assessed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE submissions ADD COLUMN baseline_scores TEXT;
UPDATE submissions SET assessed = attempt IN (SELECT id FROM attempts WHERE status != 'pending');
UPDATE submissions SET baseline_scores = CASE overturned WHEN '[]' THEN json_extract(tally, '$.scores')
    ELSE (SELECT json_extract(json, '$.scores') FROM results WHERE results.attempt = submissions.attempt) END;

ALTER TABLE outbox ADD COLUMN scheduled REAL NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN overwrite INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN delivered_score REAL;
ALTER TABLE outbox ADD COLUMN delivered_attempt INTEGER;
UPDATE outbox SET scheduled = changed;
UPDATE outbox SET delivered_score = mark, delivered_attempt = attempt WHERE delivered = revision;
-- The previous score of these entries is unknown, so it cannot be compared with the gradebook's.
UPDATE outbox SET overwrite = 1 WHERE delivered BETWEEN 1 AND revision - 1;

DROP INDEX work_version;
ALTER TABLE work DROP COLUMN version;
ALTER TABLE assignments DROP COLUMN opened;
DROP TABLE versions;
"""


def _compute_released_item_key(text: str) -> str:
    """Return the key that release 0.1.0 derived from an item's `text`."""
    display_text = re.sub(r"[{｛][^{}｛｝]*[}｝]", "", text)
    normalized = unicodedata.normalize("NFKC", display_text).casefold().replace("’", "'")
    words = re.findall(r"[$£€]?\w+(?:['.,:/-]\w+)*%?|[&+=×÷]", normalized)
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


@migrations()
def replace_versions_with_single_config(db: Database) -> None:
    """Keep each assignment's latest version, and store the item keys, so that they survive edits."""
    db.executescript(_SINGLE_CONFIG_COLUMNS)
    for assignment_id, plan in db.execute("SELECT id, plan FROM assignments").fetchall():
        config = json.loads(plan)
        for item in config["items"]:
            item["key"] = _compute_released_item_key(item["text"])
        db.execute("UPDATE assignments SET plan = ? WHERE id = ?", [json.dumps(config), assignment_id])
        item_keys = {item["key"] for item in config["items"]}
        sql = "SELECT id, standing FROM work WHERE assignment = ? AND minimum_grade IS NOT NULL"
        for work_id, standing in db.execute(sql, [assignment_id]).fetchall():
            summary = json.loads(standing)
            summary["counted"] = {key: value for key, value in summary["counted"].items() if key in item_keys}
            db.execute("UPDATE work SET standing = ? WHERE id = ?", [json.dumps(summary), work_id])


_TERM_TABLES = """
ALTER TABLE courses ADD COLUMN time_zone TEXT NOT NULL DEFAULT 'UTC';
ALTER TABLE courses ADD COLUMN group_renames TEXT NOT NULL DEFAULT '[]';
ALTER TABLE courses ADD COLUMN join_token TEXT;
ALTER TABLE members ADD COLUMN platform_groups TEXT NOT NULL DEFAULT '[]';
ALTER TABLE members ADD COLUMN group_filter TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN wants_reminders INTEGER NOT NULL DEFAULT 0;
CREATE INDEX members_wants_reminders ON members (id) WHERE wants_reminders;
ALTER TABLE assignments ADD COLUMN schedule TEXT NOT NULL DEFAULT '{}';
ALTER TABLE assignments ADD COLUMN platform_schedule TEXT NOT NULL DEFAULT '{}';
ALTER TABLE work ADD COLUMN platform_schedule TEXT;
ALTER TABLE work ADD COLUMN extension REAL;
ALTER TABLE work ADD COLUMN reminded_due REAL;

-- The result of an item that takes no recording. `grade` is null while a lesson is in progress.
CREATE TABLE item_results (
    work INTEGER NOT NULL REFERENCES work ON DELETE CASCADE,
    item TEXT NOT NULL,
    topic TEXT,
    grade REAL,
    created REAL NOT NULL,
    PRIMARY KEY (work, item)
);
CREATE INDEX item_results_pending ON item_results (work) WHERE grade IS NULL;

-- The sum of `$.sounds` in `work.standing` for each member, so that a course report reads one row per student.
CREATE TABLE member_phone_counts (
    member INTEGER PRIMARY KEY REFERENCES members ON DELETE CASCADE,
    counts TEXT NOT NULL
);
INSERT INTO member_phone_counts SELECT member, json_group_object(key, json_array(said, wrong)) FROM (
    SELECT member, key, sum(json_extract(value, '$[0]')) AS said, sum(json_extract(value, '$[1]')) AS wrong
    FROM work, json_each(standing, '$.sounds') GROUP BY member, key
) GROUP BY member;

-- These cover the query of weekly scores, which would otherwise read two wide rows for every submission.
CREATE INDEX submissions_score ON submissions (work, json_extract(tally, '$.scores.overall'), held, discarded);
CREATE INDEX attempts_graded_created ON attempts (id, created) WHERE course IS NOT NULL;

-- `course` has access to the model recordings of `plan`; it is null for an imported file.
CREATE TABLE library_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    course INTEGER REFERENCES courses,
    plan TEXT NOT NULL
);
CREATE INDEX library_entries_owner ON library_entries (owner);

CREATE TABLE teacher_accounts (id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT NOT NULL UNIQUE, name TEXT NOT NULL);

-- Exactly one of `teacher`, `member` and `course` is set.
CREATE TABLE class_credentials (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    teacher INTEGER REFERENCES teacher_accounts ON DELETE CASCADE,
    member INTEGER REFERENCES members ON DELETE CASCADE,
    course INTEGER REFERENCES courses,
    expires REAL
);
CREATE INDEX class_credentials_member ON class_credentials (member);
"""


@migrations()
def add_term_tables(db: Database) -> None:
    db.executescript(_TERM_TABLES)


_SHARED_EVIDENCE = """
-- When the chat was told that teachers see its practice; null if it has not been told.
ALTER TABLE chat_links ADD COLUMN shared_since REAL;

CREATE VIEW linked_learners AS
SELECT chat_links.learner AS chat_learner, members.learner AS member_learner, active, shared_since
FROM chat_links JOIN members USING (subject) JOIN courses ON courses.id = course AND courses.site = chat_links.site
WHERE chat_links.learner != members.learner;

-- The practice of `source` after `since` counts towards the progress of `learner`.
CREATE VIEW practice_sources AS
SELECT id AS learner, id AS source, 0 AS since FROM learners
UNION ALL SELECT successor, id, 0 FROM learners WHERE successor IS NOT NULL
UNION ALL SELECT member_learner, chat_learner, shared_since FROM linked_learners WHERE active AND shared_since
AND NOT EXISTS (SELECT 1 FROM learners WHERE id = chat_learner AND successor = member_learner);

-- The graded work of `source` counts towards the progress of `learner`, who is never a member of another course.
CREATE VIEW graded_sources AS
SELECT id AS learner, id AS source FROM learners
UNION ALL SELECT chat_learner, member_learner FROM linked_learners
WHERE NOT EXISTS (SELECT 1 FROM members WHERE learner = chat_learner);
"""


@migrations()
def add_shared_evidence(db: Database) -> None:
    db.executescript(_SHARED_EVIDENCE)


@migrations()
def add_item_start_times(db: Database) -> None:
    db.execute("ALTER TABLE work ADD COLUMN item_start_times TEXT NOT NULL DEFAULT '{}'")


_REPORT_TABLES = """
CREATE INDEX work_report ON work (
    member, assignment, coalesce(override, json_extract(standing, '$.mark')),
    coalesce(json_extract(standing, '$.completed'), json_extract(standing, '$.last')),
    json_extract(standing, '$.retried[0]'), json_extract(standing, '$.retried[1]'),
    json_extract(standing, '$.doubts[0]'), override, checked, extension, platform_schedule
);
DROP INDEX work_member;

-- The overall scores of submissions that are neither held nor discarded. `week` is a Monday, 00:00 UTC.
CREATE VIEW submission_scores AS
SELECT member, (CAST(created AS INTEGER) + 259200) / 604800 * 604800 - 259200 AS week, assignment,
json_extract(tally, '$.scores.overall') AS score
FROM work JOIN submissions ON submissions.work = work.id JOIN attempts ON attempts.id = attempt
WHERE tally IS NOT NULL AND held IS NULL AND NOT discarded;

-- The sums of `submission_scores`, so that a course report reads no submissions.
CREATE TABLE weekly_scores (
    member INTEGER NOT NULL,
    week INTEGER NOT NULL,
    assignment INTEGER NOT NULL,
    score_sum REAL NOT NULL,
    score_count INTEGER NOT NULL,
    PRIMARY KEY (member, week, assignment),
    FOREIGN KEY (assignment, member) REFERENCES work (assignment, member) ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO weekly_scores SELECT member, week, assignment, sum(score), count(*) FROM submission_scores GROUP BY 1, 2, 3;
DROP INDEX submissions_score;
DROP INDEX attempts_graded_created;
"""


@migrations()
def add_report_tables(db: Database) -> None:
    db.executescript(_REPORT_TABLES)


@migrations()
def add_template_schedules(db: Database) -> None:
    db.execute("ALTER TABLE originals ADD COLUMN schedule TEXT NOT NULL DEFAULT '{}'")
