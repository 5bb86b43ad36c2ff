"""Schema of LTI platforms, tickets and sessions. Tokens are stored only as digests."""

from sqlite_utils import Database, Migrations

migrations = Migrations("lti")

_FIRST_TABLES = """
-- `deployments` is a JSON list. When it is empty, any deployment in a verified launch is accepted.
CREATE TABLE lti_platforms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    auth_url TEXT NOT NULL,
    token_url TEXT NOT NULL,
    jwks_url TEXT NOT NULL,
    audience TEXT,
    deployments TEXT NOT NULL,
    family TEXT NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 1,
    UNIQUE (issuer, client_id)
);

-- Invitations, logins that wait for their launch, and moves to a new tab. Each is good once.
CREATE TABLE lti_tickets (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    expires REAL NOT NULL
);
CREATE INDEX lti_tickets_expires ON lti_tickets (expires);

CREATE TABLE lti_sessions (
    digest TEXT PRIMARY KEY,
    member INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    role TEXT NOT NULL,
    deep_link TEXT,
    created REAL NOT NULL,
    used REAL NOT NULL
);
CREATE INDEX lti_sessions_member ON lti_sessions (member);
CREATE INDEX lti_sessions_created ON lti_sessions (created);
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(_FIRST_TABLES)


@migrations()
def add_session_assignment(db: Database) -> None:
    db.execute("ALTER TABLE lti_sessions ADD COLUMN assignment INTEGER")
