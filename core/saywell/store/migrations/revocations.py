"""Schema of the revocation log: deletions and withdrawals of access that a restore must not undo."""

from sqlite_utils import Database, Migrations

migrations = Migrations("revocations")

# A learner's `subject` is its id and creation time in milliseconds. It identifies no person, and stays unique
# when a restore causes ids to be reused.
_FIRST_TABLES = """
CREATE TABLE revocations (
    token TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(12)))),
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL DEFAULT '',
    journaled INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX revocations_unjournaled ON revocations (journaled) WHERE NOT journaled;
CREATE INDEX revocations_subject ON revocations (subject);

CREATE TRIGGER learners_revoke AFTER DELETE ON learners BEGIN
    INSERT INTO revocations (kind, subject)
    VALUES ('learner_deleted', old.id || ':' || CAST(old.created * 1000 AS INTEGER));
END;

CREATE TRIGGER chat_links_revoke AFTER DELETE ON chat_links BEGIN
    INSERT INTO revocations (kind, subject, detail)
    SELECT 'chat_unlinked', id || ':' || CAST(created * 1000 AS INTEGER), old.site
    FROM learners WHERE id = old.learner;
END;

CREATE TRIGGER model_recordings_revoke AFTER DELETE ON model_recordings BEGIN
    INSERT INTO revocations (kind, subject, detail) VALUES ('model_recording_deleted', old.digest, old.course);
END;

CREATE TRIGGER access_tokens_revoke AFTER DELETE ON access_tokens WHEN old.kind != 'launch' BEGIN
    INSERT INTO revocations (kind, subject) VALUES ('token_revoked', old.digest);
END;

CREATE TRIGGER access_tokens_exhaust AFTER UPDATE OF remaining_uses ON access_tokens
WHEN new.kind != 'launch' AND new.remaining_uses = 0 BEGIN
    INSERT INTO revocations (kind, subject) VALUES ('token_revoked', old.digest);
END;

-- Four characters distinguish one learner's identities, and identify no person.
CREATE TRIGGER linked_identities_revoke AFTER DELETE ON linked_identities BEGIN
    INSERT INTO revocations (kind, subject, detail)
    SELECT 'identity_unlinked', id || ':' || CAST(created * 1000 AS INTEGER), substr(old.identity, -4)
    FROM learners WHERE id = old.learner;
END;

CREATE TRIGGER learners_revoke_identity AFTER UPDATE OF identity ON learners BEGIN
    INSERT INTO revocations (kind, subject, detail)
    VALUES ('identity_unlinked', old.id || ':' || CAST(old.created * 1000 AS INTEGER), substr(old.identity, -4));
END;

CREATE TRIGGER lti_platforms_revoke AFTER UPDATE OF enabled ON lti_platforms WHEN new.enabled != old.enabled BEGIN
    INSERT INTO revocations (kind, subject, detail)
    VALUES (iif(new.enabled, 'platform_enabled', 'platform_disabled'), new.issuer, new.client_id);
END;
"""


@migrations()
def first_tables(db: Database) -> None:
    db.executescript(_FIRST_TABLES)


# A platform's roster decides who is active in its course. In a standalone course, `subject` is a random string.
_STANDALONE_TRIGGERS = """
CREATE TRIGGER members_revoke AFTER UPDATE OF active ON members
WHEN new.active != old.active AND (SELECT site FROM courses WHERE id = new.course) LIKE 'class:%' BEGIN
    INSERT INTO revocations (kind, subject)
    VALUES (iif(new.active, 'member_readmitted', 'member_removed'), new.subject);
END;

CREATE TRIGGER assignments_revoke AFTER DELETE ON assignments BEGIN
    INSERT INTO revocations (kind, subject, detail) VALUES ('assignment_deleted', old.link, old.course);
END;
"""


@migrations()
def add_standalone_triggers(db: Database) -> None:
    db.executescript(_STANDALONE_TRIGGERS)
